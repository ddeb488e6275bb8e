"""Saving and changing memories without losing anything."""

import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Project, hook
from hypothesis import given, settings
from hypothesis import strategies as st

from kb import ChangedError, InvalidInputError, KbError, KnowledgeBase, Memory, NotFoundError, SecretError
from kb.store.format.reader import parse
from kb.store.format.writer import render, rewrite, stored_fields

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
BY_HAND = """\
---
# Agreed at the offsite.
id: hand1
Type: Golden Path   # not a pattern
tags:
- 'deploy'   # first
- ops
owner: NO
nothing: null
flag: True
created: 2026-03-01
summary: "How we ship"
---

Ship on Tuesdays.
"""


def commits(project):
    return int(project.git("rev-list", "--count", "HEAD"))


def test_a_save_is_one_commit_of_its_own_file(project, base):
    project.git("remote", "add", "origin", "https://deploy:hunter2@git.example.com/team/till.git")
    (project.root / "staged.py").write_text("work in progress")
    project.git("add", "staged.py")
    saved = base.save("The queue holds 20 jobs", tags=["queue"], source_file=str(project.root / "staged.py"))
    memory = saved.memory
    assert (saved.outcome, saved.committed, saved.commit) == ("created", True, project.git("rev-parse", "HEAD"))
    assert project.git("show", "--name-only", "--format=") == f"memories/{memory.path}"
    assert project.git("status", "--porcelain") == "A  staged.py"
    assert (memory.source_repo, memory.project) == ("https://git.example.com/team/till.git", "till")
    assert (memory.source_file, memory.source_tool) == ("staged.py", "python")
    assert base.search("queue")[0].memory.id == memory.id


def test_two_memories_with_one_title_both_survive(base):
    bodies = ["# Release steps\n\nTag, then build.", "# Release steps\n\nFreeze the branch and call support."]
    for body in bodies:
        base.save(body)
    assert sorted(memory.content for memory in base.list()) == sorted(bodies)


def test_a_batch_is_one_commit_and_an_error_undoes_nothing(project, base):
    before = commits(project)
    with pytest.raises(InvalidInputError), base.batch("Load the handbook"):
        results = [base.save(text) for text in ("Lunch is at noon", "The wiki is read-only", "Parking is free")]
        assert base.search("wiki")[0].memory.id == results[1].memory.id
        base.save("")
    assert commits(project) == before + 1 and all(result.committed for result in results)
    assert (project.git("log", "-1", "--format=%s"), project.git("status", "--porcelain")) == ("Load the handbook", "")


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_header_edit_changes_only_its_own_lines(project, base, encoding, line_end):
    def saved(text):
        return text.replace("\n", line_end).encode(encoding)

    file = project.write("ship.md", saved(BY_HAND))
    project.commit()
    memory = base.get("hand1")
    memory.tags.append("no")
    base.save(memory)
    tagged = BY_HAND.replace("- ops\n", '- ops\n- "no"\n')
    assert file.read_bytes() == saved(tagged)
    base.pin("hand1")
    assert file.read_bytes() == saved(tagged.replace("\n---\n", "\npinned: true\n---\n"))
    base.unpin("hand1")
    assert file.read_bytes() == saved(tagged)
    base.evolve("hand1", "Ship daily.", type="procedural", summary="Shipping", reason="correction")
    text = file.read_bytes().decode(encoding)
    assert "Type: procedural " in text and "# not a pattern" in text and 'summary: "Shipping"' in text
    assert text.endswith(f"---{line_end}{line_end}Ship daily.{line_end}")


def test_a_broken_header_can_still_be_edited(project, base):
    file = project.write("a.md", "---\nid: a1\ntitle: Redis: avoid KEYS\n---\nUse SCAN.\n")
    base.pin("a1")
    assert file.read_text() == "---\nid: a1\ntitle: Redis: avoid KEYS\npinned: true\n---\nUse SCAN.\n"


def test_the_first_write_to_a_bare_file_stores_its_id(project, base):
    file = project.write("bare.md", "Just text.\n")
    id = base.get("bare.md").id
    base.resolve("bare.md")
    assert file.read_text() == f"---\nid: {id}\nstatus: resolved\n---\nJust text.\n"
    assert base.search("text") == [] and base.search("text", retired=True)
    assert base.resolve(id, reopen=True).memory.status == "active"


