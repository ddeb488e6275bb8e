"""From the text of a guide to its scope, its rules and their pieces."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.sources.cutting.guide import read_guide, superseded_among
from kb.sources.cutting.pieces import LONG
from kb.text.own_marks import BEGIN, END, GENERATED

RULE = "Pin every version."
FILLER = "Check what the logs of the last deployment say about it, and write down what you find there."
CODE = (
    "```py\n" + "".join(f"value_{number} = compute_the_value({number}, strict=True)\n" for number in range(20)) + "```"
)


def rules(text, name="AGENTS.md"):
    return read_guide(name, text).rules


def pieces(text):
    return [piece for rule in rules(text) for piece in rule.pieces()]


@pytest.mark.parametrize(
    ("name", "header", "scope"),
    [
        ("AGENTS.md", "", ([], False, False)),
        ("web/AGENTS.md", "", (["web/**"], False, False)),
        ("docs/agents.md", "", ([], False, False)),
        (".cursor/rules/a.mdc", "description: Releases\nglobs:\nalwaysApply: false", ([], False, True)),
        (".cursor/rules/a.mdc", "globs: **/*.sql", (["**/*.sql"], False, False)),
        (".windsurf/rules/a.md", "trigger: always_on", ([], True, False)),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: *.go", (["*.go"], False, False)),
        (".windsurf/rules/a.md", "trigger: model_decision", ([], False, True)),
        (".kiro/steering/a.md", "inclusion: always", ([], True, False)),
        (".kiro/steering/a.md", "inclusion: manual", ([], False, True)),
        ("api/.kiro/steering/a.md", "fileMatchPattern: ['*.tf']", (["api/**/*.tf"], False, False)),
        (".clinerules/a.md", "paths:\n  - ui/**", (["ui/**"], False, False)),
        (".clinerules/workflows/release.md", "", ([], False, True)),
        ("skills/release/SKILL.md", "name: release", ([], False, True)),
    ],
)
def test_when_a_guide_applies(name, header, scope):
    guide = read_guide(name, f"---\n{header}\n---\n{RULE}\n")
    assert (guide.paths, guide.always, guide.on_request) == scope
    assert [rule.text for rule in guide.rules] == [RULE]


def test_the_title_and_the_description():
    guide = read_guide("SKILL.md", "---\nname: release\ndescription: >\n  Use when\n  tagging.\n---\n# Steps\n")
    assert (guide.title, guide.description) == ("release", "Use when tagging.")
    assert read_guide("CLAUDE.md", "# CLAUDE.md\n\n## Shop\n").title == "Shop"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_lines_are_those_of_the_whole_file(ending):
    text = (
        f"\ufeff---\ntitle: Shop\n---\n\n{BEGIN}\nAsk kb.\n{END}\n<!--\nnote\n-->\nFirst comes here.\n\n<details>\n"
        "<summary>More</summary>\n\nAlways:\n- Second comes here.\n**Git**\n- Third comes here.\n</details>\n\n"
        '<Note>Fourth comes here.</Note>\n\n<Card\n  title="Logs"\n>\n  Fifth comes here.\n</Card>\n'
    )
    found = rules(text.replace("\n", ending))
    assert [rule.line for rule in found] == [n for n, line in enumerate(text.split("\n"), 1) if "comes" in line]


def test_an_exported_file_has_no_rules():
    assert rules(f"---\nalwaysApply: true\n---\n{GENERATED}\n{RULE}", "kb-all.mdc") == []


@pytest.mark.parametrize(
    "markup",
    [
        "[![CI](https://example.test/ci.svg)](https://example.test) ![Licence](l.svg)",
        '<p align="center">\n  <img src="logo.png">\n</p>',
        "Contents:\n\n- [Setup](#setup)\n  - [Linux](#linux)\n- [Tests](#tests)",
        "[guide]: https://example.test/guide",
        "<!-- ask the\n\nrelease team -->",
        "{/* to do */}",
        'import { Tabs } from "@theme/Tabs";',
        '<Badge version="2" />',
        "</Step>",
        "=== shop rules ===",
        "═══════",
        "[[_TOC_]]",
        "[Describe your change]",
        "- [First criterion]\n- {{ second }}",
        "Cart::reset();",
        '<code-snippet lang="php">\nCart::reset();\n\nCart::fill();\n</code-snippet>',
        "<claude-mem-context>\n# Activity\n\nNothing happened today.\n</claude-mem-context>",
        "User: Ship it.\n\nAssistant: I will run the tests first.",
    ],
)
def test_markup_and_samples_are_reported_and_are_no_rules(markup):
    guide = read_guide("AGENTS.md", f"{markup}\n\n# Versions\n\n{RULE}\n")
    assert [(rule.headings, rule.text) for rule in guide.rules] == [(("Versions",), RULE)]
    assert guide.leftovers


@pytest.mark.parametrize(
    ("text", "headings"),
    [
        (f"<Warning>{RULE}</Warning>", ("Warning",)),
        (f'<Steps>\n  <Step title="Lock" icon="key">\n    {RULE}\n  </Step>\n</Steps>', ("Lock",)),
        (f'!!! tip "Locking"\n\n    {RULE}\n', ("Locking",)),
        (f":::caution\n{RULE}\n:::", ("Caution",)),
        (f'<div align="left">\n{RULE}\n</div>', ()),
        (f"<!-- id:4 -->\n- {RULE} <!-- agreed -->", ()),
        (f"=== Off limits ===\n{RULE}", ("Off limits",)),
    ],
)
def test_a_rule_is_taken_out_of_its_markup(text, headings):
    assert [(rule.headings, rule.text) for rule in rules(text)] == [(headings, RULE)]


@pytest.mark.parametrize(
    "text",
    [
        "Mark a section with `<!-- keep -->`.",
        "export the function through `__all__`",
        "[NEVER push on Fridays]",
        "[Deploys]: ask first",
        "- [The style guide][style]",
        '"Done": the tests pass and the docs are written',
        "{\n" + '  "indent": 4,\n' * 12 + "}",
        "// Prefer small functions",
        "User: someone with an account.",
    ],
)
def test_guidance_that_resembles_markup_is_kept(text):
    assert [rule.text for rule in rules(text)] == [text.removeprefix("- ")]


@pytest.mark.parametrize(
    "sample",
    [
        "<example>\n# Title\n\n- A sample line.\n</example>",
        "```markdown\n# Title\n\n```sh\nmake\n```\n\n- A sample line.\n```",
        "User: Ship it.\nAssistant: Not yet.",
    ],
)
def test_a_sample_stays_whole_with_its_rule(sample):
    found = rules(f"{RULE}\n\n{sample}\n\nSign commits.")
    assert [(rule.headings, rule.text) for rule in found] == [((), f"{RULE}\n\n{sample}"), ((), "Sign commits.")]


def test_what_to_do_instead_is_not_forbidden():
    found = rules("## Forbidden\n\n**Instead:**\n- Ask the owner of the table first.")
    assert [rule.text for rule in found] == ["**Instead:** Ask the owner of the table first."]


@pytest.mark.parametrize(
    ("text", "is_live"),
    [
        ("## Deprecated\n\n- Do not use the first client.", True),
        ("## Deprecated\n\n- `load()` is replaced by `read()`.", True),
        ("Deprecated:\n\n- The old queue; use the bus.", True),
        ("## Deprecated\n\n- Always squash.", False),
        ("## Deprecated rules\n\n- Never squash.", False),
        ("## No longer required\n\n- Always squash.", False),
        ("## Things we stopped doing\n\n- Always squash.", False),
        ("## Outdated, ignore\n\n- Always squash.", False),
        ("- ~~Always squash.~~ (dropped in May)", False),
        ("- ~~Always squash.~~ Rebase.", True),
        ("---\ndeprecated: true\n---\nAlways squash.", False),
    ],
)
def test_what_is_withdrawn(text, is_live):
    guide = read_guide("AGENTS.md", text)
    assert (len(guide.rules), len(guide.withdrawn)) == (is_live, not is_live)


@pytest.mark.parametrize(
    ("opening", "is_live"),
    [
        ("Status: Accepted", True),
        ("Deprecated libraries slowed us down.", True),
        ("Status: Proposed", False),
        ("> **Superseded** by [ADR 8](0008-bus.md)", False),
        ("> [!WARNING]\n> This decision has been deprecated.", False),
        ("![Status](https://img.shields.io/badge/status-rejected-red)", False),
    ],
)
def test_a_record_gives_its_decision_while_it_is_in_force(opening, is_live):
    text = f"# 7. Queue\n\n{opening}\n\n## Context\n\nJobs pile up.\n\n## Decision\n\nWe queue in Postgres."
    found = [(rule.headings, rule.text, rule.line) for rule in rules(text, "docs/adr/0007-queue.md")]
    assert found == [(("Queue",), "We queue in Postgres.", text.count("\n") + 1)] * is_live


def test_the_template_of_the_records_decides_nothing():
    assert rules("# Title\n\n## Decision\n\nSay what was decided.", "adr/0000-adr-template.md") == []


def test_only_an_adopted_record_supersedes_another():
    statuses = ("Accepted", "Accepted\n\nSupersedes ADR-1", "Proposed\n\nSupersedes ADR-2")
    texts = {f"adr/{number}-way.md": f"# Way\n\n## Status\n\n{status}" for number, status in enumerate(statuses, 1)}
    assert superseded_among({name: read_guide(name, text).relations for name, text in texts.items()}) == {
        "adr/1-way.md"
    }


def test_each_step_of_a_long_procedure_is_a_piece_with_its_lead():
    steps = [f"{number}. **Stage {number}.** {FILLER}\n   - {FILLER}" for number in range(1, 5)]
    found = pieces("# Release\n\nBefore you tag:\n\n" + "\n".join(steps))
    assert [(piece.text, piece.line) for piece in found] == list(zip(steps, (5, 7, 9, 11), strict=True))
    assert {piece.headings for piece in found} == {("Release", "Before you tag")}


def test_the_items_of_a_long_prohibition_stay_forbidden():
    found = pieces("## Never\n\n- Touch these tables:\n" + f"  - {FILLER}\n" * 9)
    assert len(found) == 3 and all("Never" in piece.headings for piece in found)


def test_the_rows_of_a_long_table_have_its_header():
    rows = [f"| Case {number} | {FILLER} {FILLER} |" for number in range(4)]
    found = pieces("| When | Do |\n|---|---|\n" + "\n".join(rows))
    assert [piece.text for piece in found] == [f"| When | Do |\n|---|---|\n{row}" for row in rows]


def test_a_long_example_is_left_out_and_commands_are_not():
    assert [piece.text for piece in pieces(f"{RULE}\n\n{CODE}")] == [f"{RULE}\n\n…"]
    assert [piece.text for piece in pieces(f"# Compute every value strictly\n\n{CODE}")] == [
        "Compute every value strictly …"
    ]
    commands = [f"# Build the part with the number {number}\nmake part-{number}" for number in range(20)]
    found = [piece.text for piece in pieces("```sh\n" + "\n".join(commands) + "\n```")]
    assert all(len(text) < LONG and text.startswith("```sh\n#") and text.endswith("\n```") for text in found)
    assert all(any(command in text for text in found) for command in commands)


PROSE = ["# W", "- W", "  - W", "    - W", "1. W", "   W", "W:", "**W**", "W.", "> W", "| W | b |", "|---|---|", "", ""]
MARKUP = ["```", "```sh", "```md", "<Note>", "</Note>", "<example>", "</example>", "<!--", "-->", "!!! tip", ":::", "-"]


def page_of(lines):
    return "\n".join(line.replace("W", f"word{number}x {FILLER}") for number, line in enumerate(lines, 1))


@given(st.lists(st.sampled_from(PROSE), max_size=30))
def test_pieces_keep_the_words_and_the_order_of_their_rule(lines):
    for rule in rules(page_of(lines)):
        found = list(rule.pieces())
        assert [piece.line for piece in found] == sorted(piece.line for piece in found)
        said = repr([(piece.headings, piece.text) for piece in found])
        assert "…" in said or not found or all(word in said for word in re.findall(r"word\d+x", rule.text))


@given(st.lists(st.sampled_from(PROSE + MARKUP), max_size=30))
def test_any_page_is_cut_within_its_lines_and_loses_no_word_unreported(lines):
    guide = read_guide("AGENTS.md", text := page_of(lines))
    assert set(re.findall(r"word\d+x", text)) <= set(re.findall(r"word\d+x", repr(guide)))
    assert all(piece.text and 1 <= piece.line <= len(lines) for rule in guide.rules for piece in rule.pieces())
