"""Changes on two branches: those that agree merge with plain git, and history follows however a merge ends."""

import itertools
import random

import pytest

from kb import KnowledgeBase
from kb.store.git.lineage import Lineage


def share_a_use(base, id):
    base.context("how many jobs does the queue hold?")
    base.usage(commit=True)


def evolving(**fields):
    return lambda base, id: base.evolve(id, reason="observation", **fields)


CHANGES = {
    "pinned": lambda base, id: base.pin(id),
    "content": evolving(content="The queue holds 50 jobs"),
    "tags": evolving(tags=["queue", "limits"]),
    "status": lambda base, id: base.resolve(id),
    "usage_count": share_a_use,
    "supersedes": lambda base, id: base.link(id, "supersedes", "other"),
    "severity": evolving(severity="error"),
    "context": evolving(context="More would exhaust the workers"),
    "related": lambda base, id: base.link(id, "related", "other"),
    "paths": evolving(paths=["src/queue/**"]),
}
EARLIER_RELEASE = """\
---
id: queue
type: fact
tags: [queue]
created_at: 2026-01-02T09:00:00Z
updated_at: 2026-01-02T09:00:00Z
source_tool: cli
project: shop
---
The queue holds 20 jobs
"""
TYPED = "---\n# Ask ops first.\ntype: fact\nowner: ops\ntags:\n- queue\nreview: yearly\n---\nThe queue holds 20 jobs\n"


def assert_merges(project, base, id, pairs):
    """Each side of a pair names the fields that one branch changes, in order."""
    project.write("other.md", "---\nid: other\n---\nLunch is at noon\n")
    start, made = project.commit(), {}
    for side in dict.fromkeys(side for pair in pairs for side in pair):
        project.git("checkout", "-qB", "work", start)
        for name in side:
            CHANGES[name](base, id)
        made[side] = project.git("rev-parse", "HEAD"), {name: getattr(base.get(id), name) for name in side}
        assert made[side][0] != start
    for ours, theirs in pairs:
        project.git("checkout", "-qB", "work", made[ours][0])
        assert "CONFLICT" not in project.git("merge", "--no-edit", made[theirs][0], check=False), (ours, theirs)
        wanted = made[ours][1] | made[theirs][1]
        assert {name: getattr(base.get(id), name) for name in wanted} == wanted


def single(names):
    return list(itertools.combinations([(name,) for name in names], 2))


@pytest.mark.parametrize("fields", [{}, {"tags": ["old"], "context": "Old", "severity": "warning", "paths": ["a"]}])
def test_any_two_changes_to_a_saved_memory_merge(project, base, fields):
    assert_merges(project, base, base.save("The queue holds 20 jobs", **fields).memory.id, single(CHANGES))


def test_any_two_runs_of_changes_merge(project, base):
    chance, pairs = random.Random(0), []
    for _ in range(6):
        names = chance.sample(sorted(CHANGES.keys() - {"status"}), 6)
        pairs.append((tuple(names[:3]), tuple(names[3:])))
    assert_merges(project, base, base.save("The queue holds 20 jobs").memory.id, pairs)


@pytest.mark.parametrize(("text", "gaps"), [(EARLIER_RELEASE, 6), (TYPED, 3)])
def test_in_a_tighter_header_the_commonest_changes_merge(project, base, text, gaps):
    project.write("queue.md", text)
    assert_merges(project, base, "queue.md", single(list(CHANGES)[:gaps]))


def test_edits_of_two_paragraphs_merge_and_make_the_memory_new(project, base):
    text = "Tag the commit.\n\nRun the release job.\n\nTell support."
    project.write("a.md", f"---\nid: a1\nupdated: 2020-01-01\n---\n{text}\n")
    start = project.commit(date="2020-01-01T00:00:00Z")
    for branch, old, new in (("side", "Tag", "Sign"), ("main", "support", "sales")):
        project.git("checkout", "-qB", branch, start)
        assert base.evolve("a1", text.replace(old, new), reason="correction").memory.updated_at.year > 2020
    project.git("merge", "--no-edit", "side")
    merged = base.get("a1")
    assert merged.content == text.replace("Tag", "Sign").replace("support", "sales") and merged.updated_at.year > 2020


