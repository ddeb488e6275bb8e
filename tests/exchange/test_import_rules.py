"""Agents' instruction files, through the real command."""

import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.sources.cutting.glob_lists import split_globs
from kb.sources.cutting.splitting import split_rules

TOKEN = "ghp_" + "q7Lm2Xv9Rt4Kp8Zc3Nw6Hd1Bf5Js0YaGe2Ui"
GUIDE = """\
# CLAUDE.md

## Database

- Never run a migration by hand in production.
- Prefer small transactions,
  even in scripts.
  - Above all in loops.
- Avoid triggers for business logic.

The orders table is partitioned by month.

## Don't

- Use mocks for the database in tests

## Release

1. Bump the version.
2. Tag the commit.

## Tests

Run the suite like this:

```sh
# not a heading
make test

make lint
```

## Stack

- Postgres
- Redis
"""


@pytest.fixture(autouse=True)
def in_process(home, monkeypatch):
    monkeypatch.setenv("KB_DAEMON", "off")


def put(project, name, text):
    return project.write(f"../{name}", text).resolve()


def stored(project):
    return {memory["content"]: memory for memory in project.json("list")}


def test_a_guide_becomes_typed_rules_in_one_commit_through_the_daemon(project, monkeypatch):
    monkeypatch.delenv("KB_DAEMON")
    source = put(project, "CLAUDE.md", GUIDE)
    before = project.commit()
    assert "8 created" in project.kb("import", "CLAUDE.md").stdout
    assert {text: (memory["type"], memory.get("context")) for text, memory in stored(project).items()} == {
        "Never run a migration by hand in production.": ("invariant", "Database"),
        "Prefer small transactions,\neven in scripts.\n- Above all in loops.": ("pattern", "Database"),
        "Avoid triggers for business logic.": ("antipattern", "Database"),
        "The orders table is partitioned by month.": ("fact", "Database"),
        "Don't: Use mocks for the database in tests": ("antipattern", None),
        "1. Bump the version.\n2. Tag the commit.": ("procedural", "Release"),
        "Run the suite like this:\n\n```sh\n# not a heading\nmake test\n\nmake lint\n```": ("procedural", "Tests"),
        "- Postgres\n- Redis": ("fact", "Stack"),
    }
    assert project.git("rev-parse", "HEAD~1") == before
    assert project.git("status", "--porcelain") == ""
    assert source.read_text() == GUIDE
    assert project.json("search", "partitioned orders")[0]["source_file"] == "CLAUDE.md"


def test_a_second_run_adds_only_what_is_new_and_keeps_edits(project):
    put(project, "CLAUDE.md", GUIDE)
    project.kb("import")
    edited = stored(project)["The orders table is partitioned by month."]["id"]
    project.kb("evolve", edited, "The orders table is partitioned by week.", "--reason", "correction")
    head = project.git("rev-parse", "HEAD")
    again = project.json("import")
    assert (again["created"], again["merged"], project.git("rev-parse", "HEAD")) == (0, 0, head)
    assert "differs from kb's copy, which is kept" in {item["reason"] for item in again["items"]}
    put(project, "CLAUDE.md", GUIDE + "\n## Logs\n\nWrite logs as JSON.\n")
    assert project.json("import")["created"] == 1
    assert {memory["usage_count"] for memory in project.json("list")} == {0}


def test_a_dry_run_writes_nothing_and_foretells_the_real_one(project):
    put(project, "CLAUDE.md", GUIDE)
    put(project, "AGENTS.md", f"# Database\n- Avoid triggers for business logic.\n- Deploy with the token {TOKEN}.\n")
    project.commit()
    foretold = project.json("import", "--dry-run")
    assert "nothing was written" in project.kb("import", "--dry-run").stdout
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert project.json("list") == []
    assert foretold["items"] == project.json("import")["items"]
    assert (foretold["created"], foretold["merged"]) == (8, 1)


@pytest.mark.parametrize("together", [True, False])
def test_a_rule_in_two_files_under_the_same_heading_is_one_memory(project, together):
    put(project, "AGENTS.md", "## YAML\n\nIndent with two spaces.\n")
    put(project, "CLAUDE.md", "# CLAUDE.md\n\n## YAML\n\nIndent with two spaces.\n")
    if not together:
        project.kb("import", "AGENTS.md")
    assert project.json("import")["created"] == together
    assert project.json("import")["merged"] == 0
    assert [(m["context"], m["usage_count"]) for m in project.json("list")] == [("YAML", 0)]


