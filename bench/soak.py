"""Edits and queries against one daemon, whose memory, descriptors, threads and children must stay flat. Linux only.

Usage: python bench/soak.py [SECONDS]
"""

import json
import os
import random
import statistics
import sys
import time
from pathlib import Path

from harness import KB, report, run, scratch
from trial import WORDS, Trial, descendants, new_trial, require, sentence

from kb.daemon.client import Client

MEMORIES = 500
PAUSE = 0.1
ALLOWED_GROWTH = {"memory, MB": 5, "descriptors": 2, "threads": 2, "children": 0}
"""From the first fifth of the run to the last. Some memory goes to the history of the commits that the run makes."""
WARM_UP_ROUNDS = 3000
"""Without pauses, to load everything and to fill the page caches of SQLite."""


def resources(pid: int) -> dict[str, float]:
    resident_pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return {
        "memory, MB": resident_pages * os.sysconf("SC_PAGE_SIZE") / 1e6,
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "threads": len(os.listdir(f"/proc/{pid}/task")),
        "children": len(descendants(pid)),
    }


def act(trial: Trial, client: Client, step: int) -> None:
    """One edit and three queries. The store keeps its size, so that any growth is a leak."""
    chance = trial.chance
    number = chance.randrange(MEMORIES)
    path = f"area-{number % 4}/{number}.md"
    text = trial.write_by_hand(path)
    require(client.read("search", query=text)[0]["path"] == path, f"the edit of {path} was not found")
    client.read("search", query=" ".join(chance.sample(WORDS, 3)), fast=True)
    client.read("context", task=sentence(chance), conversation=f"conversation {step // 20}")
    if step % 10 == 0:
        saved = client.write("save", content=sentence(chance))["memory"]
        client.write("evolve", id=saved["id"], content=sentence(chance), reason="correction")
        client.read("history", id=saved["id"])
        client.write("forget", id=saved["id"])
    if step % 25 == 0:
        client.write("deny", id=client.write("propose", content=sentence(chance))[0]["id"])
        run(KB, "hook", "prompt", cwd=trial.root, input=json.dumps({"prompt": text, "session_id": str(step)}))
    if step % 100 == 0:
        trial.git("commit", "--quiet", "--all", "--message=Edit by hand")
        for target in ("HEAD~1", "main"):
            trial.git("checkout", "--quiet", target)
            client.read("search", query=text)


def main(seconds: float) -> None:
    with scratch() as home, new_trial(home, random.Random(1), True, MEMORIES) as trial, trial.client() as client:
        trial.acknowledged.clear()  # They are about to be overwritten by hand.
        client.read("index")
        pid, samples = trial.daemon_pid(), []
        cold = resources(pid)["memory, MB"]
        for step in range(WARM_UP_ROUNDS):
            act(trial, client, step)
        report(
            f"memory, MB, before and after {WARM_UP_ROUNDS} rounds", f"{cold:.1f}  {resources(pid)['memory, MB']:.1f}"
        )
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            act(trial, client, WARM_UP_ROUNDS + len(samples))
            time.sleep(PAUSE)
            samples.append(resources(pid))
        require(trial.daemon_pid() == pid, "the daemon was replaced")
        report(f"rounds of an edit and three queries in {seconds:.0f} s", len(samples))
        fifth, grown = len(samples) // 5, []
        for name, allowed in ALLOWED_GROWTH.items():
            levels = [statistics.median(s[name] for s in samples[n * fifth : (n + 1) * fifth]) for n in range(5)]
            report(f"{name}, by fifth of the run", "  ".join(f"{level:.1f}" for level in levels))
            grown += [name] * (levels[-1] - levels[0] > allowed)
        trial.verify()
        require(not grown, f"not flat: {', '.join(grown)}")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 600)
