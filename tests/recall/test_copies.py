import pytest

from kb.agents import framing
from kb.recall.copies import copies_in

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


def as_0_1_0(guided, name, text, file="CLAUDE.md", tool="claude-code", more=""):
    times = "created_at: 2026-03-01T09:00:00Z\nupdated_at: 2026-03-01T09:00:00Z\n"
    header = f"id: {name}\ntype: invariant\n{times}source_file: {file}\nsource_tool: {tool}\n{more}"
    guided.write(f"invariant/{name}.md", f"---\n{header}---\n{text.removeprefix('- ')}")


def outdated(guided):
    return [problem.message for problem in guided.base.lint() if problem.code == "outdated-copy"]


@pytest.mark.parametrize("again", [False, True])
def test_the_copies_of_0_1_0_follow_their_files(guided, again):
    tabs, schema = "- Always indent with tabs.\n", "- Always check a request against its schema.\n"
    as_0_1_0(guided, "c", RETRY)
    as_0_1_0(guided, "b", LOGS)
    as_0_1_0(guided, "a", tabs)
    as_0_1_0(guided, "d", schema, "api/AGENTS.md", "agents-md", 'paths: ["api/**"]\n')
    guided.put({"CLAUDE.md": RETRY + LOGS + tabs, "api/AGENTS.md": schema})
    told = guided.told(agent="codex")
    assert told.index("3 times") < told.index("card numbers") < told.index("tabs")
    assert ("schema" in told, guided.told(agent="claude"), outdated(guided)) == (False, "", [])
    guided.put({"CLAUDE.md": RETRY.replace("3", "5") + tabs})
    if again:
        guided.kb("import")
    told = guided.told(agent="codex")
    assert (told.count("5 times"), told.count("3 times"), told.count("tabs")) == (1, 0, 1)
    assert "logs.\n  Needs a check: CLAUDE.md no longer says this" in told
    assert len(outdated(guided)) == 2


def test_a_copy_that_0_1_0_cut_at_other_places_is_given_once_and_not_marked(guided):
    as_0_1_0(guided, "both", RETRY + "\n" + LOGS)
    guided.put({"CLAUDE.md": RETRY + LOGS})
    told = guided.told(agent="codex")
    assert (told.count("3 times"), told.count("card numbers"), outdated(guided)) == (1, 1, [])


def test_a_dropped_rule_is_not_overruled_by_one_that_stood_beside_it(guided):
    emails = LOGS.replace("card numbers", "phone numbers")
    guided.put({"CLAUDE.md": LOGS + emails})
    guided.kb("import")
    guided.put({"CLAUDE.md": emails})
    assert "card numbers to the logs.\n  Needs a check" in guided.told()


RECORD = "# 1. Queue\n## Status\nAccepted\n## Context\nJobs pile up.\n{}\nWe will use Redis.\n## Consequences\nOps.\n"


@pytest.mark.parametrize("heading", ["## Decision", "## Decision\n", "\nDecision\n--------"])
def test_a_record_is_marked_only_once_its_decision_changes(guided, heading):
    record = RECORD.format(heading)
    guided.put({"docs/adr/0001-queue.md": record})
    guided.kb("import")
    assert outdated(guided) == []
    guided.put({"docs/adr/0001-queue.md": record.replace("pile up", "get lost")})
    assert outdated(guided) == []
    guided.put({"docs/adr/0001-queue.md": record.replace("Redis", "Postgres")})
    assert len(outdated(guided)) == 1


def test_a_record_that_was_never_in_force_is_not_marked(guided):
    guided.put({"docs/adr/0001-queue.md": RECORD.format("## Decision").replace("Accepted", "Rejected")})
    guided.kb("import")
    assert [memory.caution for memory in guided.base.list()] == [None]


