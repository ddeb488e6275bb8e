"""What only a large store shows: the recall of the graph, the cost of idling, and a large checkout."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import numpy as np
from harness import milliseconds, report, run, spread

from indexer.static import quantize
from kb import KnowledgeBase

IDLE_SECONDS = 30
CHECKOUT_FILES = 5000


def graph_recall(folder: Path, queries: list[str]) -> float:
    with KnowledgeBase(folder) as base:
        base.index()
        embeddings = base._open_engine().index._store.embeddings
        index, everything = embeddings.refined, np.flatnonzero(embeddings.refined.present)
        assert index.file.has_graph
        vectors = [quantize(embeddings.models.encoder.encode_text(query)) for query in queries]
        return mean(len({*index.nearest(v, 10)} & {*index.nearest(v, 10, everything)}) / 10 for v in vectors)


def idle_share(pid: int) -> float:
    def ticks() -> int:
        return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))

    time.sleep(3)
    before = ticks()
    time.sleep(IDLE_SECONDS)
    return (ticks() - before) / os.sysconf("SC_CLK_TCK") / IDLE_SECONDS


def checkout(project: Path, search: Callable[[str], list[str]]) -> None:
    """The branch is made in a work tree of its own, so that the daemon has never seen its texts."""
    side = project.with_name("side")
    run("git", "worktree", "add", "-q", "-b", "side", side, cwd=project)
    changed = sorted((side / "memories").rglob("*.md"))[::10][:CHECKOUT_FILES]
    for number, file in enumerate(changed):
        file.write_text(f"Revised in edition zq{number}x.\n\n{file.read_text('utf-8').rpartition('---')[2]}", "utf-8")
    run("git", "commit", "-qam", "Revise", cwd=side)
    run("git", "worktree", "remove", "--force", side, cwd=project)

    started = time.perf_counter()
    run("git", "checkout", "-q", "side", cwd=project)
    ended, waits = time.perf_counter(), []
    for number in (0, len(changed) // 2, len(changed) - 1):
        found: list[str] = []
        while changed[number].relative_to(side / "memories").as_posix() not in found:
            waits += milliseconds(lambda query, found=found: found.extend(search(query)), [f"zq{number}x"])
    now = time.perf_counter()
    report(
        f"checkout of {len(changed):,} files, to searchable",
        f"{now - started:.1f} s, {ended - started:.1f} s of it git's",
    )
    report(f"  the {len(waits)} queries meanwhile", spread(waits))
    run("git", "checkout", "-q", "main", cwd=project)


def measure(project: Path, pid: int, queries: list[str], search: Callable[[str], list[str]]) -> None:
    report("idle daemon, share of a core", f"{idle_share(pid):.2%}")
    report("HNSW recall@10 against exact search", f"{graph_recall(project / 'memories', queries[:200]):.3f}")
    checkout(project, search)
