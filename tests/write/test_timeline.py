"""History in git, the typed views of it, and questions about the past."""

import os
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from conftest import Project
from msgspec import structs

import kb
from kb import ChangeReason, DecisionData, FactData, InvalidInputError, KnowledgeBase, Memory, NotFoundError
from kb.store.git.lineage import Lineage


def note(id, text):
    return f"---\nid: {id}\ntype: fact\ntags: [one, two, three]\nproject: one long header for all\n---\n{text}\n"


def texts(base, id):
    return [revision.content for revision in base.history(id)]


def test_history_follows_the_id_through_renames_rewrites_and_hand_edits(project, base):
    file = project.write("a.md", note("a1", "First."))
    project.commit()
    base.evolve("a1", "Second.", type="decision", reason="inference")
    file.unlink()
    moved = project.write("deep/b.md", "---\nid: a1\n---\nNothing like it at all.")
    project.commit()
    moved.write_text("---\nid: a1\n---\nUncommitted.")
    moved.rename(project.memories / "c.md")
    history = project.json("history", "a1")
    assert [row["content"] for row in history] == ["First.", "Second.", "Nothing like it at all.", "Uncommitted."]
    assert [row["reason"] for row in history] == [None, "inference", None, None]
    assert [(bool(row["commit"]), row["author"]) for row in history] == [(True, "Tester")] * 3 + [(False, None)]
    assert "- First.\n   + Second." in project.kb("history", "a1").stdout


def test_history_never_takes_in_another_memory(project, base):
    project.write("a.md", note("a1", "Cats."))
    project.write("bare.md", note("", "Owls fly.").replace("id: \n", ""))
    project.commit()
    for name in ("a.md", "bare.md"):
        (project.memories / name).unlink()
    project.write("b.md", note("b1", "Dogs."))
    project.write("other.md", note("", "Eels swim.").replace("id: \n", ""))
    project.commit()
    project.write("a.md", note("c1", "Fish."))
    project.write("bare.md", "Moths.")
    project.write("copy.md", note("b1", "Dogs, copied."))
    project.commit()
    project.write("copy.md", note("d1", "Newts."))
    project.commit()
    found = [texts(base, id) for id in ("b1", "c1", "d1", "other.md", "bare.md")]
    assert found == [["Dogs."], ["Fish."], ["Newts."], ["Eels swim."], ["Moths."]]
    assert [(r.content, r.deleted) for r in base.history("a1")] == [("Cats.", False), ("Cats.", True)]


def test_a_bare_file_keeps_its_history_through_a_rename_and_its_first_id(project, base):
    project.write("old.md", "Ship on Tuesdays after lunch.\n")
    first = project.commit(date="2025-01-01T00:00:00Z")
    project.git("mv", "memories/old.md", "memories/new.md")
    project.commit()
    assert base.get("new.md").updated_at.year == 2025
    memory = base.evolve("new.md", "Ship daily.", reason="observation").memory
    assert texts(base, memory.id) == ["Ship on Tuesdays after lunch."] * 2 + ["Ship daily."]
    assert base.get(memory.id, at=first).content == "Ship on Tuesdays after lunch."


def test_history_joins_branches_and_keeps_the_reason_of_a_squash(project, base):
    project.write("a.md", note("a1", "One."))
    project.commit()
    project.git("checkout", "-qb", "side")
    base.evolve("a1", "Two.", reason="correction")
    project.git("checkout", "-q", "main")
    assert texts(base, "a1") == ["One."]
    assert base.get("a1", at="side").content == "Two."
    project.git("merge", "-q", "--squash", "side")
    project.git("commit", "-qm", "Squashed")
    file = project.memories / "a.md"
    project.git("checkout", "-qb", "editing")
    file.write_text(file.read_text().replace("Two.", "Three."))
    project.commit()
    project.git("checkout", "-q", "main")
    project.git("mv", "memories/a.md", "memories/b.md")
    project.commit()
    project.git("merge", "-q", "--no-edit", "editing")
    history = base.history("a1")
    assert [(r.content, r.reason) for r in history[:2]] == [("One.", None), ("Two.", "correction")]
    assert history[-1].content == "Three." and history[-1].commit and not any(r.reason for r in history[2:])