def test_a_paraphrase_merges_once_and_a_contradiction_is_kept(project):
    project.kb("save", "Use early returns to reduce nesting.", "--type", "pattern")
    project.kb("save", "The worker pool holds 8 threads.")
    put(project, "AGENTS.md", "- Use early returns in order to reduce nesting.\n- The worker pool holds 16 threads.\n")
    done = project.kb("import")
    assert "1 created, 1 merged" in done.stdout
    assert "may contradict" in done.stderr
    head = project.git("rev-parse", "HEAD")
    assert project.json("import")["skipped"] == 2
    assert project.git("rev-parse", "HEAD") == head


def test_a_secret_reaches_no_file_commit_or_report(project, tmp_path):
    source = tmp_path / "AGENTS.md"
    source.write_text(f"<!-- {TOKEN} -->\n\n## CI\n\n- Push with {TOKEN} as the key.\n- Read it from `$API_TOKEN`.\n")
    done = project.kb("import", source, "--verbose")
    assert "holds a secret (GitHub token)" in done.stdout
    assert list(stored(project)) == ["Read it from `$API_TOKEN`."]
    reported = done.stdout + done.stderr + project.kb("import", source, "--json").stdout
    assert TOKEN not in reported + project.git("log", "-p")
    assert not any(TOKEN.encode() in file.read_bytes() for file in project.root.rglob("*") if file.is_file())
    assert project.json("import", source, "--allow-secret")["created"] == 1


def test_a_project_gives_its_rule_files_with_their_paths_and_reports_the_rest(project):
    put(project, ".cursor/rules/db.mdc", "---\nglobs: **/*.sql, db/**\nalwaysApply: false\n---\nName every index.\n")
    put(project, ".cursor/rules/all.mdc", "---\nglobs:\nalwaysApply: true\n---\nAnswer briefly.\n")
    put(project, ".github/instructions/py.instructions.md", '---\napplyTo: "*.py,src/**"\n---\nType everything.\n')
    put(project, ".github/copilot-instructions.md", "Write British English.\n")
    put(project, ".claude/rules/api.md", '---\npaths:\n  - "api/**/*.{ts,js}"\n---\nValidate input.\n')
    put(project, "web/AGENTS.md", "Use pnpm.\n\n@docs/more.md\n")
    put(project, "CLAUDE.local.md", "My sandbox is on port 9000.\n")
    put(project, "README.md", "A shop.\n")
    put(project, "node_modules/left/AGENTS.md", "Use yarn.\n")
    os.symlink("web/AGENTS.md", project.root / "GEMINI.md")
    result = project.json("import", cwd=project.root / "web")
    memories = stored(project)
    assert {text: memory.get("paths") for text, memory in memories.items()} == {
        "Name every index.": ["**/*.sql", "db/**"],
        "Answer briefly.": None,
        "Type everything.": ["/*.py", "src/**"],
        "Write British English.": None,
        "Validate input.": ["api/**/*.{ts,js}"],
        "Use pnpm.": ["web/**"],
        "My sandbox is on port 9000.": None,
    }
    assert [text for text, memory in memories.items() if memory.get("pinned")] == ["Answer briefly."]
    assert memories["My sandbox is on port 9000."]["namespace_id"] == "global"
    skipped = {item["source"] for item in result["items"] if item["outcome"] == "skipped"}
    assert skipped == {"README.md", "node_modules", "GEMINI.md", "web/AGENTS.md"}


def test_the_users_own_rules_import_outside_any_project(project, home):
    (home / ".claude").mkdir()
    (home / ".claude/CLAUDE.md").write_text("- Answer tersely.\n")
    assert project.json("import", ".claude/CLAUDE.md", cwd=home)["commits"]["global"]["committed"]
    assert stored(project)["Answer tersely."]["namespace_id"] == "global"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_the_same_file(project, encoding):
    text = "---\nglobs: **/*.sql\n---\n" + GUIDE
    put(project, "a.mdc", text.replace("\n", "\r\n").encode(encoding))
    assert project.json("import", "a.mdc")["created"] == 8
    put(project, "a.mdc", text)
    assert {item["reason"] for item in project.json("import", "a.mdc")["items"] if "id" in item} == {"already imported"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("Café rules.".encode("cp1252"), "not UTF-8"),
        (b"<<<<<<< ours\nUse tabs.\n=======\nUse spaces.\n>>>>>>> theirs\n", "merge conflict"),
        (b"<!-- kb:begin -->\nUse tabs.\n", "repair the markers"),
        (b"x" * 2_000_001, "larger than 2 MB"),
    ],
    ids=["encoding", "conflict", "markers", "size"],
)
def test_a_bad_file_is_an_error_by_name_and_a_skip_in_a_folder(project, data, cause):
    put(project, "CLAUDE.md", data)
    put(project, "AGENTS.md", "Use pnpm.\n")
    assert cause in project.kb("import", "CLAUDE.md", status=1).stderr
    assert cause in project.kb("import").stdout
    assert list(stored(project)) == ["Use pnpm."]


