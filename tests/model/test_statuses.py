"""What people write after `status:`."""

import pytest

from kb.model.status import read_status
from kb.web import browsing


@pytest.mark.parametrize(
    ("typed", "status"),
    [
        ("Deprecated", "deprecated"),
        ("OBSOLETE", "deprecated"),
        ("no-longer-valid", "deprecated"),
        ("~~Accepted~~ Deprecated", "deprecated"),
        ("accepted 2025-03-01, deprecated in May", "deprecated"),
        ("❌ Rejected", "rejected"),
        ("not accepted", "rejected"),
        ("Abgelehnt", "rejected"),
        ("已废弃", "deprecated"),
        ("superseded_by: 7", "superseded"),
        ("Accepted, replaced the old queue", "active"),
        ("Accepted (proposed 2024-01-05)", "active"),
        ("rejected -> accepted", "active"),
        ("partially superseded", "active"),
        ("draft", "proposed"),
        ("drafty", None),
    ],
)
def test_reading(typed, status):
    assert read_status(typed) == status


@pytest.mark.parametrize("status", ["deprecated", "Rejected", "obsolete", '"[[Archived]]"', "[veraltet]"])
def test_a_retired_rule_is_neither_recalled_nor_enforced(project, base, status):
    project.write("a.md", f"---\ntype: invariant\nstatus: {status}\nforbid: Grunt\n---\nNever bundle with Grunt.")
    assert base.context().text == "" and base.search("Grunt") == [] and base.guard("Grunt", "a.js") == []
    assert len(base.list(status="resolved")) == len(browsing.browse(base.workspace, status="resolved")) == 1
    base.resolve("a.md", reopen=True)
    assert "Grunt" in base.context().text


def test_an_unknown_status_is_reported_and_stays_in_force(project, base):
    project.write("a.md", "---\ntags: [x]\nstatus: depricated\n---\nWe bundle with Grunt.")
    project.write("b.md", "---\nstatus: accepted\n---\nImages are served as WebP.")
    assert [(p.path, p.line, p.code) for p in base.lint()] == [("a.md", 3, "unknown-status")]
    assert len(base.context().memories) == 2


@pytest.mark.parametrize(("status", "stays"), [("rejected", True), ("proposed", True), ("deprecated", False)])
def test_only_what_was_adopted_supersedes(project, base, status, stays):
    project.write("a.md", "---\nid: cron\n---\nJobs are scheduled by cron.")
    project.write("b.md", f"---\nstatus: {status}\nsupersedes: [cron]\n---\nAirflow runs the jobs.")
    brief = base.context().text
    assert ("cron" in brief) == stays
    assert ("(proposed) Airflow" in brief) == ("Airflow" in brief) == (status == "proposed")
