import json

import pytest


def skill(name, description, *rules):
    text = f"---\nname: {name}\ndescription: {description}\n---\n" + "".join(f"- {rule}\n" for rule in rules)
    return {f".claude/skills/{name}/SKILL.md": text}


CONTRIBUTING = """# Contributing

## Pull requests

- Always give the title in the imperative.
- Never mix a refactoring with a fix.

## Documentation

- Always address the reader as "you".

## Pitfalls

- Never call `load_tariffs()` inside a loop; it reads the disk each time.
- Always stop the worker before you run `make reseed`.
"""


@pytest.fixture
def shop(guided):
    guided.put(
        {"CONTRIBUTING.md": CONTRIBUTING, "CLAUDE.md": "- Always store money as cents.\n"}
        | skill(
            "testing", "Use when writing tests.", "Always freeze the clock.", "Never share a fixture between files."
        )
        | skill("currency", "Use when adding support for a new currency.", "Always ask finance for the rounding mode.")
        | skill("audit-pr", "Audit a stranger's licence headers.", "Never modify the branch.", "Always push back.")
        | skill("pushing", "Use when you commit, push or open a pull request.", "Always wait for the checks.")
    )
    guided.base.index()
    return guided


@pytest.mark.parametrize(
    ("about", "expected"),
    [
        ({"task": "We need to support the Swiss franc as a currency"}, ["rounding mode"]),
        ({"paths": "tests/test_cart.py"}, ["freeze the clock", "share a fixture"]),
        ({"paths": "src/cart.spec.ts", "written": "it('adds', () => {})"}, ["freeze the clock", "share a fixture"]),
        ({"paths": "docs/cart.md", "written": "The cart holds items."}, ["address the reader"]),
        ({"paths": "src/cart.py", "written": "rates = load_tariffs()"}, ["inside a loop"]),
        ({"command": "cd api && make reseed"}, ["stop the worker"]),
        ({"command": "git push origin HEAD"}, ["imperative", "mix a refactoring", "wait for the checks"]),
        ({"task": "commit it and open a PR"}, ["imperative", "mix a refactoring", "wait for the checks"]),
        ({"task": "What is the capital of Australia?"}, []),
        ({"task": "The cart total is off by one when a voucher expires"}, []),
        ({"paths": "src/cart.py"}, []),
        ({"command": "git status && ls"}, []),
        ({}, []),
    ],
)
def test_the_work_in_hand_gets_its_rules_and_no_others(shop, about, expected):
    given = shop.base.context(**about, agent="claude").memories
    assert len(given) == len(expected), [memory.content for memory in given]
    assert all(any(words in memory.content for memory in given) for words in expected)


def test_a_long_guide_gives_its_best_rules_and_one_pointer(guided):
    rules = [f"Always name test number {number} after the behaviour that it checks." for number in range(200)]
    guided.put(skill("testing", "Use when writing tests.", *rules, "Always mock `send_invoice` in a test."))
    first = guided.base.context(paths="tests/test_a.py", written="send_invoice(order)", conversation="a")
    assert "send_invoice" in first.text
    assert first.tokens < 1000
    assert first.text.count("The rest is in .claude/skills/testing/SKILL.md.") == 1
    assert "The rest is in" not in guided.told(paths="tests/test_b.py", written="assert total", conversation="a")


def test_the_hooks_give_them_with_and_without_a_daemon(shop):
    event = {"cwd": str(shop.root), "hook_event_name": "PreToolUse", "tool_name": "Read"}
    event["tool_input"] = {"file_path": str(shop.root / "tests/test_cart.py")}
    shop.kb("index", KB_DAEMON="")
    for daemon in ("off", ""):
        sent = json.dumps(event | {"session_id": f"with {daemon}"})
        first, second = (shop.kb("hook", "tool", input=sent, KB_DAEMON=daemon).stdout for _ in range(2))
        assert ("freeze the clock" in first, "freeze the clock" in second) == (True, False)


def test_why_explains_any_memory(shop):
    shop.write("muted.md", "---\nid: muted\n---\nCarts expire after a day.\n")
    shop.write("sql.md", "---\nid: sql\npaths: ['db/**']\n---\nMigrations are never edited.\n")
    shop.write("old.md", "---\nid: old\nstatus: resolved\n---\nCarts expire after an hour.\n")
    shop.write("far.md", "---\nid: far\n---\nThe office plant is a fern.\n")
    shop.write("near.md", "---\nid: near\n---\nAn expired cart is emptied at night.\n")
    shop.kb("mute", "muted")
    loaded = shop.base.search("money as cents", scope="source")[0].memory.id

    def why(id, *more):
        return shop.kb("context", "When does a cart expire?", "--why", id, "--agent", "claude", *more).stdout

    assert "Given: it matches the task." in why("near")
    assert "Not given: you have muted it" in why("muted")
    assert "Not given: it is resolved" in why("old")
    assert "Not given: it is for" in why("sql", "--path", "web/app.ts")
    assert "Not given: " in why("far")
    assert "Claude Code has it already, from CLAUDE.md" in why(loaded)
    assert shop.base.get("near").usage_count == 0
    shop.kb("context", "When does a cart expire?", "--session", "a")
    assert "the conversation has it already" in why("near", "--session", "a")


def test_a_skill_s_own_documents_come_with_it_and_not_without(guided):
    steps = {".claude/skills/currency/steps.md": "## Tests\n\n- Always ask finance for the rounding mode.\n"}
    guided.put(skill("currency", "Use when adding support for a new currency.", "Follow [these](steps.md).") | steps)
    assert "rounding mode" in guided.told("We need to support the Swiss franc as a currency")
    assert guided.told(paths="tests/test_login.py", written="assert session.is_open") == ""


def test_an_unrelated_prompt_gets_nothing_while_the_index_is_still_being_refined(guided):
    filler = "".join(f"- Always label crate {number} with its weight and its port of call.\n" for number in range(1500))
    rules = ["Always say what it is, and why.", "Never ask what the question is."]
    guided.put({"CONTRIBUTING.md": filler} | skill("answers", "What to do, and what is the answer to it?", *rules))
    assert guided.told("What is the capital of Australia?") == ""
    assert guided.base.workspace.engine().index.waiting
