"""A rule that cannot be read fails guard, and goes on being enforced."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import KnowledgeBase

RULE = (
    "---\nid: quiet\ntype: invariant\nusage_count: 1\nseverity: error\npaths: ['src/**']\nforbid: 'print\\('\n---\n"
    "The server logs.\n"
)
FLATTENED = "_" * 70 + "\n\n## id: quiet type: invariant severity: error forbid: 'print('\n\nThe server logs.\n"
DAMAGED = {
    "no closing line": RULE.replace("'\n---\n", "'\n"),
    "closed by a later rule": RULE.replace("'\n---\n", "'\n") + "\n---\nMore.\n",
    "no opening line": RULE.removeprefix("---\n"),
    "text before the header": "oops\n" + RULE,
    "cut short": RULE[:30],
    "flattened": FLATTENED,
    "invalid pattern": RULE.replace("\\(", "("),
    "pattern without its colon": RULE.replace("forbid:", "forbid"),
    "pattern indented": RULE.replace("forbid:", "  forbid:"),
    "pattern given twice": RULE.replace("'\n---", "'\nforbid: other\n---"),
    "unknown severity": RULE.replace("error", "eror"),
    "misspelt severity": RULE.replace("severity", "severty"),
    **{f"{key} for forbid": RULE.replace("forbid", key) for key in ("forbids", "frobid", "Forbidden", "forbid_regex")},
    "emptied": "",
    "only blank lines and rules": "\n---\n---\n\n",
    "severity indented": RULE.replace("severity", "  severity"),
    "paths without a comma": RULE.replace("['src/**']", "['lib/**' 'src/**']"),
    "paths as a mapping": RULE.replace("['src/**']", "{src: all}"),
    "too large": RULE + "x" * 6_000_000,
    "header too large": RULE.replace("type:", f"note: {'x' * 70_000}\ntype:"),
    "UTF-16 without a mark": RULE.encode("utf-16-le"),
    "Latin-1": RULE.replace("print", "prïnt").encode("latin-1"),
    "only markers": "<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n",
    "longer markers": RULE.replace("severity: error", "<<<<<<<<<<<< a\nseverity: error\n============\n>>>>>>>>>>>> b"),
}


@pytest.fixture
def ruled(project):
    project.write("quiet.md", RULE)
    project.commit()
    return project


def verdicts(project, text="print(1)", path="src/a.py"):
    """The same from a first look at the folder as from the loaded store."""
    with KnowledgeBase(project.memories) as base:
        first, second = base.guard(text, path), base.guard(text, path)
    assert first == second
    return [(finding.path, finding.level) for finding in first]


def refuses(project, text="print(1)", **environment):
    event = {"cwd": str(project.root), "tool_input": {"file_path": "src/a.py", "content": text}}
    return '"deny"' in project.kb("hook", "tool", input=json.dumps(event), **{"KB_DAEMON": "off"} | environment).stdout


FAULT, BROKEN = ("memories/quiet.md", "error"), ("src/a.py", "error")


@pytest.mark.parametrize("kind", DAMAGED)
def test_a_damaged_rule_is_enforced_as_last_committed(ruled, kind):
    ruled.write("quiet.md", DAMAGED[kind])
    for _ in ("in the work tree", "committed"):
        assert verdicts(ruled) == [FAULT, BROKEN]
        assert verdicts(ruled, path="docs/a.py") == [FAULT]
        ruled.git("commit", "-qam", "Damage", "--allow-empty")
    ruled.write("new.md", "---\nsupersedes: quiet\n---\nPrinting is fine.\n")
    assert verdicts(ruled) == []


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("command", ["merge side", "rebase side", "cherry-pick side", "stash pop"])
def test_a_conflict_lifts_no_rule(ruled, command, style):
    ruled.git("switch", "-qc", "side")
    ruled.write("quiet.md", RULE.replace("count: 1", "count: 2"))
    ruled.git("stash") if command == "stash pop" else ruled.commit()
    ruled.git("switch", "-q", "main")
    ruled.write("quiet.md", RULE.replace("count: 1", "count: 3"))
    ruled.commit()
    ruled.git("-c", f"merge.conflictStyle={style}", *command.split(), check=False)
    said = ruled.kb("guard", "--staged", status=1).stdout
    assert said.startswith("memories/quiet.md:4: error unreadable-rule") and "merge conflict" in said
    assert refuses(ruled) and not refuses(ruled, "log(1)")


def test_a_rule_that_only_the_other_side_has(project):
    project.git("switch", "-qc", "side")
    project.write("quiet.md", RULE)
    project.commit()
    project.git("switch", "-q", "main")
    project.write("quiet.md", "---\nid: quiet\n---\nThe server is quiet.\n")
    project.commit()
    project.git("merge", "side", check=False)
    assert verdicts(project) == [FAULT, BROKEN]
    project.commit("With the markers")
    assert verdicts(project) == [FAULT, BROKEN]


@pytest.mark.parametrize("kind", ["no closing line", "too large", "UTF-16 without a mark"])
def test_a_rule_that_was_never_committed_is_enforced_as_far_as_it_can_be_read(project, kind):
    project.write("quiet.md", DAMAGED[kind])
    assert verdicts(project) == [FAULT, BROKEN]


def test_empty_notes_and_keys_of_the_users_own_are_no_damage(ruled):
    ruled.write("empty.md", "")
    ruled.write("place.md", "---\nforbidden: to children\n---\nThe cellar.\n")
    ruled.write("quiet.md", RULE.replace("forbid:", "forbidden_since: 2020\nforbid:"))
    for _ in ("in the work tree", "committed"):
        assert verdicts(ruled) == [BROKEN]
        ruled.git("add", "-A")
        ruled.git("commit", "-qm", "Add notes", "--allow-empty")


def test_a_misspelt_key_fails_guard_before_the_first_commit_too(project):
    project.write("quiet.md", DAMAGED["frobid for forbid"])
    assert verdicts(project) == [FAULT]


def test_a_rule_that_was_flattened_before_its_first_commit_fails_guard(project):
    project.write("quiet.md", FLATTENED)
    project.commit()
    assert verdicts(project) == [FAULT]


@pytest.mark.parametrize("settings", ["format = ", "<<<<<<< a\ncommit = true\n=======\n>>>>>>> b\n", "commit = 3"])
def test_broken_settings_fail_guard_and_lift_no_rule(ruled, settings):
    ruled.write("kb.toml", settings)
    assert verdicts(ruled) == [("memories/kb.toml", "error"), BROKEN]
    assert "kb.toml" in ruled.kb("guard", status=1).stdout
    assert refuses(ruled) and not refuses(ruled, "log(1)")


def test_the_daemon_follows_damage_and_repair(ruled):
    ruled.kb("index")
    for name, text, sound in (("quiet.md", FLATTENED, RULE), ("kb.toml", "format =", "format = 1")):
        ruled.write(name, text)
        assert refuses(ruled, KB_DAEMON="on") and name in ruled.kb("guard", status=1).stdout
        ruled.write(name, sound)
        ruled.kb("guard")


@pytest.mark.parametrize(
    "text",
    [
        DAMAGED["only markers"],
        "---\ntitle: Redis: we forbid KEYS\nUse SCAN.\n",
        "Forbid: smoking in the server room.\n",
        f"How to write a rule:\n\n```\n{RULE}```\n",
        "---\ntype: fact\n---\nA rule has these keys:\n\n    severity: error\n    forbid: 'x'\n",
        "---\nmetadata:\n  forbid: smoking\n---\nThe house rules.\n",
        b"\0\1\2",
        "x" * 6_000_000,
    ],
    ids=range(8),
)
def test_a_file_that_never_was_a_rule_fails_nothing(ruled, text):
    ruled.write("other.md", text)
    assert verdicts(ruled) == [BROKEN]


@pytest.mark.parametrize(
    "text",
    [
        RULE.replace("forbid: 'print\\('\n", ""),
        RULE.replace("forbid:", "# forbid:"),
        RULE.replace("'print\\('", ""),
        RULE.replace("type:", "status: resolved\ntype:").replace("\\(", "("),
        "We used to forbid printing.\n",
        None,
    ],
    ids=range(6),
)
def test_a_rule_can_still_be_lifted_on_purpose(ruled, text):
    ruled.write("quiet.md", text) if text else (ruled.memories / "quiet.md").unlink()
    assert verdicts(ruled) == []


@pytest.mark.parametrize(
    "text",
    [
        RULE.replace("\n", "\r\n"),
        RULE.encode("utf-16"),
        RULE.encode("utf-8-sig"),
        RULE.replace("forbid", "Forbid").replace("severity: error", "SEVERITY: Error"),
        RULE.replace("type:", "summary: Logs: always\ncreated: soon\ntype:"),
        RULE.replace("['src/**']", "**/*.py, lib/**"),
    ],
    ids=range(6),
)
def test_a_rule_that_can_be_read_needs_no_git(ruled, text, monkeypatch):
    ruled.write("quiet.md", text)
    monkeypatch.delattr(subprocess, "run")
    assert verdicts(ruled) == [BROKEN]


@pytest.mark.parametrize(("pattern", "code"), [("#pragma once", "#pragma once"), ("debugger| # noqa", "x # noqa")])
def test_a_bare_hash_does_not_cut_a_pattern_in_silence(ruled, pattern, code):
    ruled.write("quiet.md", RULE.replace("'print\\('", pattern))
    assert verdicts(ruled, code) in ([BROKEN], [FAULT])


def test_two_rules_that_share_an_id_are_both_enforced_and_quoted(ruled):
    ruled.write("copy.md", RULE.replace("print", "exit").replace("logs", "never exits"))
    event = {"cwd": str(ruled.root), "tool_input": {"file_path": "src/a.py", "content": "exit(print(1))"}}
    said = ruled.kb("hook", "tool", input=json.dumps(event), KB_DAEMON="off").stdout
    assert "server logs" in said and "never exits" in said


def test_a_first_check_reads_no_other_memory(ruled):
    ruled.write("queue.md", "The queue holds 20 jobs.\n")
    with KnowledgeBase(ruled.memories) as base:
        assert base.guard_edits([{"path": "src/a.py", "after": "print(1)"}])
        assert base.workspace.entries() == []


@given(st.integers(0, RULE.count("\n")), st.integers(0, 3), st.sampled_from(["", "||||||| base\nold\n"]))
def test_markers_anywhere_lift_nothing(ruled, start, length, common):
    lines = RULE.splitlines(keepends=True)
    before, theirs, after = ("".join(part) for part in (lines[:start], lines[start:][:length], lines[start + length :]))
    ruled.write("quiet.md", f"{before}<<<<<<< ours\n{common}=======\n{theirs}>>>>>>> theirs\n{after}")
    assert verdicts(ruled) == [FAULT, BROKEN]
