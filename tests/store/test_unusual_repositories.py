"""Repositories and file names that are less common, but that people have."""

import asyncio
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from conftest import Project

from kb import DecisionData, InvalidInputError, KbError, KnowledgeBase, Memory, NotFoundError, SecretError


def note(id, text, header=""):
    return f"---\nid: {id}\n{header}---\n{text}\n"


def texts(base, id):
    return [revision.content for revision in base.history(id)]


@pytest.fixture
def one(project):
    file = project.write("a.md", note("a1", "v1"))
    project.commit()
    return file


def test_an_edit_that_git_is_silent_about_is_still_kept(project, base, one):
    project.git("update-index", "--assume-unchanged", "memories/a.md")
    one.write_text(note("a1", "precious"))
    base.evolve("a1", "v2", reason="correction")
    assert "precious" in texts(base, "a1")
    Project(project.memories / "team")
    project.commit()
    project.write("team/n.md", "In a nested repository.")
    base.forget("team/n.md")
    assert base.restore("team/n.md").memory.content == "In a nested repository."


@pytest.mark.parametrize("commit_the_edit", [True, False])
def test_a_rename_by_hand_is_committed_whole(project, base, one, commit_the_edit):
    one.rename(project.memories / "b.md") if commit_the_edit else project.git("mv", "memories/a.md", "memories/b.md")
    base.pin("a1")
    assert (project.git("ls-files", "*.md"), project.git("status", "--porcelain")) == ("memories/b.md", "")


def test_a_batch_can_write_through_threads_of_asyncio(project, base):
    async def write():
        with base.batch():
            await asyncio.gather(
                *(asyncio.to_thread(base.save, text) for text in ("Lunch is at noon", "Parking is free"))
            )

    asyncio.run(write())
    assert base.save("The wiki is read-only").committed and project.git("rev-list", "--count", "HEAD") == "3"
    with base.batch(), KnowledgeBase(project.memories) as other:
        base.save("Badges are blue")
        with pytest.raises(KbError, match="batch open"):
            other.save("Doors lock at six")


def test_a_forgotten_id_is_not_a_prefix_of_a_live_one(project, base):
    project.write("a.md", note("adr-1", "one"))
    project.write("b.md", note("adr-10", "ten"))
    project.commit()
    base.forget("adr-1")
    with pytest.raises(NotFoundError, match="forgotten"):
        base.forget("adr-1")
    assert base.restore("adr-1").memory.content == "one"


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("会議\u3000メモ.md", b"text\n"),
        ("latin.md", b"caf\xe9\n"),
        ("merge.md", b"<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n"),
    ],
)
def test_whatever_can_be_forgotten_can_be_restored(project, base, path, data):
    file = project.write(path, data)
    project.commit()
    base.forget(path)
    base.restore(path)
    assert file.read_bytes().endswith(data)


def test_a_forgotten_copy_comes_back_with_an_id_of_its_own(project, base, one):
    project.write("b.md", note("a1", "the copy"))
    project.commit()
    base.forget("b.md")
    restored = base.restore("b.md").memory
    assert (restored.path, restored.content, base.get("a1").content) == ("b.md", "the copy", "v1")


def test_nothing_personal_or_secret_slips_into_the_project(project, base, one):
    stored = base.get("a1")
    stored.content = "my private note"
    with pytest.raises(InvalidInputError, match="scope repo"):
        base.save(stored, scope="global")
    personal = base.save("I like vim", scope="global").memory
    with pytest.raises(InvalidInputError, match="stay out"):
        base.edit("a1", note("a1", "v1", f"related: [{personal.id}]\n"))
    with pytest.raises(SecretError):
        base.save("A note", summary='use api_key = "' + "9fK2mQ7xLp4Z" + 'r8Tn1Vb6Yc3W"')
    assert project.git("rev-list", "--count", "HEAD") == "2"


