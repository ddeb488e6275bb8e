"""Deduplication as users meet it: on saving, and among files written by hand."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest
from dedup_pairs import CONFLICTING, SAME, SEPARATE

from kb import InvalidInputError, KnowledgeBase, Memory, SecretError

EARLY, LATE = "Use early returns to reduce nesting", "Prefer early returns over deep nesting"


def files(project):
    return sorted(path.name for path in project.memories.rglob("*.md"))


def commits(project):
    return int(project.git("rev-list", "--count", "HEAD"))


def test_a_near_copy_is_merged_named_in_the_reply_and_can_be_undone(project):
    first = project.json("save", EARLY, "--type", "pattern", "--tag", "style")["memory"]
    before = (project.memories / first["path"]).read_text()
    reply = project.kb("save", LATE, "--type", "pattern", "--tag", "flow").stdout
    assert f"Merged into {first['id']}" in reply and "no new file" in reply
    [memory] = project.json("list")
    assert (memory["content"], memory["also_said"]) == (EARLY, [LATE])
    assert (memory["tags"], memory["usage_count"]) == (["style", "flow"], 1)
    assert [hit["id"] for hit in project.json("search", "deep")] == [first["id"]]
    assert project.git("status", "--porcelain") == ""

    project.kb(*re.search(r"To undo: kb (restore \w+)", reply)[1].split())
    assert (project.memories / first["path"]).read_text().replace("usage_count: 1\n", "") == before
    apart = project.json("save", LATE, "--type", "pattern", "--no-merge")
    assert (apart["outcome"], apart["similar"]) == ("created", [first["id"]])


def test_a_conflict_is_saved_and_the_command_shown_supersedes_the_old_memory(project):
    project.kb("save", "CI runs on Jenkins")
    reply = project.kb("save", "CI runs on Buildkite", "--type", "decision").stdout
    assert '"Jenkins" against "Buildkite"' in reply
    assert len(files(project)) == 2
    project.kb(*shlex.split(re.search(r"kb (link .*)", reply)[1]))
    assert [hit["content"] for hit in project.json("search", "where does CI run")] == ["CI runs on Buildkite"]


def test_json_names_conflicts_and_similar_memories(project):
    ids = [
        project.json("save", text)["memory"]["id"]
        for text in ("The worker pool holds 8 threads", "Retry failed requests")
    ]
    saved = project.json("save", "The worker pool holds 16 threads")
    assert (saved["outcome"], saved["conflicts"], saved["similar"]) == ("created", ids[:1], [])
    saved = project.json("save", "Retry failed GET requests")
    assert (saved["outcome"], saved["conflicts"], saved["similar"]) == ("created", [], ids[1:])


def test_each_labelled_pair_is_found_among_all_the_others(base):
    with base.batch(commit=False):
        for old, _ in SEPARATE:
            base.save(old, type="setting")
        for wanted, pairs in (("duplicate", SAME), ("conflict", CONFLICTING)):
            for old, new in pairs:
                stored = base.save(old).memory
                assert (wanted, stored.id) in [(match.relation, match.memory.id) for match in base.similar(new)], new
                base.forget(stored.id)


def test_the_wording_with_a_reason_becomes_the_content_and_the_memory_new_again(project, base):
    project.write("a.md", "---\n# ours\ncreated_at: 2020-01-01\nusage_count: 4\n---\nUse pnpm for installs\n")
    merged = base.save("Use pnpm for installs because it is faster", context="Cold installs took minutes").memory
    assert (merged.content, merged.also_said) == (
        "Use pnpm for installs because it is faster",
        ["Use pnpm for installs"],
    )
    assert (merged.usage_count, merged.context, merged.recency) == (5, "Cold installs took minutes", 1)
    assert "# ours" in (project.memories / "a.md").read_text()
    assert base.history(merged.id)[0].content == "Use pnpm for installs"


def test_a_text_never_merges_into_a_retired_memory_or_another_scope(base):
    base.resolve(base.save("Use tabs").memory.id)
    personal = base.save("Use tabs", scope="global")
    again = base.save("Use tabs")
    assert (personal.outcome, again.outcome, again.similar) == ("created", "created", [personal.memory.id])


def test_a_memory_does_not_conflict_with_the_one_it_supersedes(base):
    old = base.save("CI runs on Jenkins").memory
    assert base.save("CI runs on Buildkite", supersedes=old.id).conflicts == []


def test_a_secret_is_refused_even_on_the_way_into_a_memory_that_may_hold_one(base):
    base.save("Deploy with the bot account", allow_secret=True)
    with pytest.raises(SecretError):
        base.save("Deploy with the bot account", context="password = hunter" + "2x9!")


def test_without_a_model_equal_texts_merge_and_conflicts_are_found(project, tmp_path):
    offline = {"KB_MODEL_DIR": str(tmp_path / "none"), "HF_HUB_OFFLINE": "1", "KB_DAEMON": "off"}
    texts = (EARLY, EARLY, LATE, "Never use early returns")
    saved = [project.json("save", text, **offline) for text in texts]
    assert [each["outcome"] for each in saved] == ["created", "merged", "created", "created"]
    assert saved[2]["similar"] and len(saved[3]["conflicts"]) == 2


def test_writers_that_save_one_text_at_once_make_one_file(project, base):
    with KnowledgeBase(project.memories) as other, ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda each: each.save(EARLY).outcome, [base, other] * 3))
    assert sorted(outcomes) == ["created"] + ["merged"] * 5
    assert [memory.usage_count for memory in base.list()] == [5]


def test_dedup_reports_without_writing_and_applies_in_one_commit(project):
    project.write("patterns/a.md", f"---\nid: first\ntags: [a]\n---\n{EARLY}\n")
    project.write("patterns/b.md", f"---\nid: second\ntags: [b]\nusage_count: 2\nowner: web\n---\n{LATE}\r\n")
    project.write("patterns/c.md", EARLY)
    project.write("pool.md", "---\nrelated: [second]\n---\nThe worker pool holds 8 threads")
    project.write("pool2.md", "The worker pool holds 16 threads")
    project.commit()
    found = project.json("dedup")
    assert (len(found["duplicates"]), len(found["conflicts"]), found["merged"]) == (2, 1, [])
    assert project.git("status", "--porcelain") == ""

    before = commits(project)
    assert "2 merged, 0 duplicates, 1 conflict" in project.kb("dedup", "--apply").stdout
    assert (files(project), commits(project)) == (["a.md", "pool.md", "pool2.md"], before + 1)
    kept = project.json("show", "first")
    assert (kept["tags"], kept["usage_count"], kept["extra"]) == (["a", "b"], 4, {"owner": "web"})
    assert project.json("show", "pool.md")["related"] == ["first"]
    assert project.json("dedup", "--apply")["committed"] is False
    assert project.json("restore", "second")["memory"]["content"] == LATE


def test_dedup_keeps_two_different_reasons_and_leaves_faulty_files_alone(project, base):
    project.write("a.md", "Use pnpm for installs")
    project.write("b.md", "Use pnpm for installs because it is faster")
    project.write("c.md", "Use pnpm for installs because it is strict")
    project.write("d.md", "---\ntitle: Redis: avoid KEYS\n---\nUse pnpm for installs")
    project.commit()
    base.dedup(apply=True)
    assert files(project) == ["a.md", "c.md", "d.md"]


def test_dedup_spares_notes_that_are_linked_by_name_or_hold_only_a_template(project, base):
    for name, text in {"Jazz": "![[Albums]]", "Soul": "![[Albums]]", "a": EARLY, "b": EARLY, "c": "See [[b]]"}.items():
        project.write(f"{name}.md", text)
    project.commit()
    result = base.dedup(apply=True)
    assert (len(files(project)), [pair.newer.path for pair in result.similar]) == (5, ["b.md"])


def test_many_copies_become_one(project, base):
    for number in range(40):
        project.write(f"copy{number:02}.md", EARLY)
    project.commit()
    assert len(base.dedup().duplicates) == 39
    base.dedup(apply=True)
    assert files(project) == ["copy00.md"]


def test_linking_a_pair_as_related_silences_it(base):
    ids = [base.save(text).memory.id for text in ("CI runs on Jenkins", "CI runs on Buildkite")]
    assert [[pair.older.id, pair.newer.id] for pair in base.dedup().conflicts] == [ids]
    base.link(ids[0], "related", ids[1])
    assert base.dedup().conflicts == []


def test_a_forced_merge_keeps_the_other_text_and_is_undone_by_restore(project):
    keep, drop = (project.json("save", text)["memory"]["id"] for text in ("Keep PRs small", "Split large changes"))
    merged = project.json("merge", keep, drop)
    assert (merged["outcome"], merged["memory"]["also_said"]) == ("merged", ["Split large changes"])
    assert len(files(project)) == 1
    project.kb("restore", keep)
    project.kb("restore", drop)
    assert {(m["content"], "also_said" in m) for m in project.json("list")} == {
        ("Keep PRs small", False),
        ("Split large changes", False),
    }


def test_reverting_a_merge_leaves_nothing_of_it_where_restoring_leaves_the_count_and_links(project):
    texts = ("Keep PRs small", "Split large changes", "Review within a day")
    keep, drop, other = (project.json("save", text)["memory"]["id"] for text in texts)
    project.kb("link", other, "related", drop)

    def state():
        shown = [project.json("show", id) for id in (keep, drop, other)]
        return [(m["content"], m.get("usage_count", 0), m.get("related", [])) for m in shown]

    before = state()
    project.kb("merge", keep, drop)
    project.git("revert", "--no-edit", "HEAD")
    assert state() == before

    project.kb("merge", keep, drop)
    project.kb("restore", keep)
    project.kb("restore", drop)
    assert state() == [(texts[0], 1, []), (texts[1], 0, []), (texts[2], 0, [keep])]
    project.kb("link", other, "related", drop)
    project.kb("link", other, "related", keep, "--remove")
    assert state()[2] == before[2]


def test_a_long_batch_still_merges_and_reports_conflicts(base):
    with base.batch():
        for text in (EARLY, "CI runs on Jenkins", *(f"Ticket {number} is closed" for number in range(100))):
            base.save(text)
        assert base.save(LATE).outcome == "merged"
        assert len(base.save("CI runs on Buildkite").conflicts) == 1


def test_a_merge_that_makes_no_sense_changes_nothing(project, base):
    ours, mine = base.save("Use tabs").memory, base.save(Memory(content="Be brief", type="user")).memory
    before = commits(project)
    for drop, cause in ((ours.id, "itself"), (mine.id, "your own")):
        with pytest.raises(InvalidInputError, match=cause):
            base.merge(ours.id, drop)
    assert (commits(project), len(base.list())) == (before, 2)


def test_asking_again_gives_the_same_report_until_something_changes(project, base):
    project.write("a.md", "CI runs on Jenkins")
    project.write("b.md", "CI runs on Buildkite")
    first = base.dedup()
    assert len(first.conflicts) == 1 and base.dedup() == first
    base.delivered([first.conflicts[0].older.id])
    assert base.dedup().conflicts[0].older.usage_count == 1
    project.write("b.md", "CI runs on Jenkins")
    again = base.dedup()
    assert (len(again.conflicts), len(again.duplicates)) == (0, 1)


def test_dedup_spares_a_linked_note_whatever_its_suffix(project, base):
    for name, text in {"a.md": EARLY, "b.markdown": EARLY, "c.md": "See [[b]]"}.items():
        project.write(name, text)
    project.commit()
    assert base.dedup(apply=True).merged == []
