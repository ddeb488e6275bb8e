"""The command as a new user meets it."""

import os
import pty
import re
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from conftest import KB, Project

import kb
from kb import KnowledgeBase
from kb.cli.commands import COMMANDS


def on_a_terminal(project, *arguments):
    outer, inner = pty.openpty()
    termios.tcsetwinsize(inner, (24, 100))
    with subprocess.Popen(
        [KB, *arguments],
        cwd=project.root,
        stdout=inner,
        stderr=inner,
        env=os.environ | {"TERM": "xterm", "NO_COLOR": ""},
    ):
        os.close(inner)
        output = b""
        with open(outer, "rb", 0) as screen:
            try:
                while chunk := screen.read(4096):
                    output += chunk
            except OSError:
                pass
    return output.decode()


def test_a_first_session(project):
    project.git("rm", "-rq", "memories")
    project.commit()
    (project.root / "src").mkdir()
    assert "kb init" in project.kb("search", "x", status=1).stderr
    assert "Committed" in project.kb("init", cwd=project.root / "src").stdout
    assert "already" in project.kb("init").stdout
    saved = project.kb("save", "-", "--tag", "queue,ops", input="\ufeffThe queue holds 20 jobs\r\n").stdout
    assert re.search(r"Committed \w{8} on main", saved)
    [hit] = project.json("search", "how", "big", "-n", "3", "is the queue?", cwd=project.root / "src")
    assert (hit["content"], hit["tags"], hit["source_tool"]) == ("The queue holds 20 jobs", ["queue", "ops"], "cli")
    assert {
        "id",
        "path",
        "type",
        "created_at",
        "updated_at",
        "usage_count",
        "recency",
        "status",
        "namespace_id",
        "score",
        "passage",
    } <= set(hit)
    for name in (hit["id"], hit["id"][:4], hit["path"], f"memories/{hit['path']}", project.memories / hit["path"]):
        assert project.json("show", name)["id"] == hit["id"]
    assert project.json("search", "--force")
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_a_named_folder_needs_no_settings_and_no_git(project, tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    (folder / "a.md").write_text("Herons wade.")
    assert project.json("--dir", folder, "search", "heron")[0]["path"] == "a.md"
    assert project.json("list", KB_DIR=str(folder))[0]["path"] == "a.md"
    assert [path.name for path in folder.iterdir()] == ["a.md"]
    assert "no folder" in project.kb("--dir", tmp_path / "absent", "list", status=1).stderr


def test_the_search_for_a_folder_ends_at_the_repository(project):
    inner = Project(project.root / "vendor")
    inner.git("rm", "-rq", "memories")
    inner.kb("list", status=1)


def test_wrong_usage_exits_2(project):
    assert "did you mean search" in project.kb("serch", "x", status=2).stderr
    for arguments in (
        ["search"],
        ["search", "x", "--colour"],
        ["search", "x", "-n", "many"],
        ["evolve", "a", "b"],
        ["save"],
    ):
        project.kb(*arguments, status=2)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example_and_is_in_the_manual(project, name):
    assert re.search(rf"Examples:.*kb .*{name}", project.kb(name, "--help").stdout, re.DOTALL)
    assert f"`kb {name}" in (Path(__file__).parents[2] / "docs" / "commands.md").read_text()


def test_a_terminal_gets_highlights_and_a_progress_bar(project):
    for number in range(300):
        project.write(f"{number}.md", f"Deploying service {number} takes a while. " * 3)
    assert "passages" in on_a_terminal(project, "index")
    assert "\x1b[1;33mDeploying\x1b[0m service" in on_a_terminal(project, "search", "deploys", "-n", "1")


def test_the_shell_completes_commands_types_and_ids(project, tmp_path):
    project.write("a.md", "---\nid: q7abc\n---\nA note.")

    def complete(line):
        variables = {"_ARGCOMPLETE": "1", "COMP_LINE": line, "COMP_POINT": str(len(line))}
        project.kb(**variables, _ARGCOMPLETE_STDOUT_FILENAME=str(tmp_path / "out"))
        return (tmp_path / "out").read_text().split()

    assert (complete("kb sea"), complete("kb search --type inv"), complete("kb show q")) == (
        ["search"],
        ["invariant"],
        ["q7abc"],
    )
    assert "complete" in project.kb("completion", "bash").stdout


def test_a_query_imports_nothing_heavy(project):
    project.kb("index")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", KB, "search", "x"], cwd=project.root, capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "kb.cli.find" in imported
    assert not imported & {"numpy", "msgspec", "pydantic", "yaml", "subprocess", "http.client", "platformdirs"}


def test_settings_add_types_and_explain_their_mistakes(project):
    project.write("hypotheses/a.md", "Sleep helps recall.")
    assert project.json("list")[0]["type"] == "fact"
    project.write(
        "kb.toml", '[types.hypothesis]\ndomain = "research"\nhalf_life = "never"\ndescription = "A claim to test."\n'
    )
    assert project.json("list")[0]["type"] == "hypothesis"
    assert len(project.json("types")) == 17 and "A claim to test." in project.kb("types").stdout
    for settings, cause in {
        "format = 2": "upgrade kb",
        "format =": "line 1",
        "[types.a]\nfloor = 7": "floor",
        '[types."../x"]': "letters",
    }.items():
        project.write("kb.toml", settings + "\n")
        assert cause in project.kb("list", status=1).stderr


def test_the_public_class_is_flat_and_each_public_name_resolves():
    assert KnowledgeBase.__mro__ == (KnowledgeBase, object)
    assert [getattr(kb, name).__name__ for name in kb.__all__] == kb.__all__