def test_a_sparse_checkout_keeps_the_teams_settings_and_takes_saves(project, one):
    project.git("sparse-checkout", "set", "src")
    assert "sparse-checkout add" in project.kb("init", status=1).stderr
    project.git("sparse-checkout", "set", "memories/decision")
    assert project.json("save", "Parking is free")["committed"]


def test_a_formatting_hook_leaves_nothing_staged(project, base, one):
    hook = project.root / ".git" / "hooks" / "pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nsed -i s/[*]v2[*]/_v2_/ memories/a.md && git add memories/a.md\n")
    hook.chmod(0o755)
    base.evolve("a1", "*v2*", reason="decay")
    assert (base.get("a1").content, project.git("status", "--porcelain")) == ("_v2_", "")


def test_history_sees_through_a_filter(project, base):
    project.git("config", "filter.coded.clean", "base64")
    project.git("config", "filter.coded.smudge", "base64 -d")
    (project.root / ".gitattributes").write_text("*.md filter=coded\n")
    project.write("a.md", note("a1", "v1"))
    project.commit()
    base.evolve("a1", "v2", reason="decay")
    assert texts(base, "a1") == ["v1", "v2"] and base.list(as_of="HEAD~1")[0].content == "v1"
    assert base.restore("a1").memory.content == "v1"


def test_local_state_follows_a_moved_folder(project, base, one):
    base.propose("Lunch is at noon every day")
    (project.root / "docs").mkdir()
    project.git("mv", "memories", "docs/memories")
    project.commit()
    with KnowledgeBase(project.root / "docs" / "memories") as moved:
        assert moved.waiting() == 1


def test_history_follows_the_folder_through_its_moves(project, base, one):
    project.write("bare.md", "No header here.")
    base.evolve("a1", "v2", reason="correction")
    before = project.commit()
    project.git("mv", "memories", "notes")
    project.commit()
    project.write("a.md", note("z9", "An unrelated file at the old place."))
    (project.root / "notes" / "a.md").write_text(note("a1", "v3"))
    project.commit()
    project.git("mv", "notes", "lore")
    project.commit()
    with KnowledgeBase(project.root / "lore") as moved:
        assert list(dict.fromkeys(texts(moved, "a1"))) == ["v1", "v2", "v3"]
        assert moved.history("bare.md")[0].commit == before
        assert {memory.content for memory in moved.list(as_of=before)} == {"v2", "No header here."}
        assert moved.restore("a1", number=1).memory.content == "v1"
        with pytest.raises(NotFoundError):
            moved.history("z9")


def test_a_mute_follows_a_file_without_an_id(project, base):
    project.write("bare.md", "Deploys run on Friday.")
    project.commit()
    base.mute("bare.md")
    project.git("mv", "memories/bare.md", "memories/deploys.md")
    project.commit()
    assert base.get("deploys.md").muted and base.context("when do deploys run?").text == ""
    assert not base.unmute("deploys.md").muted and "Friday" in base.context("when do deploys run?").text


def test_another_worktrees_drafts_are_its_own(project, base, one, tmp_path):
    project.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    with KnowledgeBase(tmp_path / "side" / "memories") as side:
        for text in ("v2", "v3"):
            side.evolve("a1", text, reason="decay", commit=False)
        assert (texts(side, "a1"), texts(base, "a1")) == (["v1", "v2", "v3"], ["v1"])


def test_a_memory_folder_that_is_a_repository_still_governs_the_project(project):
    project.write("a.md", note("a1", "Be brief.", "paths: [src/**]\n"))
    (project.root / "src").mkdir()
    (project.root / "src" / "a.py").touch()
    project.git("rm", "-rq", "--cached", "memories")
    for arguments in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "Start")):
        project.git("-C", "memories", *arguments)
    assert "Be brief." in project.kb("context", "--path", "src/a.py").stdout
    assert len(project.json("list", cwd=project.memories)) == 1 and project.json("stale") == []


