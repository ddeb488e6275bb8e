"""A store that an earlier release wrote opens whole. Never change the fixture to make this pass."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from conftest import Project

from kb import DecisionData
from kb.config.personal import data_folder, global_folder

FIXTURE = Path(__file__).parents[1] / "fixtures" / "store-v1"
QUEUE, FORGOTTEN, NEVER_COMMITTED, PERSONAL = "eykb963mex", "f48dxgdah9", "tp7afkfzxm", "bqrh8w11q9"


def restore(name, repository, state):
    repository.mkdir(parents=True)
    stream = (FIXTURE / f"{name}.fast-import").read_bytes()
    for command in (["init"], ["fast-import"], ["reset", "--hard"]):
        subprocess.run(["git", *command, "--quiet"], cwd=repository, input=stream, check=True)
    for dump in shutil.copytree(FIXTURE / f"{name}-state", state).glob("*/*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as database:
            database.executescript(dump.read_text())


@pytest.fixture
def project(tmp_path):
    restore("project", tmp_path / "shop", tmp_path / "shop" / ".git" / "kb-state")
    restore("global", global_folder(), data_folder() / "folders")
    return Project(tmp_path / "shop")


def test_the_memories_and_their_history(project, base):
    assert {(m.namespace_id, m.type, m.status, m.content.split("\n")[0]) for m in base.list()} == {
        ("repo", "decision", "active", "Invoices are numbered without gaps, as the tax office requires."),
        ("repo", "runbook", "active", "Tag the commit, then run the release job. See [[invoices]]."),
        ("repo", "invariant", "active", "Never print; use the logger."),
        ("repo", "fact", "active", "The export queue holds 50 jobs."),
        ("repo", "fact", "superseded", "CI runs on Jenkins."),
        ("repo", "fact", "active", "CI runs on Buildkite."),
        ("repo", "decision", "active", "Cache store"),
        ("global", "user", "active", "Prefers short commit messages."),
    }
    release = base.get("release")
    assert (release.tags, release.extra) == (["deploy", "release"], {"review_by": "2027-03-01"})
    assert base.get("decisions/invoices.md").id == "rffbj027vd"
    assert base.search("cache store")[0].memory.as_versioned(DecisionData).timeline.root.content.decision == "Valkey"
    assert [(version["content"], version["reason"]) for version in project.json("history", QUEUE)[:2]] == [
        ("The export queue holds 20 jobs.", None),
        ("The export queue holds 50 jobs.", "correction"),
    ]
    assert "Never print" in project.json("guard", "-", "--path", "src/a.py", input="print(1)", status=1)[0]["message"]
    assert base.status().problems == 0 and project.git("status", "--porcelain") == ""
    assert base.restore(FORGOTTEN).memory.content == "The staging database is reset on Mondays."


def test_the_local_state(base):
    assert (base.get(QUEUE).usage_count, base.get(PERSONAL).usage_count) == (3, 1)
    assert [memory.id for memory in base.list() if memory.muted] == ["release"]
    briefs = [base.context(conversation=name, record=False).text for name in ("first", "second")]
    assert ["50 jobs" in brief for brief in briefs] == [False, True]
    assert base.propose("Always deploy on Fridays.") == []
    new, change = base.pending()
    assert (new.quotation, change.target) == ("refunds go to the same card", QUEUE)
    assert base.approve(new).memory.content == "Refunds go back to the original card."
    assert base.approve(change).memory.content == "The export queue holds 80 jobs."
    assert base.restore(NEVER_COMMITTED).memory.content == "Thumbnails are cut on upload."
