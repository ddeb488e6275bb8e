"""JSON Lines, Cursor rules and the managed block, through the real command."""

import json

import pytest
from conftest import Project
from hypothesis import given
from hypothesis import strategies as st

from kb import Memory
from kb.exchange.exporters.agents_md import with_block
from kb.text.own_marks import BEGIN, END

FULL = """\
---
id: k1
type: invariant
tags: [money, "0123"]
summary: Cents
context: Floats drift
created_at: 2025-01-02T03:04:05Z
updated_at: 2025-02-02T03:04:05Z
usage_count: 4
severity: error
pinned: true
paths: ["**/*.sql", "db/**"]
forbid: 'float\\('
supersedes: [k2]
related: [elsewhere]
also_said: [No floats]
metadata: {a: {b: [1, "NO"]}}
expires: 2027-03-01
---
Amounts are cents. 金额\u2028See [[old]].
"""


@pytest.fixture(autouse=True)
def in_process(home, monkeypatch):
    monkeypatch.setenv("KB_DAEMON", "off")


def test_json_lines_round_trip(project, tmp_path):
    project.write("deep/full.md", FULL)
    project.write("old.md", "---\nid: k2\ntype: runbook\n---\nAmounts are floats.\n")
    project.write("twin-a.md", "The same text.\n")
    project.write("twin-b.md", "The same text.\n")
    project.kb("save", "Cache", "--type", "decision", "--data", '{"decision": "Redis"}')
    project.kb("export", "jsonl", "-o", tmp_path / "all.jsonl")
    other = Project(tmp_path / "other")
    assert other.json("import", tmp_path / "all.jsonl")["created"] == 5
    assert other.kb("export", "jsonl").stdout == (tmp_path / "all.jsonl").read_text()
    unversioned = [[memory | {"version": 0} for memory in each.json("list")] for each in (project, other)]
    assert unversioned[0] == unversioned[1]
    assert project.json("import", tmp_path / "all.jsonl")["skipped"] == 5
    assert "exists already" in project.kb("export", "jsonl", "-o", tmp_path / "all.jsonl", status=1).stderr


def test_nothing_personal_shapes_a_projects_files(project):
    project.write("a.md", "---\nid: k1\ntype: invariant\n---\nSign every commit.\n")

    def exported():
        project.kb("export", "cursor")
        project.kb("export", "agents-md")
        files = [project.root / "AGENTS.md", *project.root.glob(".cursor/rules/*")]
        return project.kb("export", "jsonl").stdout, [file.read_text() for file in files]

    before = exported()
    project.kb("mute", "k1")
    project.kb("save", "I skip signing.", "--type", "invariant", "--scope", "global", "--supersedes", "k1")
    project.kb("propose", "Never rebase.", "--type", "invariant")
    assert exported() == before
    assert all("Sign every commit." in text for text in before[1])
    assert json.loads(project.kb("export", "jsonl", "--scope", "global").stdout)["content"] == "I skip signing."
    assert "stay out" in project.kb("export", "cursor", "--scope", "global", status=1).stderr


def test_cursor_globs_go_in_as_two_patterns_and_come_out_bare(project):
    own = project.write("../.cursor/rules/db.mdc", "---\nglobs: **/*.sql, db/**\n---\nName every index.\n")
    project.kb("import")
    project.write("gone.md", "---\nstatus: resolved\n---\nOld news.\n")
    [name] = project.json("export", "cursor", "--dry-run")["files"]
    assert not (project.root / name).exists()
    project.kb("export", "cursor")
    text = (project.root / name).read_text()
    assert "\nglobs: **/*.sql, db/**\nalwaysApply: false\n" in text
    assert "Name every index." in text
    assert project.json("export", "cursor")["files"] == {name: "unchanged"}
    assert project.json("import")["created"] == 0
    project.kb("forget", project.json("list", "--type", "pattern")[0]["id"])
    assert project.json("export", "cursor")["files"] == {name: "removed"}
    assert [file.name for file in own.parent.iterdir()] == ["db.mdc"]