def test_a_name_must_be_exact_or_a_unique_prefix(project, base):
    project.write("a.md", "---\nid: cache-ttl\n---\nSixty seconds.")
    project.write("b.md", "---\nid: cache-size\n---\nTen items.")
    project.write("c.md", "---\nid: cache-size\n---\nA copy.")
    project.commit()
    with pytest.raises(NotFoundError):
        base.forget("cache-tll")
    for ambiguous in ("cache", "cache-size"):
        with pytest.raises(InvalidInputError, match=r"b\.md.*c\.md"):
            base.forget(ambiguous)
    with pytest.raises(InvalidInputError, match="observation, inference"):
        base.evolve("cache-ttl", "x", reason="whim")
    assert project.git("status", "--porcelain") == ""
    assert base.forget("c.md").committed


def test_no_input_places_a_file_outside_the_folder(project, base, tmp_path):
    assert base.save("../../../etc/passwd", tags=["../x"]).memory.path.startswith("fact/etc-passwd-")
    assert base.save(Memory(content="Smuggled", id="../../id", path="../out.md")).memory.path.startswith(
        "fact/smuggled"
    )
    with pytest.raises(InvalidInputError, match="choose from"):
        base.save("x", type="../..")
    (tmp_path / "outside").mkdir()
    (project.memories / "decision").symlink_to(tmp_path / "outside")
    with pytest.raises(KbError, match="link"):
        base.save("We chose links", type="decision")
    assert list((tmp_path / "outside").iterdir()) == []


def test_a_file_changed_since_it_was_read_is_not_overwritten(project, base):
    memory = base.save("The queue holds 20 jobs").memory
    file = project.memories / memory.path
    file.write_text(file.read_text().replace("20", "30"))
    with pytest.raises(ChangedError):
        base.evolve(memory, "The queue holds 50 jobs", reason="observation")
    assert "30" in file.read_text()


def test_a_hand_edit_gets_a_commit_of_its_own_first(project, base):
    memory = base.save("The queue holds 20 jobs").memory
    file = project.memories / memory.path
    file.write_text(file.read_text().replace("20", "25"))
    project.git("add", file)
    file.write_text(file.read_text().replace("25 jobs", "30 jobs"))
    base.forget(memory.id)
    versions = [(revision.content[16:18], bool(revision.commit)) for revision in base.history(memory.id)]
    assert versions == [("20", True), ("25", False), ("30", True), ("30", True)]


def conflicted(project, command):
    project.git("checkout", "-qb", "side")
    (project.root / "f").write_text("side")
    project.commit()
    project.git("checkout", "-q", "main")
    (project.root / "f").write_text("main")
    project.commit()
    project.git(command, "side", check=False)


AWKWARD = {
    "detached": lambda project: project.git("checkout", "-q", "--detach"),
    "a merge": lambda project: conflicted(project, "merge"),
    "a rebase": lambda project: conflicted(project, "rebase"),
    "index.lock": lambda project: (project.root / ".git" / "index.lock").touch(),
    "hook refused it: not today": lambda project: hook(project, "echo not today; exit 1"),
    "identity": lambda project: [project.git("config", "user.email", ""), project.git("config", "user.name", "")],
    "ignores": lambda project: (project.root / ".git" / "info" / "exclude").write_text("*.md\n"),
    "gpg": lambda project: [
        project.git("config", "commit.gpgsign", "true"),
        project.git("config", "gpg.program", "false"),
    ],
    "turned off": lambda project: project.write("kb.toml", "commit = false\n"),
}


@pytest.mark.parametrize("cause", AWKWARD)
def test_in_an_awkward_state_the_text_is_saved_and_one_line_says_why(project, base, cause):
    AWKWARD[cause](project)
    staged, head = project.git("ls-files", "--stage"), project.git("rev-parse", "HEAD")
    [line] = project.kb("save", "The queue holds 20 jobs", KB_DAEMON="off").stderr.splitlines()
    assert line.startswith("kb: not committed") and cause in line
    assert (project.git("ls-files", "--stage"), project.git("rev-parse", "HEAD")) == (staged, head)
    [memory] = base.list()
    assert not base.evolve(memory, "The queue holds 50 jobs", reason="observation").committed
    assert [revision.content[16:18] for revision in base.history(memory.id)] == ["20", "50"]


def test_the_first_commit_of_a_repository_can_be_a_save(tmp_path):
    project = Project(tmp_path / "new", git=False)
    project.git("init", "-q")
    assert project.json("save", "A start")["committed"]


