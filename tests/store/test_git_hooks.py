"""kb's commits under a team's git hooks: formatters, rules for subjects, and hooks that take long."""

import os
import shlex
import signal
import subprocess
import sys

import pytest
from conftest import KB, Project, hook

from kb import InvalidInputError, KnowledgeBase
from kb.config.commit_subject import CONVENTIONAL, follows_convention, worded
from kb.store.format.reader import parse
from kb.store.git.reformatting import means_the_same

FILES = "$(git diff --cached --name-only --diff-filter=d -- '*.md')"
FLATTEN = r"perl -pi -e 's/^---$/______________________________\n/'"
"""What mdformat does to a header, unless it has a plug-in for them."""
ENDINGS = {"passes": "", "adds": f"git add {FILES}", "fails": "git diff --quiet"}


def with_a_rule(base):
    return base.save("Never print; use the logger", type="invariant", severity="error", forbid=r"print\(")


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_rule_survives_a_formatter_that_flattens_its_header(project, base, ending, caplog):
    hook(project, f"{FLATTEN} {FILES}\n{ENDINGS[ending]}")
    saved = with_a_rule(base)
    assert "put the true text back" in (caplog.text if saved.committed else saved.note)
    assert saved.committed == (ending == "passes")
    assert base.guard("print(1)", "a.py") and base.get(saved.memory.id).version == saved.memory.version
    assert "____" not in project.git("log", "-p") and project.git("diff", "--cached") == ""


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_hand_edit_survives_a_formatter_too(project, base, ending):
    memory = with_a_rule(base).memory
    file = project.memories / memory.path
    file.write_text(file.read_text().replace("logger", "audit logger"))
    hook(project, f"{FLATTEN} {FILES}\n{ENDINGS[ending]}")
    pinned = base.pin(memory.id).memory
    assert pinned.pinned and pinned.forbid and "audit" in pinned.content
    assert "____" not in project.git("log", "-p") and project.git("diff", "--cached") == ""


@pytest.mark.parametrize("ending", ["adds", "fails"])
def test_harmless_formatting_is_committed_without_a_word(project, base, ending, caplog):
    hook(project, f"sed -i.bak 's/^[*] /- /' {FILES}; rm memories/*/*.bak\n{ENDINGS[ending]}")
    memory = base.save("To release:\n\n* tag\n* push").memory
    assert base.get(memory.id).content.endswith("- tag\n- push")
    with open(project.memories / memory.path, "a") as file:
        file.write("\nThen:\n\n* announce\n")
    assert base.pin(memory.id).committed
    assert caplog.text == project.git("status", "--porcelain") == ""


def test_words_that_are_typed_while_a_hook_runs_are_kept(project, base):
    hook(project, f"echo 'And a note of mine' >> {FILES}")
    id = with_a_rule(base).memory.id
    assert any("note of mine" in revision.content for revision in base.history(id))


@pytest.mark.parametrize(
    ("before", "after", "same"),
    [
        ("Use *this*\nand that", "Use _this_ and that", True),
        ("|a|b|\n|-|-|\n|1|2|", "| a | b |\n| --- | --- |\n| 1 | 2 |", True),
        ("---\nforbid: 'a'\n---\nText", '---\nforbid: "a"\n---\n\nText\n', True),
        ("Keep __init__.py empty", "Keep **init**.py empty", False),
        ("Skip *.py and *.js", "Skip _.py and _.js", False),
        ("```\nif a:\n  b\n```", "```\nif a:\nb\n```", False),
    ],
)
def test_what_counts_as_harmless(before, after, same):
    assert means_the_same(before.encode(), after.encode()) == same


@pytest.mark.parametrize(
    "header",
    ["## severity: error", "id: a\n\ntype: invariant", "# Agreed.\ntags:\n- a\nforbid: x", "## owner: me pinned: yes"],
)
def test_lint_knows_a_flattened_header(project, base, header):
    file = project.write("a.md", f"---\n{header}\n---\nNever print\n")
    project.commit()
    subprocess.run([*shlex.split(FLATTEN), file], check=True)
    assert ("error", "flattened-header") in [(problem.level, problem.code) for problem in base.lint()]
    assert base.status().problems


@pytest.mark.parametrize(("commit", "name"), [(True, "id"), (True, "path"), (False, "id"), (False, "path")])
def test_restore_mends_a_flattened_header_in_place(project, base, commit, name):
    memory = base.save("Never print", forbid="print", commit=commit).memory
    subprocess.run([*shlex.split(FLATTEN), project.memories / memory.path], check=True)
    project.commit()
    base.restore(getattr(memory, name))
    assert [(found.id, found.path, found.forbid) for found in base.list()] == [(memory.id, memory.path, "print")]


@pytest.mark.parametrize("text", ["___\n\nnote: the type: is free", "***\n\n## Summary: all is well", "---\n\nProse."])
def test_a_text_that_opens_with_a_rule_is_no_flattened_header(text):
    assert parse(text.encode(), "").problems == []


def test_init_follows_conventional_commits_and_so_does_every_commit(tmp_path):
    project = Project(tmp_path / "app", git=False)
    (project.memories / "kb.toml").unlink()
    project.git("init")
    for subject in ("Initial commit", "feat(cart): add coupons", "fix: round totals"):
        project.git("commit", "--allow-empty", "-m", subject)
    assert "commit_subject" in project.kb("init").stderr
    with KnowledgeBase(project.memories) as base:
        memory = base.save("The queue holds 20 jobs.").memory
        with open(project.memories / memory.path, "a") as file:
            file.write("For now.")
        base.context("how many jobs does the queue hold?")
        base.usage(commit=True)
        with base.batch("API notes, " + "and more " * 20):
            base.save("Lunch is at noon.")
    subjects = project.git("log", "--format=%s").splitlines()[:-3]
    assert [subject.split()[1] for subject in subjects] == ["api", "record", "keep", "add", "start"]
    assert all(line.startswith("docs(kb): ") and len(line) <= 100 and line[-1] != "." for line in subjects)
    assert max(map(len, project.git("log", "--format=%b").splitlines())) <= 100


