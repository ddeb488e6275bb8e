import pytest

from kb.errors import SecretError
from kb.text.secrets import MOST_LABELS, find_secrets, refuse_secrets, secret_words


@pytest.fixture(autouse=True)
def no_daemon(home, monkeypatch):
    monkeypatch.setenv("KB_DAEMON", "off")


@pytest.mark.parametrize("label", ["password ", "pw,", "пароль\n", "key"])
def test_a_text_with_too_many_labels_counts_as_a_secret(label):
    assert find_secrets(label * MOST_LABELS) == []
    with pytest.raises(SecretError, match="more than 50,000 labels"):
        refuse_secrets(label * (MOST_LABELS + 1))


@pytest.mark.parametrize("options", [(), ("--json",), ("--apply",), ("--apply", "--json")])
def test_dedup_names_memories_with_secrets_but_shows_none_of_their_words(project, options):
    project.write("fact/one.md", "---\nid: one\n---\nThe staging database password is Plum7garden.\n")
    project.write("fact/two.md", "---\nid: two\n---\nThe staging database password is Pear7meadow.\n")
    project.write("fact/three.md", "The worker pool holds 8 threads.\n")
    project.write("fact/four.md", "The worker pool holds 16 threads.\n")
    shown = project.kb("dedup", *options).stdout
    assert "fact/one.md" in shown and "appears to hold a secret" in shown and "16 threads" in shown
    assert "Plum7garden" not in shown and "Pear7meadow" not in shown


def test_only_the_value_is_a_secret_word():
    assert set(secret_words("Hello.\nThe password for pgbouncer2 is `Plum7garden`.")) == {"Plum7garden"}


def test_a_password_that_comes_again_without_its_label_is_not_proposed(project):
    said = ["The staging password is Plum7garden.", "Always connect with Plum7garden.", "Never log e-mail addresses."]
    chat = project.root.parent / "chat.md"
    chat.write_text("".join(f"User: {text}\nAssistant: Noted.\n" for text in said))
    assert "repeated a secret" in project.kb("extract", str(chat)).stderr
    waiting = project.kb("pending", "--json").stdout
    assert "Never log" in waiting and "Plum7garden" not in waiting