@pytest.mark.parametrize("seed", range(3))
def test_history_that_follows_branch_switches_equals_one_read_afresh(project, base, seed):
    chance, commits = random.Random(seed), [project.git("rev-parse", "HEAD")]
    for step in range(30):
        if chance.random() < 0.4:
            project.git("checkout", "-q", chance.choice(commits))
        else:
            files = sorted(project.memories.glob("*.md"))
            action, name = chance.choice(["write", "write", "move", "copy", "remove"]), f"{chance.randrange(5)}.md"
            if action == "write" or not files:
                project.write(name, chance.choice(["", f"---\nid: m{chance.randrange(3)}\n---\n"]) + f"Step {step}")
            elif action == "remove":
                chance.choice(files).unlink()
            else:
                data = (source := chance.choice(files)).read_bytes()
                source.unlink() if action == "move" else None
                project.write(name, data)
            project.git("add", "-A")
            project.git("commit", "-qm", f"Step {step}", "--allow-empty")
            commits.append(project.git("rev-parse", "HEAD"))
        base.list()
        home = base.workspace.home
        followed, fresh = home.lineage, home.log._advance(Lineage(), home.lineage.head)
        assert structs.replace(followed, befores=[]) == structs.replace(fresh, befores=[])
        assert home.log.as_of(commits[-1]).lines == home.log._advance(Lineage(), commits[-1]).lines


def test_a_shallow_clone_says_so_and_keeps_the_headers_dates(project, tmp_path):
    for text in ("One.", "Two."):
        project.write("a.md", f"---\nid: a1\nupdated: 2020-01-01\n---\n{text}")
        project.commit()
    project.git("clone", "-q", "--depth=1", f"file://{project.root}", str(tmp_path / "shallow"))
    clone = Project(tmp_path / "shallow")
    assert "partial" in clone.kb("history", "a1").stderr
    assert clone.json("show", "a1")["updated_at"].startswith("2020")
    for when in ("HEAD~1", "2021-01-01"):
        assert "shallow" in clone.kb("list", "--as-of", when, status=1).stderr
    clone.git("fetch", "-q", "--unshallow")
    assert len(clone.json("history", "a1")) == 2 and clone.kb("history", "a1").stderr == ""


def test_forget_and_restore(project, base):
    memory = base.save("One.").memory
    base.evolve(memory.id, "Two.", reason="correction")
    before = (project.memories / memory.path).read_bytes()
    project.kb("forget", memory.id)
    assert base.list() == []
    project.kb("restore", memory.id[:5])
    assert (project.memories / memory.path).read_bytes() == before
    assert base.restore(memory.id).memory.content == "One."
    assert base.restore(memory.id, at="HEAD~1").memory.content == "Two."
    (project.memories / memory.path).unlink()
    assert base.restore(memory.path).memory.content == "Two."
    assert project.git("status", "--porcelain") == ""
    with pytest.raises(NotFoundError, match="did not exist"):
        base.get(memory.id, at="2001-01-01")


def test_age_runs_from_the_header_or_the_last_edit_of_the_body(project, base):
    def year():
        return base.get("a1").updated_at.year

    file = project.write("a.md", "---\nid: a1\ncreated: 2020-01-01\n---\nOne.\n")
    assert year() == 2020
    project.commit(date="2021-06-01T00:00:00Z")
    assert year() == 2020
    file = file.rename(project.memories / "b.md")
    project.commit(date="2022-06-01T00:00:00Z")
    file.write_text(file.read_text().replace("id: a1", "id: a1\ntags: [x]"))
    assert year() == 2020
    project.commit(date="2023-06-01T00:00:00Z")
    assert year() == 2020
    file.write_text(file.read_text().replace("One.", "Two."))
    assert year() == datetime.now(UTC).year
    project.commit(date="2024-06-01T00:00:00Z")
    base.pin("a1")
    assert year() == 2024


EXAMPLE = """
from datetime import datetime
from kb import ChangeReason, DecisionData, Mem, Memory, VersionedMem

memory = Memory.decision("Queue choice", decision="RabbitMQ")
typed: Mem[DecisionData] = memory.as_typed(DecisionData)
versioned: VersionedMem[DecisionData] = memory.as_versioned(DecisionData)
between = datetime.now()
versioned.evolve(DecisionData(decision="SQS"), reason=ChangeReason.CORRECTION)
then = versioned.timeline.at(between)
assert then is not None
print(typed.data.decision, versioned.timeline.root.content.decision, then.content.decision)
print(versioned.timeline.current.content.decision, len(versioned.timeline.by_reason(ChangeReason.CORRECTION)))
"""


@pytest.mark.parametrize("zone", ["UTC", "WEST+11", "EAST-13"])
def test_an_unsaved_memory_has_a_timeline_in_any_time_zone(zone):
    output = subprocess.check_output([sys.executable, "-c", EXAMPLE], env=os.environ | {"TZ": zone}, text=True)
    assert output.split() == ["RabbitMQ"] * 3 + ["SQS", "1"]


