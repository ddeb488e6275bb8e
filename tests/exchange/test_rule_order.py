"""Imported rules keep their author's order, and are known again however they were cut."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_import_privacy import bring, put

from kb.exchange.rule_order import renumbered
from kb.model.memory import stable_id

RULES = ["Sign every commit.", "Keep the tests quick.", "Write logs as JSON.", "Name each index."]


def write(project, rules, above=""):
    put(project.root, "CLAUDE.md", above + "".join(f"- {rule}\n" for rule in rules))
    result = bring(project)
    return result.created, result.merged


def in_order(base):
    return [memory.content for memory in sorted(base.list(), key=lambda memory: memory.metadata["line"])]


def test_only_a_rule_that_changes_its_place_is_numbered_again(project, base):
    write(project, RULES[:3])
    assert sorted(memory.metadata["line"] for memory in base.list()) == [1, 2, 3]
    assert write(project, RULES[:3], above="\n\n\n") == (0, 0)
    inserted = [RULES[0], RULES[3], *RULES[1:3]]
    assert (write(project, inserted), in_order(base)) == ((1, 0), inserted)
    moved = [*inserted[1:], inserted[0]]
    assert (write(project, moved), in_order(base)) == ((0, 1), moved)
    assert write(project, moved) == (0, 0)


@given(st.lists(st.none() | st.integers(1, 12), max_size=12), st.integers(1, 5))
def test_new_numbers_rise_and_then_stay(stored, spacing):
    lines = [spacing * place for place in range(1, len(stored) + 1)]
    numbers = renumbered(lines, stored)
    assert numbers == sorted(numbers) == renumbered(lines, numbers) and all(number > 0 for number in numbers)


@pytest.mark.parametrize(
    ("text", "cut_by_0_1_0"),
    [
        ("- Sign every commit. <!-- agreed -->", ["Sign every commit. <!-- agreed -->"]),
        ("!!! note\n    Sign every commit.", ["!!! note\n    Sign every commit."]),
        ("<Tip>Sign every commit.</Tip>", ["<Tip>Sign every commit.</Tip>"]),
        (
            "Sign every commit.\n\nUser: Skip it.\nAssistant: No.",
            ["Sign every commit.", "User: Skip it.\nAssistant: No."],
        ),
    ],
)
def test_a_rule_that_0_1_0_cut_otherwise_is_not_doubled(project, text, cut_by_0_1_0):
    put(project.root, "CLAUDE.md", text)
    for number, content in enumerate(cut_by_0_1_0):
        id = stable_id("rule", stable_id("file", "CLAUDE.md"), "", " ".join(content.split()))
        header = f"id: {id}\ncreated_at: 2026-01-01\nsource_file: CLAUDE.md"
        project.write(f"pattern/rule{number}-{id[:4]}.md", f"---\n{header}\n---\n{content}\n")
    project.commit()
    assert [(result.created, result.merged) for result in (bring(project), bring(project))] == [(0, 1), (0, 0)]


def test_the_rules_of_cline_windsurf_and_kiro_are_found(project, base):
    put(project.root, "web/.clinerules", RULES[0])
    put(project.root, ".windsurf/rules/tests.md", f"---\ntrigger: always_on\n---\n{RULES[1]}")
    put(project.root, ".kiro/steering/logs.md", f"---\ninclusion: fileMatch\nfileMatchPattern: '*.go'\n---\n{RULES[2]}")
    put(project.root, "docs/gemini.md", "Gemini is one of our providers.")
    bring(project)
    assert {memory.content: (memory.source_tool, memory.paths, memory.pinned) for memory in base.list()} == {
        RULES[0]: ("cline", ["web/**"], False),
        RULES[1]: ("windsurf", [], True),
        RULES[2]: ("kiro", ["*.go"], False),
    }


@pytest.mark.parametrize("flag", ["deprecated: true", "superseded_by: the-bus", "state: obsolete"])
def test_a_header_may_retire_a_memory_in_other_words_until_a_status_overrules_it(project, base, flag):
    project.write("queue.md", f"---\nid: queue\n{flag}\n---\nJobs go through the queue.\n")
    assert "queue" not in project.kb("context", "jobs queue", KB_DAEMON="off").stdout
    base.resolve("queue", reopen=True)
    assert "queue" in project.kb("context", "jobs queue", KB_DAEMON="off").stdout
