"""Headers that YAML alone would misread, and texts that only look like headers."""

import pytest

from kb.store.format.reader import parse


def fields(header):
    parsed = parse(f"---\n{header}\n---\nText.\n".encode(), "a.md")
    assert parsed.problems == []
    return parsed.fields


@pytest.mark.parametrize(
    ("header", "key", "value"),
    [
        ("tags:\n  - #infra\n  - #dns  # why", "tags", ["infra", "dns"]),
        ("tags: infra #dns", "tags", ["infra", "dns"]),
        ("tags: [a, #b]\ntype: fact", "tags", ["a", "b"]),
        ("tags: [#a,#b/c, '#d', e]  # why", "tags", ["a", "b/c", "d", "e"]),
        ("tags: #a #b", "tags", ["a", "b"]),
        ("title: é🙂\nsummary: Works round bug #812 in DNS", "summary", "Works round bug #812 in DNS"),
        ("context: #812 showed it", "context", "#812 showed it"),
        ("title: C# #1", "title", "C# #1"),
        ("summary: Short  # a comment", "summary", "Short"),
        ("channel: #ops", "extra", {"channel": "#ops"}),
        ("structured_data:\n  colour: #fff", "structured_data", {"colour": "#fff"}),
        ("severity: error #really", "severity", "error"),
        ("pinned: true #for now", "pinned", True),
        ("paths:\n  - src/** #ours\n  - #old/**", "paths", ["src/**"]),
        ("forbid: # noqa", "forbid", "# noqa"),
        ("forbid: fix #\\d+", "forbid", "fix #\\d+"),
        ("forbid: debugger #leftovers", "forbid", "debugger"),
        ("forbid: # see below\n  debugger", "forbid", "debugger"),
    ],
)
def test_a_hash_is_text_where_a_person_means_text(header, key, value):
    assert fields(header)[key] == value


def test_such_a_value_can_be_changed_and_its_neighbours_stay(project, base):
    file = project.write("a.md", "---\nid: a1\ntags:\n  - #infra\nsummary: Bug #812\nseverity: error #why\n---\nText.")
    base.evolve("a1", reason="correction", summary="Bug #9", tags=["infra", "dns"], severity="warning")
    memory = base.get("a1")
    assert (memory.summary, memory.tags) == ("Bug #9", ["infra", "dns"])
    assert "severity: warning #why" in file.read_text()


def test_an_unclear_hash_is_reported(project, base):
    project.write("a.md", "---\nsummary: Start with # in shell\n---\nComments in shell scripts start with a hash.\n")
    assert [(problem.line, problem.code) for problem in base.lint()] == [(2, "cut-value")]


@pytest.mark.parametrize(
    "text",
    [
        "---\n\nWe left the old host last week: it was slow.\n\nMail still runs there.\n\n---\n\nAsk in ops.",
        "---\nWe left the old host last week: it was slow.\n---\nAsk in ops.",
        "---\n\nNote: we left the old host.\n\n---\n\nAsk in ops.",
        "---\n\nContext: the host was slow.\n\nMail still runs there.\n\n---\nAsk in ops.",
        "---\n\nWe left the old host last week: it was slow.",
    ],
)
def test_prose_after_a_rule_is_text(text):
    parsed = parse(text.encode(), "a.md")
    assert (parsed.fields, parsed.problems) == ({"content": text}, [])


@pytest.mark.parametrize("header", ["Type: Decision", "\nType: Decision\nDate Created: 2027-1-2", "\ntype: Decision"])
def test_keys_in_any_case_are_a_header(header):
    assert fields(header)["type"] == "Decision"


RULE = "---\ntype: invariant\nseverity: error\nforbid: FIXME\nowner: ops\ncreated: 2026-05-01\n---\nLeave no FIXME.\n"


def test_a_whole_file_on_standard_input_brings_its_header(project):
    memory = project.json("save", "-", "--tag", '["ci", "lint"]', "--path", '["*.py"]', input=RULE)["memory"]
    assert (memory["content"], memory["tags"], memory["extra"]) == ("Leave no FIXME.", ["ci", "lint"], {"owner": "ops"})
    assert memory["created_at"].startswith("2026-05-01")
    project.kb("guard", "--path", "a.py", input="FIXME", status=1)
    assert project.json("propose", "-", input=RULE.replace("FIXME", "XXX"))[0]["forbid"] == "XXX"
    assert "header" in project.kb("evolve", memory["id"], "-", "--reason", "decay", input=RULE, status=1).stderr
    assert "line 3" in project.kb("save", "-", input=RULE.replace("error", "eror"), status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        '+++\ntitle = "Warm-up"\ntags = ["cache", "ops"]\nweight = 3\n+++\nFill the cache first.\n',
        "title:: Warm-up\ntags:: [[cache]], ops\nweight:: 3\n\nFill the cache first.\n",
    ],
)
def test_other_front_matter_is_read_and_survives_a_write(project, base, text):
    project.write("a.md", text)
    for memory in (base.get("a.md"), base.pin("a.md").memory):
        assert (memory.title, memory.tags, memory.extra) == ("Warm-up", ["cache", "ops"], {"weight": 3})
        assert memory.content == "Fill the cache first."


def test_a_title_can_show_a_bare_value_to_be_a_secret(project, base):
    (project.root / "CLAUDE.md").write_text("## Staging password\n\nQz82mLp4Xv\n\n## Style\n\nIndent with tabs.\n")
    assert project.json("import")["created"] == 1
    project.kb("save", "Qz82mLp4Xv", "--title", "Staging password", status=1)
    project.write("Staging password.md", "Qz82mLp4Xv")
    assert "Qz82" not in base.context().text + project.git("log", "-p")