@pytest.mark.parametrize(("file", "tool"), [("docs/adr/0001-queue.md", "cli"), ("CLAUDE.md", "claude-code")])
def test_a_memory_saved_about_a_file_is_no_copy_of_it(guided, file, tool):
    guided.put({"docs/adr/0001-queue.md": RECORD.format("## Decision"), "CLAUDE.md": RETRY})
    guided.base.save("Chose Postgres, since we run it anyway.", type="decision", source_file=file, source_tool=tool)
    guided.write("by-hand.md", f"---\nsource_file: {file}\n---\nThe queue is drained each night.\n")
    assert outdated(guided) == []
    assert "Chose Postgres" in guided.told() and "Needs a check" not in guided.told()


@pytest.mark.parametrize("stub", [None, "@AGENTS.md\n"])
def test_copies_follow_their_rules_to_another_file(imported, stub):
    imported.git("mv", "CLAUDE.md", "AGENTS.md")
    imported.put({"CLAUDE.md": stub} if stub else {})
    told = imported.told()
    assert (told.count("3 times"), told.count("card numbers"), "CLAUDE.md" in told) == (1, 1, False)
    assert outdated(imported) == []
    imported.put({"AGENTS.md": RETRY.replace("3", "5") + LOGS})
    assert (imported.told().count("5 times"), imported.told().count("3 times")) == (1, 0)
    assert imported.told(agent="codex") + imported.told(TASK, agent="codex") == ""
    assert "Overruled by AGENTS.md" in outdated(imported)[0]


def test_a_file_that_shares_one_rule_does_not_judge_the_others(imported):
    imported.git("rm", "-q", "CLAUDE.md")
    imported.put({"AGENTS.md": RETRY})
    told = imported.told()
    assert (told.count("3 times"), told.count("card numbers"), outdated(imported)) == (1, 1, [])


def test_an_outdated_copy_is_marked_wherever_it_is_read(imported):
    imported.put({"CLAUDE.md": RETRY.replace("3", "5")})
    cautions = {memory.content: memory for memory in imported.base.list()}
    overruled, dropped = (cautions[rule[2:-1]] for rule in (RETRY, LOGS))
    assert overruled.caution == "Overruled by CLAUDE.md, which says: Always retry a failed webhook 5 times."
    assert imported.kb("list").stdout.count("[outdated]") == 2
    assert overruled.caution in imported.kb("show", overruled.id).stdout
    assert overruled.caution in imported.kb("search", "webhook", "--scope", "repo").stdout
    assert overruled.caution in framing.memory(imported.base.get(overruled.id).to_json(), 0)
    assert dropped.caution in framing.hits([hit.to_json() for hit in imported.base.search("card numbers")])
    imported.base.evolve(dropped, "Never write card numbers anywhere.", reason="correction")
    assert "caution" not in imported.base.source(dropped.id)["text"] + imported.kb("export", "jsonl").stdout


def test_a_rule_under_a_changed_heading_is_given_under_that(guided):
    page = "## {}\n\n- Always drop the tables before a test.\n"
    guided.put({"CLAUDE.md": page.format("Database")})
    guided.kb("import")
    guided.put({"CLAUDE.md": page.format("Database (local only)")})
    assert "local only" in guided.told() and guided.told().count("drop the tables") == 1
    assert len(outdated(guided)) == 1
    guided.write("kb.toml", "format = 1\n")
    assert "CLAUDE.md now has this under “Database (local only)”" in guided.told()


def test_a_save_does_not_compare_the_copies_again(imported):
    imported.base.list()
    settled = copies_in(imported.base.workspace)
    imported.base.save("The office plant is a fern.")
    assert copies_in(imported.base.workspace) is settled


def test_a_copy_that_a_person_has_edited_is_marked_but_not_hidden(imported):
    (copy,) = (memory for memory in imported.base.list() if "3 times" in memory.content)
    file = imported.base.source(copy.id)
    imported.base.edit(copy.id, file["text"].replace("3 times", "4 times"), version=file["version"])
    assert "4 times.\n  Overruled by CLAUDE.md" in imported.told(TASK)
