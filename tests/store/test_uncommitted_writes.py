"""Whatever kb writes and git does not take can be found and brought back."""

import subprocess

import pytest
from conftest import KB, Project, hook

from kb import KnowledgeBase

TEXT = "Refunds go back to the original card"
CAUSES = {
    "hook": lambda project: hook(project, "exit 1", "commit-msg"),
    "detached": lambda project: project.git("checkout", "-q", "--detach"),
    "merging": lambda project: (project.root / ".git/MERGE_HEAD").write_text(project.git("rev-parse", "HEAD")),
    "no identity": lambda project: project.git("config", "user.name", ""),
    "turned off": lambda project: [project.write("kb.toml", "commit = false\n"), project.commit()],
}


@pytest.mark.parametrize("cause", CAUSES)
def test_what_git_throws_away_is_listed_and_restored(project, base, cause):
    old = base.save("The queue holds 20 jobs").memory
    CAUSES[cause](project)
    [proposal] = base.propose(TEXT)
    new = base.approve(proposal).memory
    base.evolve(old.id, "The queue holds 50 jobs", reason="observation")
    assert base.restorable() == []
    project.git("clean", "-fdx")
    project.git("reset", "--hard")
    lost = [(old.id, "The queue holds 50 jobs"), (new.id, TEXT)]
    assert [(row["id"], row["content"]) for row in base.restorable()] == lost
    assert base.history(old.id)[-1].commit
    assert [(id, base.restore(id).memory.content) for id, _ in lost] == lost
    assert base.restorable() == []


def test_a_save_outlives_its_worktree(project, base, tmp_path):
    project.git("worktree", "add", "--detach", str(tmp_path / "task"))
    with KnowledgeBase(Project(tmp_path / "task").memories) as elsewhere:
        id = elsewhere.save(TEXT).memory.id
    assert base.restorable() == []
    project.git("worktree", "remove", "--force", str(tmp_path / "task"))
    assert f"{id}  " in (listing := project.kb("restore", KB_DAEMON="off").stdout) and TEXT in listing
    assert base.restore(id).committed


def test_a_save_that_is_killed_before_its_commit_has_a_copy(project, base, monkeypatch):
    monkeypatch.setenv("KB_DAEMON", "off")
    hook(project, 'while [ ! -s .git/kb.pid ]; do sleep 0.1; done; kill -9 "$(cat .git/kb.pid)"; exit 1')
    with subprocess.Popen([KB, "save", TEXT], cwd=project.root) as save:
        (project.root / ".git/kb.pid").write_text(str(save.pid))
    assert save.returncode == -9
    next(project.memories.glob("fact/*.md")).unlink()
    assert [row["content"] for row in base.restorable()] == [TEXT]


def test_saying_it_again_commits_a_save_that_a_hook_refused(project, base):
    hook(project, "exit 1")
    assert not base.save(TEXT).committed
    hook(project, "exit 0")
    assert base.save(TEXT).committed and project.git("status", "--porcelain") == ""


def test_committed_writes_leave_no_copies(project, base):
    memory = base.save(TEXT).memory
    file = project.memories / memory.path
    file.write_text(file.read_text().replace("original", "same"))
    base.pin(memory.id)
    base.forget(memory.id)
    assert list((base.state_folder / "drafts").iterdir()) == []
    assert [row["id"] for row in base.restorable()] == [memory.id]


def test_a_save_outlives_a_folder_that_was_never_committed(tmp_path):
    project = Project(tmp_path / "new", git=False)
    project.git("init")
    hook(project, "exit 1", "commit-msg")
    id = project.json("save", TEXT)["memory"]["id"]
    project.git("clean", "-fd")
    assert [row["id"] for row in project.json("restore")] == [id]
    assert "kb init" in project.kb("restore", id).stderr
    project.kb("init")
    assert project.json("show", id)["content"] == TEXT
