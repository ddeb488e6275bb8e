"""Passwords and keys as people write them, and the remarks that look like them. Every value is made up."""

import random
import runpy
import string
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.text.secrets import Secret, find_secrets

samples = runpy.run_path(str(Path(__file__).parents[2] / "bench/credentials.py"))["samples"]

VALUE = "Vb47" + "nnTq2x"
SETTINGS = [
    "CACHE_PASSWORD={}",
    "mysql -u reports \\\n  -p{} sales",
    "redis-cli -h cache -a {} ping",
    "amqp://worker:{}@queue.internal/jobs",
    "The password for `etl` on db2.eu.internal is **{}**.",
    "When it asks for a password, type {}",
    "{} is the password of the old wiki",
    "Kennwort für das Archiv: {}",
    "Mot de passe\u00a0: {}",
    "后台密码是{}，请保密",
    "The pass\u200bword is {}",
    "<login><password>\n  {}\n</password></login>",
    '<entry key="db.password">{}</entry>',
    "- name: QUEUE_PASSWORD\n  value: {}",
    "passwords: [{}]",
    "| Host | Password |\n|---|---|\n| wiki | {} |",
    "host,password\nwiki,{}",
]


def test_every_development_text_is_judged_as_labelled():
    assert [sample for sample in samples("development") if bool(find_secrets(sample.text)) != bool(sample.secret)] == []


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_setting_is_refused_with_a_password_and_passes_with_a_stand_in(setting):
    assert find_secrets(setting.format(VALUE))
    for stand_in in ("$WIKI_LOGIN", "${WIKI_LOGIN}", "{{wiki_login}}", "********", "REDACTED"):
        assert find_secrets(setting.format(stand_in)) == []


@pytest.mark.parametrize("setting", ["DB_PASSWORD={}", "password: {}", 'pwd = "{}"', "The wifi password is {}."])
@pytest.mark.parametrize("word", ["bluekettlesong", "umbrellaforest", "maple-anchor-piano-wolf"])
def test_plain_words_are_a_password_where_one_is_given(setting, word):
    assert find_secrets(setting.format(word)) == [Secret(1, "password")]


@pytest.mark.parametrize("password", ["p@ddle", "a/b+c9Q==", "ti#de:42", "@t@ll"])
def test_a_password_in_a_url_may_hold_the_signs_that_divide_a_url(password):
    assert find_secrets(f"postgres://etl:{password}@db.internal/sales") == [Secret(1, "password in a URL")]


@pytest.mark.parametrize("alphabet", [string.ascii_letters + string.digits, "0123456789abcdef", string.ascii_letters])
def test_nearly_every_random_key_is_known_by_any_name_that_ends_in_key(alphabet):
    generator = random.Random(3)
    keys = ["".join(generator.choices(alphabet, k=32)) for _ in range(200)]
    assert sum(bool(find_secrets(f"export COURIER_KEY={key}")) for key in keys) >= 190


@pytest.mark.parametrize(
    "text",
    [
        "Staff sign in with email/password+2FA.",
        "The password is SHA-512 hashed and salted.",
        "The password is PBKDF2WithHmacSHA256 derived.",
        "The password is alphanumeric.",
        "The password is whatever you chose at install time.",
        "The password for the cluster is set by Terraform in eu-west-1.",
        "Password reset for user123 failed with error E1042.",
        "Password: rotate every three months",
        "Send the username/password to authenticate.",
        'print("Password: " + typed + "!")',
        "def sign(private_key: Ed25519PrivateKey) -> bytes:",
        "The checksum of the key is " + "9c1e47d0" * 8,
        "signingkey = " + "4F1A9C07" * 2,
        "session_id: '" + "7d03be91" * 4 + "'",
        "We pin to 2023 for the toolchain.",
        "Tests pass on node18 and python3.12.",
        "Das Passwort ist 12-stellig.",
        "密码错误码是100401",
    ],
)
def test_a_remark_about_a_credential_passes(text):
    assert find_secrets(text) == []


PIECES = ["password", "pw", "key", "PIN", "密码", "mysql -p", " is ", "://", "\ud800", VALUE, *"|,:=@\"'`<>*-( \n\r\t"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_can_be_checked_and_hides_no_secret_on_a_later_line(text):
    found = find_secrets(f"{text}\n\nDB_PASSWORD={VALUE}")
    assert found[-1].line == len(f"{text}\n\nx".splitlines())


@pytest.mark.parametrize(
    "arguments",
    [
        [f"The password for db2.internal is {VALUE}"],
        [f"The pass\u200bword is {VALUE}"],
        ["Reports use the replica", "--tag", f"pw={VALUE}"],
        ["Reports use the replica", "--data", f'{{"replica": {{"passwords": ["{VALUE}"]}}}}'],
    ],
)
@pytest.mark.parametrize("command", ["save", "propose"])
def test_a_refused_value_is_written_nowhere(project, tmp_path, command, arguments):
    refusal = project.kb(command, *arguments, status=1)
    assert "secret" in refusal.stderr and VALUE not in refusal.stdout + refusal.stderr
    assert project.git("log", "--format=%s") == "Start"
    for file in filter(Path.is_file, tmp_path.rglob("*")):
        assert VALUE.lower().encode() not in bytes(file).lower() + file.read_bytes().lower()


def test_lint_quotes_neither_of_two_passwords_that_contradict(project):
    project.write("old.md", f"The password for db2.internal is {VALUE}a\n")
    project.write("new.md", f"The password for db2.internal is {VALUE}b\n")
    report = project.kb("lint", status=1).stdout
    assert "contradicts" in report and VALUE not in report