def test_without_git_every_version_is_kept_and_survives_git_init(tmp_path):
    project = Project(tmp_path / "plain", git=False)
    with KnowledgeBase(project.memories) as base:
        saved = base.save("Version one")
        id = saved.memory.id
        assert "not in a git repository" in saved.note
        base.evolve(id, "Version two", reason="correction")
        base.forget(id)
        assert base.restore(id).memory.content == "Version two"
        assert base.restore(id, number=1).memory.content == "Version one"
        project.git("init", "-q")
        assert base.evolve(id, "Version three", reason="decay").committed
        assert "Version two" in [revision.content for revision in base.history(id)]


def test_the_daemon_commits_as_the_caller_and_a_hook_may_read(project):
    project.kb("index")
    hook(project, "kb search queue > .git/seen && ! kb save Nested 2> .git/refused")
    assert project.json("save", "The queue holds 20 jobs", GIT_AUTHOR_NAME="Someone Else")["committed"]
    assert project.git("log", "-1", "--format=%an") == "Someone Else"
    assert "20 jobs" in (project.root / ".git" / "seen").read_text()
    assert "hook of its own commit" in (project.root / ".git" / "refused").read_text()


def test_a_secret_reaches_no_file_log_or_commit(project, base, tmp_path):
    id = project.json("save", "Read it from `$API_TOKEN`; see commit 9fceb02d0ae598e95dc970b74767f19372d61af8")[
        "memory"
    ]["id"]
    attempts = [
        ["save", f"Use {TOKEN}"],
        ["save", "Use it", "--summary", TOKEN],
        ["save", "Use it", "--tag", TOKEN],
        ["save", "Use it", "--scope", "global", "--context", "postgres://app:s3cr3tPw9@db.internal/app"],
        ["evolve", id, f"Use {TOKEN}", "--reason", "correction"],
    ]
    for attempt in attempts:
        error = project.kb(*attempt, status=1).stderr
        assert "--allow-secret" in error and TOKEN not in error
    with pytest.raises(SecretError):
        base.save("Use it", metadata={"key": TOKEN})
    with pytest.raises(SecretError):
        base.edit(id, f"Use {TOKEN}")
    files = [*tmp_path.rglob("*"), *(tmp_path / os.environ["XDG_RUNTIME_DIR"]).rglob("*")]
    assert not [file for file in files if file.is_file() and TOKEN.encode() in file.read_bytes()]
    allowed = project.json("save", f"The revoked example is {TOKEN}", "--allow-secret")["memory"]
    assert project.json("pin", allowed["id"])["committed"]
    assert TOKEN.lower()[4:20] not in allowed["path"] + project.git("log", "--format=%B").lower()


def test_a_secret_typed_by_hand_is_never_committed_on_the_way_out(project, base):
    memory = base.save("The key is in the vault").memory
    with open(project.memories / memory.path, "a") as file:
        file.write(TOKEN)
    with pytest.raises(SecretError):
        base.pin(memory.id)
    assert base.forget(memory.id).committed
    assert TOKEN not in project.git("log", "-p")


def test_edit_runs_the_editor_and_keeps_a_refused_edit(project):
    memory = project.json("save", "The queue holds 20 jobs")["memory"]
    assert project.json("edit", memory["id"], "--reason", "correction", EDITOR="sed -i s/20\\ jobs/50\\ jobs/")[
        "committed"
    ]
    assert project.json("history", memory["id"])[-1]["reason"] == "correction"
    assert project.json("edit", memory["id"], EDITOR="true")["outcome"] == "unchanged"
    error = project.kb(
        "edit", memory["id"], status=1, EDITOR="sed -i s/fact/fakt/", TMPDIR=str(project.root.parent)
    ).stderr
    with open(error.split("kept in ")[1].strip()) as kept:
        assert "type: fakt" in kept.read()
    assert project.json("show", memory["id"])["content"] == "The queue holds 50 jobs"


def test_a_superseded_memory_is_not_recalled(project, base):
    old = project.write("ci.md", "CI runs on Jenkins")
    new = base.save("CI runs on Buildkite").memory
    base.link(new.id, "supersedes", "ci.md")
    old.rename(project.memories / "renamed.md")
    assert [hit.memory.id for hit in base.search("where does CI run?")] == [new.id]
    assert base.get("renamed.md").status == "superseded"
    with pytest.raises(InvalidInputError, match="neither would be recalled"):
        base.link("renamed.md", "supersedes", new.id)
    base.link(new.id, "supersedes", "renamed.md", remove=True)
    assert len(base.search("where does CI run?")) == 2