def test_other_prefixes_are_no_convention():
    assert not follows_convention([])
    assert not follows_convention(["net: fix a leak", "mm: tidy up", "docs: say why"])


def test_a_memorys_words_are_never_read_as_a_template():
    assert worded(CONVENTIONAL, r"Add fact: {subject} {0} \1 %s") == r"docs(kb): add fact: {subject} {0} \1 %s"
    assert worded("{subject} [skip ci]", "Add fact: A.") == "Add fact: A. [skip ci]"


@pytest.mark.parametrize("template", ['"docs"', '"{subject.__class__}"', '"{subject}{0}"', r'"a\n{subject}"', "3"])
def test_a_bad_template_is_refused(project, base, template):
    project.write("kb.toml", f"commit_subject = {template}\n")
    with pytest.raises(InvalidInputError, match="commit_subject"):
        base.save("Lunch is at noon")


@pytest.mark.parametrize("name", ["pre-commit", "commit-msg"])
def test_only_a_refused_subject_names_the_setting(project, base, name):
    hook(project, "echo no; exit 1", name)
    assert ("commit_subject" in base.save("Lunch is at noon").note) == (name == "commit-msg")


def interrupt(project, name, daemon, at_terminal, script=""):
    """Press Ctrl-C once the hook runs. Returns what kb said, when neither it nor the hook is left."""
    os.mkfifo(alive := project.root / ".git" / "alive")
    hook(project, f"exec 3> .git/alive\n{script}\nsh -c 'echo >&3; exec sleep 600'", name)
    keyboard, terminal = os.openpty()
    taking_terminal = "import os, sys; os.login_tty(os.dup(0)); os.execv(sys.argv[1], sys.argv[1:])"
    save = subprocess.Popen(
        [sys.executable, "-c", taking_terminal] * at_terminal + [KB, "save", "Lunch is at noon"],
        cwd=project.root,
        env=os.environ | {"KB_DAEMON": daemon},
        stdin=terminal,
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with open(alive, "rb", buffering=0) as pipe:
        pipe.read(1)
        os.write(keyboard, b"\x03") if at_terminal else save.send_signal(signal.SIGINT)
        assert save.wait(60) == 130
        assert pipe.read() == b""
    said = os.read(keyboard, 1000).decode()
    os.close(keyboard)
    os.close(terminal)
    return said


@pytest.mark.parametrize("daemon", ["on", "off"])
@pytest.mark.parametrize("at_terminal", [True, False])
def test_ctrl_c_ends_git_and_its_hook(project, base, daemon, at_terminal):
    head = project.git("rev-parse", "HEAD")
    assert "is saved, but not committed" in interrupt(project, "pre-commit", daemon, at_terminal)
    assert not list((project.root / ".git").glob("*.lock"))
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--porcelain")) == (head, "?? memories/fact/")
    hook(project, "")
    assert base.save("Lunch is at noon").committed


def test_ctrl_c_ends_a_hook_that_ignores_it(project):
    assert "not committed" in interrupt(project, "commit-msg", "on", False, "trap '' INT TERM")


def test_ctrl_c_after_the_commit_says_that_it_was_made(project):
    said = interrupt(project, "post-commit", "off", False)
    assert f"commit {project.git('rev-parse', 'HEAD')[:8]} had been made" in said
    assert project.git("status", "--porcelain") == ""


def test_an_interrupted_batch_commits_nothing(project, base):
    with pytest.raises(KeyboardInterrupt, match="not committed"), base.batch():
        base.save("Lunch is at noon")
        raise KeyboardInterrupt
    assert project.git("status", "--porcelain") == "?? memories/fact/"


def test_a_hook_has_the_callers_environment_and_nothing_of_the_daemons(project, monkeypatch):
    for name in ("LC_ALL", "LANGUAGE"):
        monkeypatch.delenv(name, raising=False)
    project.kb("daemon", "start", OF_THE_DAEMON="1")
    hook(project, "env > .git/seen")
    assert project.json("save", "Lunch is at noon", OF_THE_CALLER="1")["committed"]
    names = {line.partition("=")[0] for line in (project.root / ".git" / "seen").read_text().splitlines()}
    assert names & {"OF_THE_DAEMON", "OF_THE_CALLER", "LC_ALL", "LANGUAGE", "GIT_PYTHON_REFRESH"} == {"OF_THE_CALLER"}


def test_a_daemon_that_finds_no_git_commits_for_a_caller_who_has_one(project, tmp_path):
    saved = project.json("save", "Lunch is at noon", PATH=str(tmp_path))
    assert "git cannot be run" in saved["note"]
    assert project.json("save", "Parking is free")["committed"]


def test_warm_checks_do_not_import_gitpython(project, base):
    with_a_rule(base)
    project.git("gc")
    project.kb("search", "print", KB_DAEMON="off")
    for command in (["lint"], ["guard"], ["guard", "--staged"], ["search", "logger"]):
        assert "gitdb" not in project.kb(*command, KB_DAEMON="off", PYTHONPROFILEIMPORTTIME="1").stderr