def test_one_ignored_file_does_not_hold_back_a_commit(project, base, one):
    (project.root / ".git" / "info" / "exclude").write_text("private.md\n")
    project.write("private.md", note("p1", "Mine."))
    base.context()
    assert base.usage(commit=True).receipt.committed and project.git("status", "--porcelain") == ""
    with pytest.raises(NotFoundError, match="no earlier version"):
        base.restore("a1")


def test_a_wikilink_can_supersede(project, base):
    project.write("notes/old-way.md", "Deploy by hand.")
    project.write("new.md", note("n1", "Deploy by pipeline.", 'supersedes: "[[old-way]]"\n'))
    assert [hit.memory.id for hit in base.search("deploy")] == ["n1"]


def test_pythons_own_values_are_accepted(project, base, one):
    local = datetime(2020, 1, 1)  # noqa: DTZ001
    memory = Memory(
        content="Chose SQS", type="decision", tags=["#queue"], created_at=local, metadata={"on": (1, date(2020, 1, 2))}
    )
    saved = base.save(memory, structured_data=DecisionData(decision="SQS"), source_file=Path("a.py")).memory
    assert (saved.metadata, saved.structured_data) == ({"on": [1, "2020-01-02"]}, {"decision": "SQS"})
    assert [found.id for found in base.list(tags="queue", since=date(2020, 1, 1))] == [saved.id]
    assert base.get("a1", at=datetime.now(UTC)).content == "v1" and len(base.list(as_of=datetime.now(UTC))) == 2
    assert base.context(paths=Path("x.py")).text == ""
    with KnowledgeBase(project.memories) as later:
        assert later.save(saved, tags="a, b").memory.tags == ["a", "b"]


def test_a_pattern_that_guard_would_reject_is_not_saved(base):
    with pytest.raises(InvalidInputError, match="matches every line"):
        base.save("No prints", type="invariant", forbid="print|")
    assert base.list() == []


def test_a_fence_inside_a_longer_fence_is_still_code(project, base):
    project.write("a.md", "````md\n```\n[[sample]]\n```\n````\nSee [[real]] but not ``[[span]]``.")
    assert base.get("a.md").related == ["real"]


@pytest.mark.parametrize("place", ["notes", "docs", "."])
def test_the_past_is_read_where_the_folder_then_was(project, one, place):
    (project.root / "docs").mkdir()
    (project.root / "docs" / "logo.svg").write_text("<svg/>")
    project.write("bare.md", "Deploys run on Friday.")
    first = project.commit(date="2024-01-01T00:00:00Z")
    project.write("a.md", note("a1", "v2"))
    project.commit()
    project.write("bare.md", "Deploys run on Monday.")
    (project.root / place).mkdir(exist_ok=True)
    project.git("mv", *map(str, project.memories.iterdir()), place)
    project.commit()
    with KnowledgeBase(project.root / place) as moved:
        assert texts(moved, "a1") == ["v1", "v2"] and len(texts(moved, "bare.md")) == 2
        assert moved.get("a1", at=first).content == "v1"
        then = {memory.path: memory.created_at for memory in moved.list(as_of=first)}
        assert then.keys() == {"a.md", "bare.md"} and then["bare.md"] == datetime(2024, 1, 1, tzinfo=UTC)
        diff = moved.diff("HEAD~..HEAD")
        assert [(change.change, change.path) for change in diff.changes] == [("changed", "bare.md")]
        assert not diff.settings


def test_folders_that_move_or_go_together_are_told_apart(project):
    def start(name):
        (project.root / name).mkdir()
        (project.root / name / "kb.toml").write_text("format = 1\n")
        (project.root / name / f"{name}.md").write_text(f"Of {name}")

    for name in "abc":
        start(name)
    before = project.commit()
    project.git("mv", "a", "z")
    project.git("mv", "b", "y")
    project.git("rm", "-r", "c")
    start("x")
    project.commit()
    for name, past in {"z": ["Of a"], "y": ["Of b"], "x": []}.items():
        with KnowledgeBase(project.root / name) as base:
            assert [memory.content for memory in base.list(as_of=before)] == past
