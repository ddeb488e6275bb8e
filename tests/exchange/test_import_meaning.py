"""An imported rule or record means what its source meant, and is stored alike by everyone."""

import json

import pytest
from conftest import Project
from test_import_privacy import brief, bring, put

from kb import KnowledgeBase
from kb.model.memory import stable_id
from kb.sources.cutting.splitting import split_rules
from kb.store.format.properties import with_yaml_header

FIRST, SECOND = "Empty the orders table by hand.", "Rewrite a published tag."
BOTH = f"- {FIRST}\n- {SECOND}\n"


@pytest.mark.parametrize(
    "text",
    [
        f"Tabu\n====\n\n{BOTH}",
        f"<h3>Tabu</h3>\n{BOTH}",
        f"**Tabu**\n\n{FIRST}\n\n{SECOND}",
        f"**Tabu**\n{FIRST}\n\n{SECOND}",
        f"Tabu:\n\n{FIRST}\n\n{SECOND}",
        f"*Tabu*\n\n{FIRST}\n\n{SECOND}",
        f"TABU\n\n{FIRST}\n\n{SECOND}",
        f"Tabu：\n\n- {FIRST}\n\n* {SECOND}",
        f"**Erlaubt**\n- Lies die Logs.\n**Tabu**\n{BOTH}",
        f"**Tabu**\n\n**Daten**\n- {FIRST}\n\n**Git**\n- {SECOND}",
        f"Tabu:\n\nDaten:\n- {FIRST}\n\nGit:\n- {SECOND}",
        f"Das hat uns Zeit gekostet. Alles Folgende ist tabu.\n\n{BOTH}",
        f"> Tabu!\n\n{BOTH}",
        f"- Tabu:\n{BOTH}",
        f"- Tabu\n  - {FIRST}\n  - {SECOND}",
        f"<tabu>\n{BOTH}</tabu>",
        f"<rules>\n  <tabu_list>\n    - {FIRST}\n\n    - {SECOND}\n  </tabu_list>\n</rules>",
        f'<rules kind="tabu">\n\n# Daten\n\n{BOTH}\n</rules>',
        f"<details>\n<summary><b>Tabu</b></summary>\n\n{BOTH}\n</details>",
        f"## Daten\n\n**Tabu**\n\n- {FIRST}\n\n```sh\nls\n```\n\n- {SECOND}",
    ],
)
def test_what_qualifies_a_rule_stays_with_it(text):
    rules = [" ".join([*rule.headings, rule.text]) for rule in split_rules(f"{text}\n\n# Rest\n\nSign commits.").rules]
    for item in (FIRST, SECOND):
        [rule] = (rule for rule in rules if item in rule)
        assert "tabu" in rule.lower() and "Erlaubt" not in rule
    assert [rule for rule in rules if "Lies" in rule or "Sign" in rule if "tabu" in rule.lower()] == []


@pytest.mark.parametrize(
    ("layout", "is_recalled"),
    [
        ("## Deprecated (do not follow)\n\n### Git\n\n{}", False),
        ("## Old rules\n\n{}", False),
        ("## Releases [obsolete]\n\n{}", False),
        ("## ~~Releases~~\n\n{}", False),
        ("## Veraltete Regeln\n\n{}", False),
        ("**No longer applies:**\n\n{}", False),
        ("- Deprecated\n  {}", False),
        ("<deprecated_rules>\n{}\n</deprecated_rules>", False),
        ("## Deprecated APIs\n\n{}", True),
        ("The following rules are deprecated.\n\n{}", False),
        ("Deprecated:\n\n{}", False),
        ("## Legacy / deprecated\n\n{}", False),
        ("A branch is draft, active, archived.\n\n{}", True),
        ("## Ignore\n\n{}", True),
        ("## Disabled\n\n{}", True),
    ],
)
def test_withdrawn_rules_are_not_recalled(project, layout, is_recalled):
    put(project.root, "CLAUDE.md", layout.format("- Always squash before merging."))
    assert bring(project).created
    assert ("squash" in brief(project)) == is_recalled


