import random
import re

import pytest

from kb.recall.standing import CEILING

OWN = "- Always store amounts of money as integer cents.\n"
OTHER = "- Never call the payment gateway from a test.\n"
ALWAYS = "---\nalwaysApply: true\n---\n"


def numbered(count, seed=1):
    pick = random.Random(seed)
    words = re.findall(r"\w+", "amber birch cedar delta ember fjord grove heron inlet jade kelp larch maple otter pine")
    return [
        f"Rule {number}: always keep {' '.join(pick.choices(words, k=pick.randint(8, 30)))}." for number in range(count)
    ]


def numbers_in(text):
    return [int(number) for number in re.findall(r"Rule (\d+):", text)]


@pytest.mark.parametrize(
    ("agent", "given"),
    [("claude", {"gateway", "ledger"}), ("codex", {"cents", "gateway"}), ("cursor", {"cents"}), (None, None)],
)
def test_an_agent_gets_the_standing_rules_that_only_others_load(guided, agent, given):
    guided.put(
        {"CLAUDE.md": OWN, ".cursor/rules/a.mdc": ALWAYS + OTHER, "AGENTS.md": "- Always append to the ledger.\n"}
    )
    words = {"cents", "gateway", "ledger"}
    assert {word for word in words if word in guided.told(agent=agent)} == (given or words)


def test_what_it_loads_is_not_repeated_by_a_link_a_copy_a_guide_or_a_memory(guided):
    (guided.root / "CLAUDE.md").symlink_to("AGENTS.md")
    guided.put(
        {"AGENTS.md": OWN, ".github/copilot-instructions.md": "* Always store amounts of money\n  as integer cents\n"}
    )
    guided.base.save("Always store amounts of money as integer cents.", type="invariant")
    for _ in range(2):
        assert guided.told(agent="claude") + guided.told("How do we store amounts of money?", agent="claude") == ""
        assert guided.told().count("integer cents") == 1
        guided.kb("import")


def test_a_memory_that_is_only_part_of_a_loaded_sentence_is_given(guided):
    guided.put({"CLAUDE.md": "- Never use floats for prices.\n"})
    guided.base.save("Use floats for prices.", type="invariant")
    assert "Use floats" in guided.told(agent="claude")


def test_a_folder_s_rules_come_with_its_files_to_an_agent_that_does_not_load_them(guided):
    guided.put({"billing/CLAUDE.md": OWN})
    assert guided.told(agent="codex") + guided.told(paths="web/app.ts", agent="codex") == ""
    assert guided.told("Store the amounts of money", paths="web/app.ts", agent="codex") == ""
    assert guided.told(paths="billing/tax.py", agent="claude") == ""
    assert "cents" in guided.told(paths="billing/tax.py", agent="codex", conversation="a")
    assert guided.told(paths="billing/vat.py", agent="codex", conversation="a") == ""


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_replaced", [False, True])
def test_project_wide_rules_arrive_whole_and_in_order_before_all_else(guided, seed, is_replaced):
    rules = numbered(120, seed)
    guided.put({"AGENTS.md": "".join(f"- {rule}\n" for rule in rules), "db/AGENTS.md": "- Never edit a migration.\n"})
    if is_replaced:
        guided.kb("import")
        guided.git("rm", "-q", "AGENTS.md", "db/AGENTS.md")
    guided.base.save("The office plant is a fern.")
    asked = {"agent": "claude", "conversation": "a"}
    answers = [guided.told(**asked), guided.told(paths="db/001.sql", **asked)]
    answers += [guided.told("thanks", **asked) for _ in range(4)]
    told = "\n".join(answers)
    assert numbers_in(told) == list(range(120))
    assert all(rule in told for rule in rules)
    assert told.index("Never edit a migration") > told.index("Rule 119")
    assert "fern" not in told
    assert all(len(answer.encode()) <= 8000 for answer in answers)
    assert answers[-1] == ""


def test_a_long_pinned_memory_is_given_in_full(guided):
    text = " ".join(numbered(12))
    guided.write("long.md", f"---\npinned: true\nsummary: What must be kept, in twelve parts\n---\n{text}\n")
    assert text in guided.told(conversation="a")


def test_past_the_ceiling_delivery_stops_and_lint_says_so(guided):
    guided.put({"AGENTS.md": "".join(f"- {rule}\n" for rule in numbered(600))})
    answers = [guided.told(conversation="a"), *(guided.told("ok", conversation="a") for _ in range(10))]
    assert CEILING * 0.9 < len("".join(answers)) / 4 < CEILING * 1.2
    assert answers[-1] == ""
    assert [problem.code for problem in guided.base.lint()] == ["too-much-always-on"]
