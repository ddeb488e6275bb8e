"""The index follows the files, however they are changed."""

import random
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from indexer.watch import sync
from indexer.watch.watcher import ObserverWatcher
from kb import KnowledgeBase


def contents(base):
    return {memory.path: memory.content for memory in base.list()}


def test_each_way_of_saving_gives_one_entry_with_the_new_text(project):
    file = project.write("note.md", "The cache holds apples.")
    project.commit()

    def vim(text):
        file.rename(file.with_name("note.md~"))
        file.write_text(text)
        file.with_name("note.md~").unlink()

    def backup_elsewhere(text):
        file.rename(project.root / "backup")
        file.write_text(text)

    def swap(text):
        project.write(".note.tmp", text).replace(file)

    def sed(text):
        subprocess.run(["sed", "-i", f"s/.*/{text}/", file], check=True)

    for save in (file.write_text, vim, backup_elsewhere, swap, sed):
        text = f"The cache is saved by {save.__name__}."
        save(text)
        assert [(hit["path"], hit["content"]) for hit in project.json("search", "cache")] == [("note.md", text)]
    project.git("mv", "memories/note.md", "memories/moved.md")
    assert [hit["path"] for hit in project.json("search", "cache")] == ["moved.md"]


def test_a_search_sees_the_write_just_before_it(project, base):
    for number in range(100):
        project.write(f"deep/{number % 7}/{number % 3}/note.md", f"Version {number} of the note, code zq{number}x.")
        assert f"zq{number}x" in base.search(f"zq{number}x", limit=1)[0].memory.content


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has inotify")
@pytest.mark.parametrize("change", [None, "gone", "other results", "other arguments"])
def test_the_public_observer_takes_over_if_watchdogs_parser_changes(project, monkeypatch, change):
    from watchdog.observers import inotify_c

    # Only kb sees the changed module, as watchdog's own observer would have changed with it.
    changed = SimpleNamespace(**vars(inotify_c))
    if change:
        parsers = {"other results": lambda data: [{"name": "a"}], "other arguments": lambda queue, data: []}
        changed.InotifyFD = SimpleNamespace(**({"_parse_event_buffer": parsers[change]} if change in parsers else {}))
    monkeypatch.setattr("watchdog.observers.inotify_c", changed)
    with KnowledgeBase(project.memories) as base:
        assert contents(base) == {}
        assert isinstance(base.workspace.home.files.sync.watcher, ObserverWatcher) == bool(change)
        project.write("deep/a.md", "Otters hold hands.")
        assert base.search("otters")[0].memory.path == "deep/a.md"


def test_the_folder_can_vanish_in_a_checkout_and_return(project):
    project.write("a.md", "Otters hold hands.")
    project.commit()
    pid = project.json("index")["daemon"]["pid"]
    project.git("checkout", "-q", "--orphan", "empty")
    project.git("rm", "-rfq", ".")
    project.git("commit", "-qm", "Nothing", "--allow-empty")
    assert not project.memories.exists()
    project.git("checkout", "-q", "main")
    project.write("b.md", "Wombats dig burrows.")
    assert [hit["path"] for hit in project.json("search", "wombats")] == ["b.md", "a.md"]
    assert project.json("status")["daemon"]["pid"] == pid


def test_folders_can_move_in_out_and_around(project, base):
    project.write("one/two/a.md", "a")
    assert contents(base) == {"one/two/a.md": "a"}
    (project.memories / "one").rename(project.memories / "uno")
    project.write("uno/two/b.md", "b")
    assert contents(base) == {"uno/two/a.md": "a", "uno/two/b.md": "b"}
    outside = (project.memories / "uno").rename(project.root / "outside")
    (outside / "c.md").write_text("c")
    assert contents(base) == {}
    outside.rename(project.memories / "back.md")
    project.write("back.md/two/a.md", "A")
    assert contents(base) == {"back.md/two/a.md": "A", "back.md/two/b.md": "b", "back.md/c.md": "c"}
    shutil.rmtree(project.memories / "back.md")
    assert contents(base) == {}
    project.write("x.md/y.md", "y")
    assert contents(base) == {"x.md/y.md": "y"}
    (project.memories / "x.md").rename(project.root / "gone")
    assert contents(base) == {}