def test_a_cursor_rule_that_kb_did_not_write_is_left_alone(project):
    project.write("invariant/a.md", "Sign every commit.\n")
    own = project.write("../.cursor/rules/kb-always.mdc", "Mine.\n")
    assert "not written by kb" in project.kb("export", "cursor", status=1).stderr
    assert own.read_text() == "Mine.\n"


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("cp1252", "\n"), ("utf-16", "\r\n")]
)
def test_the_block_leaves_every_other_byte_as_it_was(project, encoding, newline):
    def encoded(text):
        return text.replace("\n", newline).encode(encoding)

    written = "".join(f"Café  line {number}\t\n" for number in range(400)) + f"```\n{BEGIN}\n```\nNo final newline"
    file = project.write("../AGENTS.md", encoded(written))
    project.kb("export", "agents-md")
    assert file.read_bytes().startswith(encoded(f"{written}\n\n{BEGIN}\n"))
    file.write_bytes(file.read_bytes() + encoded("After.")[len(encoded("")) :])
    project.write("invariant/a.md", "Sign every commit.\n")
    project.kb("export", "agents-md")
    text = file.read_bytes().decode(encoding).replace(newline, "\n")
    assert encoded(text) == file.read_bytes()
    assert text.startswith(f"{written}\n\n{BEGIN}\n")
    assert text.endswith(f"{END}\nAfter.")
    assert all(words in text for words in ("kb context", "kb propose", "Sign every commit."))
    assert project.json("export", "agents-md")["files"] == {"AGENTS.md": "unchanged"}


def test_import_skips_the_block_and_the_block_does_not_repeat_the_file(project):
    file = project.write("../CLAUDE.md", "Never push to main.\n")
    project.kb("import")
    project.write("invariant/a.md", "Load @~/notes.txt, or `@pytest.fixture`.\n")
    project.kb("export", "agents-md")
    assert file.read_text().count("Never push to main.") == 1
    assert "Load \\@~/notes.txt, or `@pytest.fixture`." in file.read_text()
    assert project.json("import")["created"] == 0


def test_the_block_is_bounded_and_counts_what_it_leaves_out():
    memories = [Memory(content=f"Rule {number} " * 20, type="invariant") for number in range(200)]
    data, listed, omitted = with_block(b"", [*memories, Memory(content="Pinned last.", pinned=True)])
    assert len(data) < 9000
    assert b"Pinned last." in data
    assert listed + omitted == 201
    assert f"lack of room: {omitted}.".encode() in data


@pytest.mark.parametrize("text", [f"{BEGIN}\nMine.\n", f"{END}\nMine.\n{BEGIN}\n", "```\nMine.\n"])
def test_a_file_whose_block_cannot_be_told_is_left_alone(project, text):
    file = project.write("../AGENTS.md", text)
    assert "left as it is" in project.kb("export", "agents-md", status=1).stderr
    assert file.read_text() == text


def test_links_are_followed_only_within_the_project(project, tmp_path):
    (tmp_path / "outside.md").write_text("Mine.\n")
    (project.root / "AGENTS.md").symlink_to(tmp_path / "outside.md")
    (project.root / ".cursor").symlink_to(tmp_path)
    for format in ("agents-md", "cursor"):
        assert "leaves the project" in project.kb("export", format, status=1).stderr
    assert (tmp_path / "outside.md").read_text() == "Mine.\n"
    (project.root / "CLAUDE.md").symlink_to("GUIDE.md")
    assert project.json("export", "agents-md", "-o", "CLAUDE.md")["files"] == {"GUIDE.md": "written"}


HOSTILE = st.lists(st.sampled_from([BEGIN, END, "\n", "\r", "```", "~~~", "<!--", " ", "x", "\x0b"])).map("".join)


@given(HOSTILE, HOSTILE)
def test_no_text_can_forge_or_hide_a_marker(content, context):
    memory = Memory(content=content, context=context, paths=[context], type="invariant")
    once = with_block(b"Mine.\n", [memory])[0] + b"After.\n"
    assert (once.count(BEGIN.encode()), once.count(END.encode())) == (1, 1)
    assert with_block(once, [])[0] == with_block(b"Mine.\n", [])[0] + b"After.\n"


def test_a_rule_that_is_superseded_by_its_name_is_not_exported(project):
    project.write("invariant/tabs.md", "Indent with tabs.\n")
    project.write("invariant/spaces.md", "---\nsupersedes: '[[tabs]]'\n---\nIndent with spaces.\n")
    project.kb("export", "agents-md")
    text = (project.root / "AGENTS.md").read_text()
    assert "with spaces" in text and "with tabs" not in text


def test_memories_in_a_repository_of_their_own_exchange_with_the_project_around_them(project):
    project.git("init", "-q", "memories")
    project.write("../CLAUDE.md", "Never push to main.\n")
    assert project.json("import")["created"] == 1
    assert project.json("export", "agents-md")["files"] == {"CLAUDE.md": "written"}
    assert BEGIN in (project.root / "CLAUDE.md").read_text()
