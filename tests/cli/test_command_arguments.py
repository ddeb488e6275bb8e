"""What the commands make of their arguments and their working directory."""

import subprocess

import pytest
from conftest import KB


@pytest.fixture(autouse=True)
def in_process(home, monkeypatch):
    monkeypatch.setenv("KB_DAEMON", "off")


def test_tags_are_split_alike_in_saving_and_filtering(project):
    saved = project.json("save", "The queue holds 20 jobs", "--tag", "queue, #limits")["memory"]
    assert saved["tags"] == ["queue", "limits"]
    assert [memory["id"] for memory in project.json("list", "--tag", "queue, #limits")] == [saved["id"]]


def test_every_option_that_names_a_memory_takes_a_path_from_here(project):
    here = project.write("fact/queue.md", "---\nid: queue\n---\nThe queue holds 20 jobs.\n").parent
    for option in (("--retire", "queue.md"), ("It holds 30 jobs", "--change", "queue.md")):
        assert project.json("propose", *option, cwd=here)[0]["target"] == "queue"
    saved = project.json("save", "There is no queue", "--supersedes", "queue.md", cwd=here)
    assert saved["memory"]["supersedes"] == ["queue"]


def test_a_working_directory_that_is_gone_is_explained(project):
    script = f"mkdir gone && cd gone && rmdir ../gone && {KB} list"
    done = subprocess.run(["sh", "-c", script], cwd=project.root, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "kb: the working directory no longer exists\n")
