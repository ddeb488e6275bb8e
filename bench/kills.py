"""kill -9 at random moments, of a program that uses kb or of the daemon, with or without its git."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, product
from pathlib import Path

from trial import Trial, descendants, new_trial, require
from worker import ACTIVITIES

REACHES = ("process", "group", "tree")
"""kb alone, as for lack of memory; its process group, as at an agent's timeout; all under it, as with a container."""
_ROUNDS_A_STORE = 6
_LATEST_MOMENT = 0.2


def kills(home: Path, chance: random.Random, quick: bool) -> str:
    seen: Counter[str] = Counter()
    kinds = zip(ACTIVITIES, cycle((False, True))) if quick else product(ACTIVITIES, (False, True))
    rounds = 1 if quick else 25
    for activity, daemon in kinds:
        for start in range(0, rounds, _ROUNDS_A_STORE):
            with new_trial(home, chance, daemon) as trial:
                for _ in range(start, min(start + _ROUNDS_A_STORE, rounds)):
                    _round(trial, activity, chance.choice(REACHES), seen)
                seen["acknowledged texts"] += len(trial.acknowledged)
    return ", ".join(f"{name}: {count}" for name, count in seen.items())


def _round(trial: Trial, activity: str, reach: str, seen: Counter[str]) -> None:
    with trial.client() as client:
        before = {memory["id"]: memory["usage_count"] for memory in client.read("list")}
    lines, git_was_running = _work_and_kill(trial, activity, reach)
    seen["rounds"] += 1
    seen["during a git command"] += git_was_running
    for line in lines:
        if "text" in line or line.get("commit"):
            trial.acknowledge(line.get("text", trial.acknowledged[0]), line["commit"])
    if any(_locks(trial)):
        require(reach == "tree", f"killing kb's {reach} left {_locks(trial)}")
        seen["left a lock of git's"] += 1
        _remove_named_locks(trial)
    with trial.client() as client:
        for proposal in client.read("pending", compare=False):
            client.write("approve", id=proposal["id"])
        for attempt in ("before", "after") if activity == "committing_usage" else ():
            uses = sum(line.get("uses", 0) for line in lines)
            added = {m["usage_count"] - before[m["id"]] for m in client.read("list") if m["id"] in before}
            require(added in ({uses}, {uses + 1}), f"{uses} uses became {added}, {attempt} the next commit")
            client.write("usage", commit=True)
        held = Counter(memory["content"] for memory in client.read("list"))
    for text in (line["proposed"] for line in lines if "proposed" in line):
        require(held[text] == 1, f"a proposal became {held[text]} memories")
    trial.verify()


def _work_and_kill(trial: Trial, activity: str, reach: str) -> tuple[list[dict], bool]:
    daemon = trial.daemon_pid() if trial.daemon else None
    command = [
        sys.executable,
        Path(__file__).with_name("worker.py"),
        trial.memories,
        activity,
        str(trial.chance.random()),
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=trial.environment, start_new_session=True, bufsize=0, **pipes) as worker:
        first = worker.stdout.readline()
        time.sleep(trial.chance.uniform(0, _LATEST_MOMENT))
        if not first or worker.poll() is not None:
            require(False, f"the worker failed by itself: {worker.stderr.read().decode()[-1500:]}")
        victim = daemon or worker.pid
        os.kill(victim, signal.SIGSTOP)  # So that it starts no further child.
        children = descendants(victim)
        for child in children if reach == "tree" else ():
            with suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
        (os.killpg if reach == "group" else os.kill)(victim, signal.SIGKILL)
        worker.kill()
        output = first + worker.stdout.read()
    deadline = time.monotonic() + 30
    while any(map(_is_running, [victim, *children])):
        require(time.monotonic() < deadline, "a child of the killed process never ended")
        time.sleep(0.005)
    return [json.loads(line) for line in output.splitlines()], bool(children)


def _is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def _locks(trial: Trial) -> list[Path]:
    """Those that stop a later git."""
    return [
        lock for name in ("index", "HEAD", "refs/heads/main") if (lock := trial.root / f".git/{name}.lock").exists()
    ]


def _remove_named_locks(trial: Trial) -> None:
    """kb cannot tell a dead git's lock from a live one's. It must keep the text, and name the file to delete."""
    while locks := _locks(trial):
        note = trial.save()["note"] or ""
        named = [lock for lock in locks if str(lock) in note]
        require(named, f"{locks} exist, and a save says {note!r}")
        named[0].unlink()
