"""Eight writers and eight readers, while the branch changes under them.

Half go through the daemon. The rest open the store themselves, sharing nothing but the models.
"""

import random
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from trial import Trial, new_trial, require, sentence

from kb.errors import ChangedError


def crowd(home: Path, chance: random.Random, quick: bool) -> str:
    with new_trial(home, chance, daemon=True) as trial:
        trial.git("switch", "--quiet", "--create", "side")
        for number in range(30):
            trial.write_by_hand(f"fact/side-{number}.md")
        trial.git("add", "--all")
        trial.git("commit", "--quiet", "--message=Add to one branch")
        trial.daemon_pid()
        deadline = time.monotonic() + (2.5 if quick else 40)
        members = [Trial(trial.root, random.Random(chance.random()), number % 2 == 0) for number in range(16)]
        with ThreadPoolExecutor(17) as pool:
            work = [pool.submit(_write, member, deadline) for member in members[:8]]
            work += [pool.submit(_read, member, trial.acknowledged[0], deadline) for member in members[8:]]
            work.append(pool.submit(_switch, trial, deadline))
            seen = sum((done.result() for done in work), Counter())
        for member in members:
            trial.acknowledged += member.acknowledged
            trial.commits |= member.commits
        require(seen["switches"] and seen["committed"] and seen["searches"], f"too little happened: {seen}")
        trial.verify()
    return ", ".join(f"{name}: {count}" for name, count in seen.items())


def _write(trial: Trial, deadline: float) -> Counter[str]:
    seen: Counter[str] = Counter()
    with trial.client() as client:
        while not seen or time.monotonic() < deadline:
            try:
                saved = client.write("save", content=(text := sentence(trial.chance)))
            except ChangedError:
                seen["refused"] += 1
                continue
            trial.acknowledge(text, saved["commit"])
            seen["committed" if saved["committed"] else "saved without a commit"] += 1
            if saved["committed"]:
                path = f"memories/{saved['memory']['path']}"
                require(text in trial.git("show", f"{saved['commit']}:{path}"), "the receipt names the wrong commit")
                trial.git("merge-base", "--is-ancestor", saved["commit"], saved["branch"])
            time.sleep(trial.chance.uniform(0, 0.4))
    return seen


def _read(trial: Trial, shared_text: str, deadline: float) -> Counter[str]:
    """The text is on both branches, so it must never drop out."""
    seen: Counter[str] = Counter()
    with trial.client() as client:
        while not seen or time.monotonic() < deadline:
            require(client.read("search", query=shared_text)[0]["content"] == shared_text, "a search lost a memory")
            require(shared_text in client.read("context", task=shared_text)["text"], "a context lost a memory")
            seen["searches"] += 1
            time.sleep(trial.chance.uniform(0, 0.4))
    return seen


def _switch(trial: Trial, deadline: float) -> Counter[str]:
    """Git declines a switch while kb's commit holds the index."""
    seen: Counter[str] = Counter()
    while time.monotonic() < deadline or (not seen and time.monotonic() < deadline + 10):
        command = ["git", "switch", "--quiet", ("main", "side")[seen["switches"] % 2]]
        if not subprocess.run(command, cwd=trial.root, capture_output=True).returncode:
            seen["switches"] += 1
        time.sleep(trial.chance.uniform(0, 0.1))
    return seen
