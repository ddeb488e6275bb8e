"""Faults of the disk and of the kernel's events. Mounts and limits are made in a namespace of the run's own."""

import errno
import os
import random
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from harness import run
from trial import Trial, new_trial, require, sentence

from kb.errors import KbError


def full_disk(home: Path, chance: random.Random, quick: bool) -> str:
    """The space runs out a page later each time, so that each step of each write gets its turn to fail."""
    outcomes = []
    (disk := home / "disk").mkdir()
    for daemon in (False, True):
        with _mounted(disk, "-t", "tmpfs", "-o", "size=16m", "tmpfs"), new_trial(disk, chance, daemon) as trial:
            muted = _give_local_state(trial)
            for pages in (0, 4) if quick else range(24):
                with _filled(disk, pages * 4096):
                    _require_reading(trial, muted)
                    outcomes += _try_writing(trial)
                trial.verify()
    require(any(outcomes) and not all(outcomes), "the disk never filled up, or never had room")
    return f"{outcomes.count(False)} writes refused, {outcomes.count(True)} acknowledged"


def read_only(home: Path, chance: random.Random, quick: bool) -> str:
    outcomes = []
    for daemon in (False, True):
        for part in ("",) if quick else ("", "memories", ".git"):
            with new_trial(home, chance, daemon) as trial:
                muted = _give_local_state(trial)
                with _mounted(trial.root / part, "--bind", "-o", "ro", trial.root / part):
                    _require_reading(trial, muted)
                    outcomes += _try_writing(trial)
                    trial.stop_daemon()
                trial.verify()
    return f"{outcomes.count(False)} writes refused, {outcomes.count(True)} acknowledged"


def damaged_cache(home: Path, chance: random.Random, quick: bool) -> str:
    rounds = 2 if quick else 40
    for daemon in (False, True):
        with new_trial(home, chance, daemon, size=40) as trial:
            for number in range(rounds):
                with trial.client() as client:
                    client.read("index")
                if number % 4 < 2:  # Otherwise the daemon has it open.
                    trial.stop_daemon()
                (cache,) = trial.root.glob(".git/kb-cache/*/cache.sqlite")
                if number % 3:  # Otherwise much of it is still in the log.
                    with suppress(sqlite3.Error), closing(sqlite3.connect(cache)) as database:
                        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                for file in (cache, Path(f"{cache}-wal")):
                    if file.exists() and file.stat().st_size:
                        _damage(file, chance, truncate=number % 2 == 0)
                trial.verify()
    return f"{rounds} truncations, {rounds} rounds of flipped bits"


def no_watches(home: Path, chance: random.Random, quick: bool) -> str:
    """The run's own limit allows fewer watches than there are folders, or no queue of events at all."""
    rounds = 2 if quick else 30
    with new_trial(home, chance, daemon=True) as trial, trial.client() as client:
        trial.acknowledged.clear()
        watches = "".join(map(Path.read_text, Path(f"/proc/{trial.daemon_pid()}/fdinfo").glob("*"))).count("inotify wd")
        require(watches < 5, "the limit on watches has no effect")
        for number in range(rounds):
            for path in (f"area-{number % 4}/{number % 4}.md", f"new-{number}/deep/note.md"):
                text = trial.write_by_hand(path)
                require(client.read("search", query=text)[0]["content"] == text, f"{path} was not found at once")
            if number % 2:
                (trial.memories / f"new-{number - 1}/deep/note.md").unlink()
        trial.verify()
    return f"{2 * rounds} edits found by the next search, with {watches} watches for {5 + 2 * rounds} folders"


