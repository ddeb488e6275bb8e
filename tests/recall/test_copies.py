import pytest

TASK = "How many times do we retry a failed webhook?"
RETRY, LOGS = "- Always retry a failed webhook 3 times.\n", "- Never write card numbers to the logs.\n"


@pytest.fixture
def imported(guided):
    guided.put({"CLAUDE.md": RETRY + LOGS})
    guided.kb("import")
    return guided


def test_a_copy_and_its_source_are_one(imported):
    assert imported.told().count("3 times") == imported.told(TASK).count("3 times") == 1
    assert [hit.memory.namespace_id for hit in imported.base.search("webhook")] == ["repo", "repo"]
    assert imported.base.lint() == []


@pytest.mark.parametrize("now", ["Always retry a failed webhook 5 times.", "Never retry a failed webhook."])
def test_a_source_that_says_otherwise_wins(imported, now):
    imported.put({"CLAUDE.md": f"- {now}\n{LOGS}"})
    for told in (imported.told(), imported.told(TASK)):
        assert now in told
        assert "3 times" not in told
    assert imported.told(agent="claude") + imported.told(TASK, agent="claude") == ""
    assert [problem.code for problem in imported.base.lint()] == ["outdated-copy"]


def test_with_sources_off_the_copy_carries_the_source_s_word(imported):
    imported.write("kb.toml", "format = 1\n")
    assert imported.told(agent="claude") == ""
    imported.put({"CLAUDE.md": RETRY.replace("3", "5") + LOGS})
    assert "Overruled by CLAUDE.md, which says: Always retry a failed webhook 5 times." in imported.told(TASK)


@pytest.mark.parametrize("rest", ["", f"\n## No longer applies\n\n{RETRY}"])
def test_a_rule_that_its_file_has_dropped_is_marked(imported, rest):
    imported.put({"CLAUDE.md": LOGS + rest})
    assert "3 times.\n  Needs a check: CLAUDE.md no longer says this" in imported.told(TASK)
    assert imported.told().count("Needs a check") == 1


def test_a_rule_that_moved_or_was_wrapped_anew_is_not_marked(imported):
    imported.put({"CLAUDE.md": LOGS.replace("- ", "* ").replace(" to ", "\n  to "), "AGENTS.md": RETRY})
    told = imported.told()
    assert "Needs a check" not in told
    assert told.count("3 times") == told.count("card numbers") == 1


def test_copies_carry_on_when_their_file_is_gone(imported):
    imported.git("rm", "-q", "CLAUDE.md")
    told = imported.told(agent="claude")
    assert told.index("3 times") < told.index("card numbers")
    assert "Needs a check" not in told


def test_what_the_file_included_carries_on_too(guided):
    guided.put({"CLAUDE.md": f"{RETRY}\n@docs/logs.md\n", "docs/logs.md": "The logs are kept for a month.\n"})
    guided.kb("import")
    assert guided.told(agent="claude") == ""
    guided.git("rm", "-q", "CLAUDE.md")
    guided.write("filler.md", "The office plant is a fern.\n")
    assert "## docs/logs.md\n" in guided.told(agent="claude")


def test_a_personal_file_that_the_agent_loads_is_not_repeated(guided):
    guided.put({"CLAUDE.local.md": "- Always use my sandbox.\n"}, track=False)
    guided.kb("import")
    assert ("sandbox" in guided.told(agent="claude"), "sandbox" in guided.told(agent="codex")) == (False, True)
    (guided.root / "CLAUDE.local.md").unlink()
    assert "sandbox" in guided.told(agent="claude")


def test_an_imported_rule_for_certain_tasks_comes_when_its_description_fits(guided):
    header = "---\ndescription: Use when adding support for a new currency\n---\n"
    guided.put({".cursor/rules/money.mdc": header + "- Always ask finance about the rounding mode.\n"})
    guided.kb("import")
    assert guided.told() == ""
    (given,) = guided.base.context("Support the Swiss franc as a currency").memories
    assert (given.namespace_id, given.source_file) == ("repo", ".cursor/rules/money.mdc")
