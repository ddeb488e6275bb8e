"""Indexing, query and save-to-searchable times and memory, in process and through the daemon. Linux only.

Usage: python bench/speed.py DATA/retrieval/conala
"""

import json
import sys
import time
from pathlib import Path
from statistics import median

from harness import KB, milliseconds, report, rows, run, scratch, spread, write_corpus

from kb import KnowledgeBase
from kb.daemon.client import Client


def memory_of(pid: int) -> str:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    now, peak = (int(status[name].split()[0]) // 1024 for name in ("VmRSS", "VmHWM"))
    return f"{now} MB, at most {peak} MB"


def seconds(action) -> str:
    return f"{milliseconds(lambda _: action(), [None])[0] / 1000:.2f} s"


def save_to_searchable(folder: Path, search, label: str) -> list[float]:
    """From just before an editor's write until a search returns the file."""

    def save_and_find(number: int) -> None:
        text, name = f"Quokkas of the {label} herd graze at dawn, tag qk{number}{label}", f"probe-{label}-{number}.md"
        (folder / name).write_text(f"---\ntype: fact\n---\n{text}\n")
        while name not in search(text):
            pass

    times = []
    for number in range(30):
        times += milliseconds(save_and_find, [number])
        time.sleep(0.05)
    return times


def main(source: Path) -> None:
    with scratch() as home:
        folder = write_corpus(source, home / "memories")
        queries, kb = [row["q"] for row in rows(source / "queries.jsonl")], (KB, "--dir", folder)
        client = Client(str(folder))
        try:
            started = time.perf_counter()
            report("cold start to first answer", seconds(lambda: run(*kb, "search", "warm up")))
            run(*kb, "index")
            report("cold start to full index", f"{time.perf_counter() - started:.2f} s")
            run(*kb, "daemon", "stop")
            report("restart to first answer", seconds(lambda: run(*kb, "search", "warm up")))
            status = json.loads(run(*kb, "index", "--json"))
            report("memories, refined", f"{status['memories']:,}, {status['refined']:,}")

            def over_http(query: str, **options) -> list[str]:
                return [hit["path"] for hit in client.read("search", query=query, **options)]

            report("query, daemon", spread(milliseconds(over_http, queries)))
            report("query --fast, daemon", spread(milliseconds(lambda query: over_http(query, fast=True), queries)))
            bare, whole = [], []
            for query in queries[:40]:
                bare += milliseconds(lambda _: run(sys.executable, "-c", "pass"), [None])
                whole += milliseconds(lambda query: run(*kb, "search", "--json", "--", query), [query])
            report(
                "kb search, whole process", f"{spread(whole)}; {median(whole) / median(bare):.1f} bare Python starts"
            )
            report("save to searchable, daemon", spread(save_to_searchable(folder, over_http, "daemon")))
            report("memory, daemon", memory_of(status["daemon"]["pid"]))
        finally:
            run(*kb, "daemon", "stop")

        with KnowledgeBase(folder) as base:
            base.index()

            def in_process(query: str) -> list[str]:
                return [hit.memory.path for hit in base.search(query)]

            report("query, in process", spread(milliseconds(in_process, queries)))
            report("save to searchable, in process", spread(save_to_searchable(folder, in_process, "python")))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