def test_mypy_knows_the_fields_of_typed_data(tmp_path):
    (tmp_path / "use.py").write_text(EXAMPLE + "reveal_type(typed.data.decision)\ntyped.data.verdict\n")
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--ignore-missing-imports", "use.py"]
    environment = os.environ | {"MYPYPATH": str(Path(kb.__file__).parents[1])}
    lines = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout.splitlines()
    assert lines[0].endswith(('Revealed type is "str"', 'Revealed type is "builtins.str"'))
    assert '"DecisionData" has no attribute "verdict"' in lines[1] and "Found 1 error" in lines[2]


def test_each_evolve_of_a_stored_memory_is_a_commit(project, base):
    stored = base.save(
        Memory.decision("Cache store", decision="Redis", alternatives=["Memcached"], tags=["cache"])
    ).memory
    versioned = stored.as_versioned(DecisionData)
    between = datetime.now(UTC)
    base.pin(stored.id)
    versioned.evolve(DecisionData(decision="Valkey", licence="BSD"), reason=ChangeReason.CORRECTION)
    assert project.git("log", "-1", "--format=%(trailers:key=Change-Reason,valueonly)") == "correction"
    with KnowledgeBase(project.memories) as later:
        timeline = later.get(stored.id).as_versioned(DecisionData).timeline
        assert [version.content.decision for version in timeline] == ["Redis", "Valkey"]
        assert timeline.at(between) == timeline.root and timeline.at(between - timedelta(days=1)) is None
        assert timeline.by_reason("correction") == [timeline.current] and timeline.current.content.licence == "BSD"
        assert later.search("Valkey")[0].memory.id == stored.id


def test_typed_data_is_checked(base):
    made = [
        Memory.procedural("x", steps=["a"]),
        Memory.error("x", error_type="KeyError", message="m", line=3),
        Memory.fact("x", confidence=0.5),
        Memory.episodic("x", outcome="fixed"),
        Memory.code("x", language="go"),
        Memory.user("x", preference_key="editor", preference_value="vim"),
    ]
    assert [memory.type.value for memory in made] == ["procedural", "error", "fact", "episodic", "code", "user"]
    assert made[2].as_typed(FactData).data.confidence == 0.5
    with pytest.raises(InvalidInputError, match="holds FactData"):
        made[2].as_typed(DecisionData)
    with pytest.raises(InvalidInputError, match=r"decision\*, rationale"):
        base.save("x", type="decision", structured_data={"rationale": "none"})
    assert base.list() == []


def test_the_embedding_is_computed_on_request():
    cat, kitten, tax = (Memory(content=text).embedding for text in ("a cat", "a kitten", "value added tax"))
    assert len(cat) == 384 and sum(map(float.__mul__, cat, kitten)) > sum(map(float.__mul__, cat, tax))


def test_as_of_answers_with_what_the_team_knew_then(project, base):
    project.write("ci.md", "---\ntype: pattern\n---\nCI runs on Jenkins.")
    project.commit(date="2025-01-01T12:00:00Z")
    project.git("tag", "v1")
    project.write("ci.md", "---\ntype: pattern\n---\nCI runs on Buildkite.")
    project.write("new.md", "Added later.")
    project.commit(date="2026-01-01T12:00:00Z")
    base.save("I like CI logs in colour", scope="global")
    for when in ("v1", "HEAD~1", "2025-01-01", "2025-12-31"):
        assert [hit["content"] for hit in project.json("search", "CI", "--as-of", when)] == ["CI runs on Jenkins."]
    assert base.list(as_of="v1")[0].recency == 1
    assert base.list(as_of="2025-04-01T12:00:00Z")[0].recency == pytest.approx(0.5, abs=0.001)
    assert base.list(as_of="2024-01-01") == []
    assert "Jenkins" in base.context("where does CI run?", as_of="v1").text
    assert base.get("ci.md").usage_count == 0 and project.git("status", "--porcelain") == ""
    project.git("tag", "-f", "v1")
    assert len(base.list(as_of="v1")) == 2
    assert "dash" in project.kb("list", "--as-of=--output=x", status=1).stderr
    assert "no revision" in project.kb("list", "--as-of", "v9", status=1).stderr


def test_a_look_at_the_past_leaves_no_duplicates_in_the_present(project, base):
    saved = base.save("The queue holds 20 jobs").memory
    then = project.git("rev-parse", "HEAD")
    base.forget(saved)
    assert [memory.id for memory in base.list(as_of=then)] == [saved.id]
    assert base.save(saved.content).outcome == "created"
