"""A project's rules reach the code of its submodules, whichever side guard is run from."""

import pytest
from conftest import Project

RULE = "---\ntype: invariant\nseverity: error\npaths: ['libs/**']\nforbid: debugger\n---\nLeave no debugger behind.\n"


@pytest.fixture
def inner(project, tmp_path):
    origin = Project(tmp_path / "library")
    origin.write("rule.md", RULE)
    origin.commit()
    project.write("rule.md", RULE)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(origin.root), "libs/x")
    project.commit()
    return Project(project.root / "libs/x")


def broken(project, *arguments):
    return [finding["path"] for finding in project.json("guard", *arguments, status=1, KB_DAEMON="off")]


def test_a_folder_and_a_change_are_checked_with_their_submodules(project, inner):
    project.kb("guard", "--range", "HEAD~..HEAD", KB_DAEMON="off")
    (inner.root / "a.js").write_text("debugger;\n")
    assert broken(project) == broken(project, "libs") == ["libs/x/a.js"]
    inner.commit()
    project.git("add", "libs/x")
    assert broken(project, "--staged") == ["libs/x/a.js"]
    project.commit()
    assert broken(project, "--range", "HEAD~..HEAD") == broken(project, "--range", "HEAD~2..HEAD") == ["libs/x/a.js"]


@pytest.mark.parametrize("arguments", [(), ("libs",), ("libs/x",), ("--range", "HEAD~..HEAD")])
def test_a_submodule_that_is_not_checked_out_is_named(project, inner, arguments):
    project.git("submodule", "deinit", "-f", "libs/x")
    assert "libs/x/ was not checked" in project.kb("guard", *arguments, KB_DAEMON="off").stderr