@pytest.mark.parametrize(
    "line",
    [
        "**/*.{ts,tsx}, db/**",
        '"**/*.{ts,tsx},db/**"',
        "['**/*.{ts,tsx}', \"db/**\"]",
        '\n  - "**/*.{ts,tsx}"\n  - ./db/**  # the schema',
    ],
)
def test_globs_in_every_spelling(line):
    assert split_globs(line) == ["**/*.{ts,tsx}", "db/**"]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("**NEVER**:\n\n- Push to main\n- Skip it\n", ["**NEVER**: Push to main", "**NEVER**: Skip it"]),
        ("## Rules\n1. Keep it short.\n2. Use tabs.\n", ["Keep it short.", "Use tabs."]),
        ("1. Build:\n\n```\nmake\n```\n\n2. Ship.\n", ["1. Build:\n\n```\nmake\n```\n\n2. Ship."]),
        ("• Keep it short.\n• Use tabs.\n", ["Keep it short.", "Use tabs."]),
        ("-\xa0Keep it short.\r-\xa0Use tabs.\r", ["Keep it short.", "Use tabs."]),
        ("- Answer tersely.\n- Sign commits.\n", ["Answer tersely.", "Sign commits."]),
        ("Never push to main.\nUse pnpm.\n", ["Never push to main.", "Use pnpm."]),
        ("Pin versions.\n\nThis keeps builds stable.\n", ["Pin versions.\n\nThis keeps builds stable."]),
        ("## Always sign commits\n## Other\n", ["Always sign commits"]),
    ],
)
def test_each_rule_makes_sense_alone(text, rules):
    assert [rule.text for rule in split_rules(text).rules] == rules


LINES = ["# W", "## W", "- W", "- Use W in the code", "  - W", "1. W", "3. W", "W:", "**W**", "W.", "```W", "```"]
LINES += [
    "",
    "",
    "    W",
    "> W",
    "| W | b |",
    "|---|---|",
    "---",
    "<!-- W -->",
    "[W]: /x",
    "<W>",
    "<x>",
    "</x>",
    "-",
    "@a/W.md",
]


@given(st.lists(st.sampled_from(LINES), max_size=25))
def test_no_word_is_dropped_unreported(lines):
    text = "\n".join(line.replace("W", f"word{number}x") for number, line in enumerate(lines))
    page = split_rules(text)
    kept = repr([(rule.headings, rule.text) for rule in page.rules]) + repr(page.leftovers)
    assert [word for word in re.findall(r"word\d+x", text) if word not in kept] == []


def test_headings_are_not_given_as_reasons(project):
    put(
        project, "CLAUDE.md", "## Do not\n\n- Commit directly to main\n\n## Data\n\n### Orders\n\nNever drop a table.\n"
    )
    project.kb("import")
    brief = project.kb("context").stdout
    assert "Orders: Never drop" in brief and "Why:" not in brief and brief.count("Do not") == 1
    file = project.memories / stored(project)["Never drop a table."]["path"]
    file.write_text(re.sub("context: .*", "context: Audits need them", file.read_text()))
    assert "Why: Audits need them" in project.kb("context").stdout


@pytest.mark.parametrize("opening", ["", "Handle each error.\n\n", "Handle each error:\n\n"])
@pytest.mark.parametrize(
    ("bad", "good"), [("Bad:", "Good:"), ("❌ **Wrong**", "✅ **Right**"), ("### Before", "### After")]
)
def test_examples_stay_with_their_rule_and_each_other(opening, bad, good):
    text = f"## Errors\n\n{opening}{bad}\n\n```py\nexcept: pass\n```\n\n{good}\n\n```py\nraise\n```\n\nLog in JSON.\n"
    page = split_rules(text)
    first, second = page.rules
    assert all(part in first.text for part in (opening.strip(), bad.strip("# "), "pass", good.strip("# "), "raise"))
    assert (second.text, page.leftovers) == ("Log in JSON.", [])