def test_lost_events_are_made_up_for(project, base):
    assert base.list() == []
    limit = Path("/proc/sys/fs/inotify/max_queued_events")
    if not limit.exists() or int(limit.read_text()) > 100_000:
        pytest.skip("the event queue cannot be overflowed quickly here")
    with open(project.memories / "x.txt", "wb", 0) as one, open(project.memories / "y.txt", "wb", 0) as other:
        for _ in range(int(limit.read_text()) // 2 + 10):
            one.write(b".")
            other.write(b".")
    project.write("late/a.md", "after the overflow")
    assert contents(base) == {"late/a.md": "after the overflow"}
    project.write("late/b.md", "and watched since")
    assert len(contents(base)) == 2


def test_watchdogs_observer_reports_the_same_paths(tmp_path):
    folder = sync.FolderSync(tmp_path, ObserverWatcher(tmp_path))
    try:
        folder.plan()
        (tmp_path / "a.md").write_text("a")
        deadline = time.monotonic() + 10
        while not (stale := folder.plan().stale) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert stale == ["a.md"]
    finally:
        folder.watcher.close()


def test_a_file_system_without_events_is_scanned(project, base, monkeypatch):
    project.write("a.md", "first")
    base.list()
    monkeypatch.setattr(base.workspace.home.files.sync.watcher, "_drain", set)
    monkeypatch.setattr(sync, "_CHECK_SECONDS", 0)
    project.write("b.md", "unannounced")
    base.workspace.home.files.sync._recent_scans.clear()
    base.workspace.upkeep._catch_up_in_background()
    project.write("c.md", "found by the next query")
    assert set(contents(base)) == {"a.md", "b.md", "c.md"}


def test_a_reset_moves_the_index_and_the_daemon_leaves_git_alone(project):
    project.kb("save", "Releases are cut on Monday")
    project.kb("save", "The wiki is read-only")
    project.git("reset", "-q", "--hard", "HEAD~1")
    head = project.git("rev-parse", "HEAD")
    assert [hit["content"] for hit in project.json("search", "wiki")] == ["Releases are cut on Monday"]
    assert (project.git("rev-parse", "HEAD"), project.git("status", "--porcelain")) == (head, "")


WORDS = ["queue", "cache", "deploy", "token", "invoice", "retry", "schema", "backup", "tenant", "worker", "缓存"]


@pytest.mark.parametrize("seed", range(4))
def test_after_any_run_of_changes_the_live_index_equals_a_fresh_build(project, base, seed):
    chance = random.Random(seed)
    project.git("branch", "other")

    def text():
        header = chance.choice(
            ["", "---\ntype: decision\n---\n", f"---\nid: m{chance.randrange(999)}\ntags: [a]\n---\n"]
        )
        return header + " ".join(chance.choices(WORDS, k=chance.choice([1, 6, 300])))

    def name():
        return f"{chance.choice(['', 'a/', 'a/b/', 'patterns/'])}{chance.randrange(12)}.md"

    def state(of):
        of.index()
        listed = sorted((m.path, m.id, m.type, m.content, m.created_at, m.updated_at) for m in of.list())
        return listed, [{hit.memory.path: hit.score for hit in of.search(word, limit=100)} for word in WORDS[::3]]

    for _ in range(50):
        files = sorted(project.memories.rglob("*.md"))
        action = chance.choice(["create", "create", "edit", "rename", "delete", "checkout", "search", "empty"])
        if action == "create" or not files:
            project.write(name(), text())
        elif action == "edit":
            chance.choice(files).write_text(text())
        elif action == "rename":
            target = project.memories / name()
            target.parent.mkdir(parents=True, exist_ok=True)
            chance.choice(files).replace(target)
        elif action == "delete":
            chance.choice(files).unlink()
        elif action == "empty":
            shutil.rmtree(project.memories / "a", ignore_errors=True)
        elif action == "checkout":
            project.git("add", "-A")
            project.git("commit", "-qm", "Work", "--allow-empty")
            project.git("checkout", "-q", chance.choice(["main", "other"]))
        else:
            base.search(chance.choice(WORDS))

    live, live_rankings = state(base)
    shutil.rmtree(project.root / ".git" / "kb-cache")
    with KnowledgeBase(project.memories) as fresh:
        rebuilt, rankings = state(fresh)
    assert live == rebuilt
    for one, other in zip(live_rankings, rankings, strict=True):
        assert one == pytest.approx(other, abs=2e-4)