def note(text):
    return f"---\nid: a1\n---\n{text}\n"


def take(project, side):
    project.git("merge", "side", check=False)
    project.git("checkout", side, "memories/a.md")
    project.commit("Merge")


MERGES = {
    "--ours": (lambda project: take(project, "--ours"), "Ours."),
    "--theirs": (lambda project: take(project, "--theirs"), "Theirs."),
    "-s ours": (lambda project: project.git("merge", "--no-edit", "-s", "ours", "side"), "Ours."),
    "-X ours": (lambda project: project.git("merge", "--no-edit", "-X", "ours", "side"), "Ours."),
    "-X theirs": (lambda project: project.git("merge", "--no-edit", "-X", "theirs", "side"), "Theirs."),
    "rebase": (lambda project: project.git("rebase", "-X", "ours", "side"), "Theirs."),
}


@pytest.mark.parametrize("merge", MERGES)
@pytest.mark.parametrize("years", [{"Ours.": 2021, "Theirs.": 2022}, {"Ours.": 2022, "Theirs.": 2021}])
def test_history_ends_with_the_version_that_a_merge_kept(project, base, merge, years):
    project.write("a.md", note("First."))
    start = project.commit(date="2020-06-01T00:00:00Z")
    for branch, text in (("side", "Theirs."), ("main", "Ours.")):
        project.git("checkout", "-qB", branch, start)
        project.write("a.md", note(text))
        project.write(f"{branch}.md", f"Only on {branch}")
        project.commit(date=f"{years[text]}-06-01T00:00:00Z")
        base.list()
    act, kept = MERGES[merge]
    act(project)
    history = base.history("a1")
    assert history[-1].content == kept and all(revision.commit for revision in history)
    assert merge == "rebase" or {revision.content for revision in history} == {"First.", "Ours.", "Theirs."}
    assert base.get("a1").updated_at.year == years[kept]
    assert base.restore("a1").memory.content != kept and base.restore("a1").memory.content == kept


@pytest.mark.parametrize("seed", range(4))
def test_after_any_merges_the_history_of_each_file_ends_as_git_has_it(project, seed):
    chance, branches = random.Random(seed), ["main", "one", "two"]
    for branch in branches[1:]:
        project.git("branch", branch)
    with KnowledgeBase(project.memories) as base:
        for step in range(30):
            project.git("checkout", "-q", chance.choice(branches))
            name = f"m{chance.randrange(3)}"
            if (action := chance.random()) < 0.4:
                strategy = chance.choice(["-sours", "-Xours", "-Xtheirs"])
                project.git("merge", "--no-commit", "--no-ff", strategy, chance.choice(branches), check=False)
            elif action < 0.5:
                (project.memories / f"{name}.md").unlink(missing_ok=True)
            else:
                project.write(f"{name}.md", f"---\nid: {name}\n---\nStep {step}\n")
            project.git("add", "-A")
            project.git("commit", "--allow-empty", "-m", f"Step {step}")
            files = {memory.path: memory.version for memory in base.list()}
            followed = base.workspace.home.lineage
            for lineage in (followed, base.workspace.home.log._advance(Lineage(), followed.head)):
                assert {line[-1].path: line[-1].blob for line in lineage.lines if not line[-1].deleted} == files


@pytest.mark.parametrize(
    "header",
    ["type: fact\ntags: [a]", "tags: [a]\ntype: fact", "tags:\n- a\nstatus: active", "title: Queue\ntags: [a]"],
)
def test_a_pin_and_a_new_text_merge_in_a_header_of_two_keys(project, base, header):
    project.write("queue.md", f"---\n{header}\n---\nThe queue holds 20 jobs\n")
    assert_merges(project, base, "queue.md", [(("pinned",), ("content",))])
