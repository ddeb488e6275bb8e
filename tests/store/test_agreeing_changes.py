"""A new date is no reason for two branches to conflict, and is not lost for that."""

from datetime import UTC, datetime, timedelta

import pytest
from conftest import Project, hook
from test_branches import assert_merges

from kb import KnowledgeBase

TEXT = "The queue holds 20 jobs"
DATINGS = {
    "restate": lambda base: base.save(TEXT),
    "confirm": lambda base: base.evolve("queue", reason="observation"),
    "reword": lambda base: base.evolve("queue", "The queue holds 50 jobs", reason="observation"),
}


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).replace(microsecond=0)


def store(project, days):
    date = days_ago(days).isoformat()
    project.write(
        "queue.md", f"---\nid: queue\ntype: fact\ncreated_at: {date}\nupdated_at: {date}\nproject: shop\n---\n{TEXT}\n"
    )
    return project.commit(date=date)


@pytest.mark.parametrize("ours", DATINGS)
@pytest.mark.parametrize("theirs", DATINGS)
def test_two_branches_that_date_a_memory_merge_and_keep_the_later_date(project, base, ours, theirs):
    start, dates = store(project, days=10), []
    for branch, name in (("side", theirs), ("main", ours)):
        project.git("checkout", "-qB", branch, start)
        dates.append(DATINGS[name](base).memory.updated_at)
        assert base.get("queue").updated_at == base.history("queue")[-1].memory.updated_at == dates[-1] > days_ago(1)
    project.git("merge", "--no-edit", "side")
    assert base.get("queue").updated_at >= max(dates)
    assert base.get("queue").change_reason == (None if ours == theirs == "restate" else "observation")


@pytest.mark.parametrize("name", DATINGS)
def test_an_old_memorys_new_date_reaches_a_shallow_clone(project, base, tmp_path, name):
    store(project, days=400)
    date = DATINGS[name](base).memory.updated_at
    base.pin("queue")
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(tmp_path / "shallow"))
    with KnowledgeBase(Project(tmp_path / "shallow").memories) as shallow:
        assert shallow.get("queue").updated_at == date


@pytest.mark.parametrize("name", DATINGS)
def test_the_date_goes_into_the_header_when_the_commit_fails(project, base, name):
    store(project, days=10)
    hook(project, "exit 1")
    written = DATINGS[name](base)
    assert not written.committed and base.get("queue").updated_at == written.memory.updated_at > days_ago(1)
    assert base.evolve(written.memory, tags=["queue"], reason="correction").memory.tags == ["queue"]


@pytest.mark.parametrize(
    "header",
    ["type: fact\ntags: [a]", "tags: [a]\ntype: fact", "tags:\n- a\nstatus: active", "title: Queue\ntags: [a]"],
)
def test_a_pin_and_a_new_text_merge_in_a_header_of_two_keys(project, base, header):
    project.write("queue.md", f"---\n{header}\n---\n{TEXT}\n")
    assert_merges(project, base, "queue.md", [(("pinned",), ("content",))])