def test_global_memories_are_searched_too_and_stay_out_of_the_project(project, base, home):
    shared = base.save("The team formats code with ruff").memory
    head = project.git("rev-parse", "HEAD")
    saved = base.save("I format code with black", type="user")
    assert saved.committed and saved.memory.namespace_id == "global"
    assert {hit["namespace_id"] for hit in project.json("search", "format code")} == {"repo", "global"}
    assert [hit.memory.id for hit in base.search("format", scope="repo")] == [shared.id]
    with pytest.raises(InvalidInputError, match="stay out"):
        base.link(shared.id, "related", saved.memory.id)
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--porcelain")) == (head, "")
    assert [memory["id"] for memory in project.json("list", cwd=home)] == [saved.memory.id]
    assert "kb init" in project.kb("save", "For no project", cwd=home, status=1).stderr


WRITER = """
import sys
from kb import KnowledgeBase
with KnowledgeBase(sys.argv[1]) as base:
    for number in range(12):
        assert base.save(f"Writer {sys.argv[2]} keeps port {sys.argv[2]}{number:02}", type="episodic").committed
"""


def test_several_processes_write_at_once_during_a_rebuild(project):
    def write(writer):
        subprocess.run([sys.executable, "-c", WRITER, project.memories, str(writer)], check=True)

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, writer) for writer in range(1, 4)]
        for number in range(12):
            project.kb("save", f"The command line keeps port 9{number:02}", "--type", "episodic")
            project.kb("index")
        for writer in writers:
            writer.result()
    status = project.json("index")
    assert status["memories"] == status["refined"] == len(project.git("ls-files", "*.md").split()) == 48
    assert project.git("status", "--porcelain") == ""


texts = st.text(st.characters(exclude_characters="\0", exclude_categories=["Cs"]), max_size=40) | st.sampled_from(
    [
        "no",
        "010",
        "1e3",
        "12:30",
        "null",
        "~",
        "2027-01-02",
        "---",
        "a: b",
        "# c",
        " x ",
        "e\u0301",
        "a\r\nb",
        "[[x]]",
        "*a",
        "\x85",
        "true",
        "1.0",
    ]
)
values = st.recursive(
    texts | st.booleans() | st.none() | st.integers(-(2**62), 2**62) | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
memories = st.builds(
    Memory,
    content=st.lists(texts, max_size=4).map("\n".join).filter(lambda text: text.strip() and "[[" not in text),
    summary=st.none() | texts,
    context=st.none() | texts,
    tags=st.lists(texts, max_size=3),
    paths=st.lists(texts, max_size=2),
    also_said=st.lists(texts, max_size=2),
    metadata=st.dictionaries(texts, values, max_size=3),
)


@settings(max_examples=150)
@given(memories, memories)
def test_any_content_and_values_come_back_from_a_file(first, second):
    def read(data):
        return stored_fields(Memory(**parse(data, "").fields))

    data = render(first)
    assert read(data) == stored_fields(first)
    assert read(rewrite(data, stored_fields(second))) == stored_fields(second)


@settings(max_examples=25)
@given(memories)
def test_any_content_and_values_come_back_from_a_save(base, memory):
    memory.type = "episodic"
    stored = base.get(base.save(memory, commit=False, allow_secret=True).memory.id)
    for name in ("content", "summary", "context", "tags", "paths", "also_said", "metadata"):
        assert getattr(stored, name) == getattr(memory, name)
    base.forget(stored, commit=False)


REWRITER = """
import itertools, sys
from kb import KnowledgeBase
base = KnowledgeBase(sys.argv[1])
for number in itertools.count():
    base.evolve("big", f"{number} " * 20_000 + "end", reason="observation", commit=False)
    print(number, flush=True)
"""


@pytest.mark.parametrize("seed", range(5))
def test_a_kill_during_a_write_leaves_the_old_file_or_the_new(project, base, seed):
    project.write("big.md", "---\nid: big\n---\nend")
    project.commit()
    with subprocess.Popen([sys.executable, "-c", REWRITER, project.memories], stdout=subprocess.PIPE) as writer:
        first = writer.stdout.readline()
        time.sleep(random.Random(seed).uniform(0, 0.15))
        writer.send_signal(signal.SIGKILL)
        acknowledged = int((first + writer.stdout.read()).split()[-1])
    assert base.get("big").content in [f"{number} " * 20_000 + "end" for number in (acknowledged, acknowledged + 1)]
    assert base.pin("big").committed
    assert project.git("status", "--porcelain") == ""