def no_events(home: Path, chance: random.Random, quick: bool) -> str:
    """A write through a hard link elsewhere raises no event in the folder, like another machine's on a share."""
    delays = []
    for daemon in (False,) if quick else (False, True):
        with new_trial(home, chance, daemon) as trial, trial.client() as client:
            trial.acknowledged.clear()
            os.link(trial.memories / "area-0/0.md", outside := trial.root / "link")
            for number in range(3 if quick else 20):
                time.sleep(0.05)
                client.read("list")
                outside.write_text(text := sentence(chance))
                started = time.monotonic()
                while text not in (memory["content"] for memory in client.read("list")):
                    require(not number, "a change was missed though the silence was known")
                    require(time.monotonic() - started < 30, "a change without an event was never noticed")
                    time.sleep(0.05)
                delays.append(time.monotonic() - started)
            trial.verify()
    return f"the first change noticed within {max(delays):.1f} s, later ones by the next query"


@contextmanager
def _mounted(target: Path, *arguments: str | Path) -> Iterator[None]:
    run("mount", *arguments, target)
    try:
        yield
    finally:
        run("umount", "--lazy", target)


@contextmanager
def _filled(disk: Path, spare_bytes: int) -> Iterator[None]:
    with open(disk / "filler", "wb", buffering=0) as filler:
        try:
            while True:
                filler.write(bytes(1 << 20))
        except OSError as error:
            require(error.errno == errno.ENOSPC, str(error))
        filler.truncate(filler.tell() - spare_bytes)
    try:
        yield
    finally:
        (disk / "filler").unlink()


def _damage(file: Path, chance: random.Random, truncate: bool) -> None:
    size = file.stat().st_size
    with file.open("r+b", buffering=0) as stream:
        if truncate:
            stream.truncate(chance.randrange(size))
        for _ in range(0 if truncate else chance.choice([1, 10, 100])):
            # Half land at the start of a page, where SQLite keeps its structure.
            place = min(size - 1, chance.randrange(0, size, 4096) + chance.randrange(chance.choice([120, 4096])))
            byte = os.pread(stream.fileno(), 1, place)[0]
            os.pwrite(stream.fileno(), bytes([byte ^ 1 << chance.randrange(8)]), place)


def _give_local_state(trial: Trial) -> str:
    """Returns the id of a memory that is muted."""
    with trial.client() as client:
        muted = client.write("save", content=sentence(trial.chance), pinned=True)["memory"]["id"]
        client.write("mute", id=muted)
        client.write("propose", content=sentence(trial.chance))
    trial.stop_daemon()
    return str(muted)


def _require_reading(trial: Trial, muted: str) -> None:
    with trial.client() as client:
        text = trial.acknowledged[0]
        require(client.read("search", query=text)[0]["content"] == text, "a search failed")
        require(
            text in client.read("context", task=text, conversation=str(trial.chance.random()))["text"], "no context"
        )
        require(muted not in client.read("context")["text"], "a muted memory came back")
        require(client.read("pending", compare=False), "the proposals cannot be read")


def _try_writing(trial: Trial) -> list[bool]:
    """Each write is acknowledged or refused with a reason. Returns which."""
    outcomes = []

    def attempt(operation: str, **arguments: object) -> object:
        try:
            result = client.write(operation, **arguments)
        except KbError as error:
            require("unexpectedly" not in str(error) and "daemon stopped" not in str(error), str(error))
            result = None
        outcomes.append(result is not None)
        return result

    with trial.client() as client:
        if saved := attempt("save", content=(text := sentence(trial.chance))):
            trial.acknowledge(text, saved["commit"])
        # The text that this replaces must outlast it, in git or as a draft.
        target, old = "area-1/1.md", client.read("show", id="area-1/1.md")["content"]
        attempt("evolve", id=target, content=sentence(trial.chance), reason="correction")
        require(old in (version["content"] for version in client.read("history", id=target)), "a version was lost")
        if proposed := attempt("propose", content=(text := sentence(trial.chance))):
            if approved := attempt("approve", id=proposed[0]["id"]):
                trial.acknowledge(text, approved["commit"])
            else:
                client.read("pending", id=proposed[0]["id"], compare=False)
        attempt("usage", commit=True)
        attempt("mute", id=target)
        attempt("unmute", id=target)
    return outcomes
