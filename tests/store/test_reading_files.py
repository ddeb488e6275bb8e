"""Files as people save and type them, and files that are broken."""

import os
import unicodedata
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import KbError
from kb.store.format.reader import parse

CLEAN = "---\nid: cafe1\ntype: golden_path\ntags: [café, ops]\ncreated_at: 2026-03-01\n---\n"
CLEAN += "Résumé the deploy.\n\nThen check it.\n"

VARIANTS = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with CRLF": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN).encode(),
    "blank lines above": f"\n \n{CLEAN}".encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "spaces after the dashes": CLEAN.replace("---\n", "---  \n").encode(),
    "blank line below": CLEAN.replace("---\nRé", "---\n\nRé").encode(),
    "closed with dots": CLEAN.replace("---\nRé", "...\nRé").encode(),
    "as typed": CLEAN.replace("type: golden_path", "Type: Golden Path")
    .replace("[café, ops]", "café, ops")
    .replace("created_at: 2026-03-01", "created: 2026/3/1")
    .encode(),
    "hashtags": CLEAN.replace("[café, ops]", "#café #ops").encode(),
    "block list": CLEAN.replace(" [café, ops]", "\n- café\n- ops").encode(),
    "named month": CLEAN.replace("2026-03-01", "March 1, 2026").encode(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_reads_as_the_clean_file(project, base, variant):
    project.write("a.MD", VARIANTS[variant])
    memory = base.get("cafe1")
    assert (memory.type, memory.tags) == ("golden_path", ["café", "ops"])
    assert memory.content == "Résumé the deploy.\n\nThen check it."
    assert memory.created_at == datetime(2026, 3, 1, tzinfo=UTC)
    assert base.status().problems == 0


def test_a_bare_file_takes_its_type_from_its_folder_and_its_dates_from_git(project, base):
    project.write("Decisions/db/postgres.md", "We chose Postgres.\n")
    project.write("misc/port.md", "---\n\nThe port is 8080.\n\n---\n\nIt never changes.\n")
    project.commit(date="2025-05-05T10:00:00Z")
    decision, fact = base.get("Decisions/db/postgres.md"), base.get("misc/port.md")
    assert (decision.type, fact.type) == ("decision", "fact")
    assert decision.created_at == decision.updated_at == datetime(2025, 5, 5, 10, tzinfo=UTC)
    assert "The port is 8080." in fact.content


def test_values_read_as_they_were_typed(project):
    project.write(
        "a.md",
        "---\nid: 0123\n# a comment\ncountry: NO\nrelease: 1.10\n"
        "expires: 2027-03-01\nat: 12:30\non: off\ncontent: x\n---\nA note.\n",
    )
    project.commit()
    typed = {"country": "NO", "release": "1.10", "expires": "2027-03-01", "at": "12:30", "on": "off", "content": "x"}
    for shown in (project.json("show", "0123"), project.json("list")[0], project.json("search", "note")[0]):
        assert (shown["id"], shown["content"], shown["extra"]) == ("0123", "A note.", typed)
    project.kb("index")
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_a_broken_line_costs_only_that_line(project, base):
    project.write("redis.md", "---\ntype: antipattern\ntitle: Redis: avoid KEYS\ntags: [cache]\n---\nUse a cursor.\n")
    project.write("other.md", "The office closes at six.")
    best = base.search("avoid KEYS")[0].memory
    assert (best.path, best.type, best.tags) == ("redis.md", "antipattern", ["cache"])
    [problem] = base.status().problem_list
    assert (problem.path, problem.line, problem.code) == ("redis.md", 3, "bad-header")
    assert "memories/redis.md:3: error bad-header title" in project.kb("status").stdout


@pytest.mark.parametrize(
    ("data", "line", "code", "findable"),
    [
        (b"---\ntype: fact\nzebra crossing\n", 1, "bad-header", True),
        (b"zebra\ncaf\xe9 au lait\n", 2, "encoding", True),
        (b"---\ncreated: 01/02/2027\n---\nzebra", 2, "bad-date", True),
        (b"---\nseverity: fatal\n---\nzebra", 2, "bad-value", True),
        (b"---\ntype: a\ntype: b\n---\nzebra", 3, "duplicate-key", True),
        (b"---\na: &a [x]\nb: [*a, *a]\n---\nzebra", 3, "refused", True),
        (b"---\na: " + b"[" * 30_000 + b"]" * 30_000 + b"\n---\nzebra", 2, "refused", True),
        (b"---\na: " + b"x" * 70_000 + b"\n---\nzebra", 1, "too-large", False),
        (b"zebra " * 900_000, 1, "too-large", False),
        ("zebra".encode("utf-16-le"), 1, "encoding", False),
        (b"zebra\n<<<<<<< HEAD\nyes\n=======\nno\n>>>>>>> other\n", 2, "conflict-markers", False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_stops_nothing_else(project, base, data, line, code, findable):
    project.write("bad.md", data)
    project.write("good.md", "A good zebra note.")
    assert [(p.path, p.line, p.code) for p in base.status().problem_list] == [("bad.md", line, code)]
    assert {hit.memory.path for hit in base.search("zebra")} == ({"good.md", "bad.md"} if findable else {"good.md"})
    assert (project.memories / "bad.md").read_bytes() == data


def test_an_unknown_type_is_kept_and_can_be_filtered_by(project, base):
    project.write("a.md", "---\ntype: Meeting Note\n---\nWe met.")
    assert [memory.type for memory in base.list(type="meeting_note")] == ["meeting_note"]
    with pytest.raises(KbError, match="choose from invariant"):
        base.list(type="meting")


def test_links_pipes_and_odd_names_are_not_read(project, base, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "diary.md").write_text("private diary")
    (project.memories / "file.md").symlink_to(tmp_path / "outside" / "diary.md")
    (project.memories / "folder").symlink_to(tmp_path / "outside")
    os.mkfifo(project.memories / "pipe.md")
    project.write(os.fsdecode(b"caf\xe9.md"), "an odd name")
    assert base.list() == []
    assert len(project.json("status")["problem_list"]) == 3


def test_a_cloned_link_cannot_point_kb_outside_the_project(project, tmp_path):
    project.memories.rename(tmp_path / "elsewhere")
    project.memories.symlink_to(tmp_path / "elsewhere")
    assert "leaves the project" in project.kb("list", status=1).stderr


def test_control_codes_do_not_reach_the_terminal(project):
    project.write("a\x1b[2J.md", '---\nid: evil\nsummary: "title \\e]0;x\\a"\n---\nalarm \x1b[31m red \x9b31m \x07\n')
    for command in (["search", "alarm"], ["list"], ["show", "evil"], ["history", "evil"], ["show", "evil", "--json"]):
        assert not set(project.kb(*command).stdout) & {"\x1b", "\x9b", "\x07"}


@given(
    st.lists(
        st.sampled_from(
            [*"-:[]{}&*!#'\"\t\r |>,?%@`\n\n\n", "---\n", "type", "tags: ", "id: ", "é", "1", "verbatim: true\n"]
        )
    )
)
def test_no_header_makes_the_reader_raise_or_lose_the_body(pieces):
    parsed = parse(f"---\nsummary: x\n{''.join(pieces)}\n---\nthe body".encode(), "a.md")
    assert parsed.fields["content"].endswith("the body")