@pytest.mark.parametrize("together", [True, False])
def test_the_same_words_under_other_headings_stay_apart(project, base, together):
    base.save(FIRST, "pattern", title="On staging")
    for name, heading in (("a.mdc", "## Allowed"), ("b.mdc", "## Off limits"), ("c.mdc", "")):
        put(project.root, name, f"{heading}\n\n{FIRST}")
        if not together:
            bring(project, name)
    bring(project)
    assert sorted(memory.title or "" for memory in base.list()) == ["", "Allowed", "Off limits", "On staging"]


def test_rules_stored_without_their_tag_gain_it_and_are_not_doubled(project, base):
    put(project.root, "CLAUDE.md", f"<tabu>\n\n{BOTH}</tabu>\n")
    for number, text in enumerate((FIRST, f"{SECOND}\n</tabu>")):
        id = stable_id("rule", stable_id("file", "CLAUDE.md"), "", " ".join(text.split()))
        header = f"id: {id}\ncreated_at: 2026-01-01\nsource_file: CLAUDE.md"
        project.write(f"pattern/rule{number}-{id[:4]}.md", f"---\n{header}\n---\n{text}\n")
    project.commit()
    assert [(result.created, result.merged) for result in (bring(project), bring(project))] == [(0, 2), (0, 0)]
    assert {(memory.title, memory.content) for memory in base.list()} == {("tabu", FIRST), ("tabu", SECOND)}


@pytest.mark.parametrize(
    ("opening", "status"),
    [
        ("| Status | Date |\n|---|---|\n| Superseded by ADR-9 | 2024-03-01 |", "superseded"),
        ("# Queue\n\n| Field | Value |\n|---|---|\n| **Status** | Rejected |", "resolved"),
        ("# Queue\n\n| Status | Deprecated |\n|---|---|\n| Date | 2024-03-01 |", "resolved"),
        ("# Queue\n\n## Status: Superseded", "superseded"),
        ("# Queue\n\n**Date**: 2024-03-01 | **Status**: Withdrawn", "resolved"),
        ("# Queue\n\n**Status**\nRejected", "resolved"),
        ("# Queue\n\n## Status\n\n~~Accepted~~ Deprecated", "resolved"),
        ("# Queue\n\n## Status\n\n~~Accepted~~", "resolved"),
        ("# Queue\n\n## Status\n\n- [ ] Rejected\n- [x] Accepted\n- [ ] Deprecated", "active"),
        ("# Queue\n\n## Status\n\n- 2025-01-02: Deprecated\n- 2024-01-02: Accepted", "resolved"),
        ("# Queue\n\n## Status\n\n| Date | Status |\n|-|-|\n| 2024 | Accepted |\n| 2025 | Obsolete |", "resolved"),
        ("# Queue\n\n## Statut\n\nRejetée", "resolved"),
        ("# Queue\n\n状态：已废弃", "resolved"),
        ("# [Rejected] Queue", "resolved"),
        ("---\nstatus: [proposed, rejected]\n---\n# Queue", "resolved"),
        ("---\nstatus: accepted\nsuperseded_by: 9\n---\n# Queue", "superseded"),
        ("# Queue\n\n* Status: accepted\n* Superseded by: none", "active"),
        ('+++\nstatus = "draft"\n+++\n# Queue', "proposed"),
    ],
)
def test_a_records_status_is_read_wherever_it_stands(project, base, opening, status):
    put(project.root, "docs/adr/0001-queue.md", f"{opening}\n\n## Decision\n\nWe queue with SQS.\n")
    bring(project)
    assert [(memory.status, memory.summary) for memory in base.list()] == [(status, None)]


def test_only_an_adopted_record_supersedes_and_an_unknown_status_is_reported(project):
    statuses = ("Accepted", "Rejected\n\nSupersedes ADR-1", "Proposed\n\nSupersedes ADR-1", "Simmering")
    for number, status in enumerate(statuses, 1):
        put(project.root, f"adr/{number}-way.md", f"# Way {number}\n\n## Status\n\n{status}\n\n## Decision\n\nYes.")
    assert "4-way.md: the status 'Simmering' is unknown" in project.kb("import", KB_DAEMON="off").stderr
    found = {memory["title"]: memory["status"] for memory in project.json("list", KB_DAEMON="off")}
    assert found == {"Way 1": "active", "Way 2": "resolved", "Way 3": "proposed", "Way 4": "active"}


@pytest.mark.parametrize(
    ("name", "header", "paths"),
    [
        ("sub/.claude/rules/a.md", "", ["sub/**"]),
        ("sub/.claude/rules/deep/a.md", "paths: src/**, *.py, !/x.py", ["sub/src/**", "sub/**/*.py", "!sub/x.py"]),
        ("web/.cursor/rules/a.mdc", "alwaysApply: true\nglobs: *.ts", ["web/**"]),
        ("web/.cursor/rules/a.mdc", "globs: web/app/**", ["web/app/**"]),
        ("[id]/.cursor/rules/a.mdc", "globs: !*.md", [r"\[id\]/**", r"!\[id\]/**/*.md"]),
    ],
)
def test_a_subfolders_rules_hold_for_that_folder(project, base, name, header, paths):
    put(project.root, name, f"---\n{header}\n---\nValidate input.")
    bring(project)
    assert [(memory.paths, memory.pinned) for memory in base.list()] == [(paths, False)]


def test_chorums_checks_and_instructions(project, base, tmp_path):
    checks = {"keyword": "eval", "contains": "console.log(", "regex": r"var\s+\w", "semantic": "let"}
    rows = [{"content": f"No {kind}.", "metadata": {"checkType": kind, "checkValue": v}} for kind, v in checks.items()]
    export = {"metadata": {"exportVersion": "1.0.0"}, "project": {"customInstructions": "Answer in German."}}
    bring(project, put(tmp_path, "x.json", json.dumps(export | {"learning": {"invariants": rows}})))
    lines = ("EVAL(x)", "console.log(x)", "var  x", "let evaluate = consoleXlog(x)")
    assert [len(base.guard(line, "a.js")) for line in lines] == [1, 1, 1, 0]
    assert "Answer in German." in brief(project)


@pytest.mark.parametrize(
    "header",
    [
        '+++\ntitle = "Warm-up"\ntags = ["cache", "on call"]\ndate = 2021-04-05\n+++\n',
        '{\n  "title": "Warm-up",\n  "tags": ["cache", "on call"],\n  "date": "2021-04-05"\n}\n\n',
        "title:: Warm-up\r\ntags:: cache, [[on call]]\r\ndate:: 2021-04-05\r\n\r\n",
    ],
)
def test_other_front_matter(project, base, tmp_path, header):
    bring(project, put(tmp_path, "notes/_index.md", f"{header}Warm the cache."))
    [note] = base.list()
    assert (note.title, note.tags, note.content) == ("Warm-up", ["cache", "on call"], "Warm the cache.")
    assert (note.created_at.year, note.summary) == (2021, None)


@pytest.mark.parametrize("text", ['{"a": 1}\n', '{"a": 1}\n{"a": 2}\n', "+++\nno table\n+++\n", "std::vector it is"])
def test_text_that_only_resembles_front_matter(text):
    assert with_yaml_header(text, if_known=False) == text


def test_two_people_who_import_the_same_files_write_the_same_bytes(project, tmp_path):
    put(project.root, "CLAUDE.md", f"## Off limits\n\n{BOTH}")
    put(project.root, "adr/0001-queue.md", "# Queue\n\n## Decision\n\nSQS.")
    project.commit()
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    trees = set()
    for each, downloads in ((project, tmp_path / "a"), (Project(tmp_path / "clone"), tmp_path / "b")):
        bring(each)
        bring(each, put(downloads, "Plan.md", "Ship in May."))
        bring(each, put(downloads, "AGENTS.md", "Use pnpm."))
        trees.add(each.git("rev-parse", "HEAD^{tree}"))
    assert len(trees) == 1 and "_at:" not in project.git("log", "-p")
    assert "differs" in bring(project, put(tmp_path / "a", "Plan.md", "Ship in June.")).items[0].reason
    assert bring(project, put(tmp_path / "c", "Plan.md", "Hire a designer.")).created == 1


@pytest.mark.parametrize("name", ["CLAUDE.md", "CLAUDE.local.md"])
def test_what_was_forgotten_stays_away_unless_it_is_asked_for(project, name):
    put(project.root, name, BOTH)
    id = bring(project).items[0].id
    with KnowledgeBase(project.memories) as base:
        base.forget(id)
    assert "forgotten" in bring(project).items[0].reason
    assert bring(project, forgotten=True).created == 1
