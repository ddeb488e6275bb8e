"""What a save costs beyond git's own commit, a batch of 1,000 saves, and history in a repository of 5,000 commits.

Usage: python bench/writes.py DATA/retrieval/conala
"""

import random
import sys
from pathlib import Path
from statistics import median

from harness import KB, milliseconds, report, rows, run, scratch, spread, write_corpus

from kb import KnowledgeBase


def repository(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    run("git", "init", "-q", "-b", "main", cwd=folder)
    return folder


def saves(home: Path, source: Path) -> None:
    project = repository(write_corpus(source, home / "saves" / "memories").parent)
    run("git", "add", "-A", cwd=project)
    run("git", "commit", "-qm", "Start", cwd=project)
    texts = [row["q"] for row in rows(source / "queries.jsonl")]

    def by_git(number: int) -> None:
        run("git", "add", f"memories/fact/{number}.txt", cwd=project)
        run("git", "commit", "-qm", "Add", "--only", f"memories/fact/{number}.txt", cwd=project)

    with KnowledgeBase(project / "memories") as base:
        base.index()
        base.save("A first save loads what the others need")
        own, git = [], []
        for number, text in enumerate(texts[:60]):
            (project / f"memories/fact/{number}.txt").write_text(text)
            git += milliseconds(by_git, [number])
            own += milliseconds(base.save, [text])
        report("save, in process", spread(own))
        report("git add and commit alone", spread(git))
        report("save beyond git's own time", f"{median(own) - median(git):.1f} ms")
    run(KB, "--dir", project / "memories", "save", "A first save starts the daemon")
    whole = milliseconds(lambda text: run(KB, "--dir", project / "memories", "save", "--", text), texts[60:90])
    run(KB, "--dir", project / "memories", "daemon", "stop")
    report("kb save, whole process", spread(whole))

    with KnowledgeBase(repository(home / "batch") / "memories") as base:

        def batch(texts: list[str]) -> None:
            with base.batch():
                for text in texts:
                    base.save(text)

        [elapsed] = milliseconds(batch, [[row["text"] for row in rows(source / "corpus.jsonl")[:1000]]])
        report("1,000 saves in one batch", f"{elapsed / 1000:.1f} s")


def history(home: Path) -> None:
    project, chance, stream = repository(home / "history"), random.Random(1), []
    for number in range(5000):
        id = f"m{chance.randrange(250)}"
        text = f"---\nid: {id}\n---\nVersion {number} of this memory.\n"
        stream += ["commit refs/heads/main", f"committer Bench <bench@example.com> {1_700_000_000 + number * 60} +0000"]
        stream += ["data 4\nEdit", f"M 100644 inline memories/{id}.md", f"data {len(text)}", text]
    run("git", "fast-import", "--quiet", cwd=project, input="\n".join(stream) + "\n")
    run("git", "checkout", "-q", "main", cwd=project)
    kb = (KB, "--dir", project / "memories")
    try:
        times = milliseconds(lambda number: run(*kb, "history", f"m{number}.md"), range(31))
        report("kb history, 5,000 commits, daemon and cache cold", f"{times[0]:.0f} ms")
        report("kb history, warm, whole process", spread(times[1:]))
    finally:
        run(*kb, "daemon", "stop")
    with KnowledgeBase(project / "memories") as base:
        base.index()
        report("search", spread(milliseconds(base.search, ["version of a memory"] * 50)))
        past = milliseconds(lambda query: base.search(query, as_of="HEAD~2500"), ["version of a memory"] * 51)
        report("search --as-of, first and later", f"{past[0]:.0f} ms; {spread(past[1:])}")


if __name__ == "__main__":
    with scratch() as scratch_home:
        saves(scratch_home, Path(sys.argv[1]))
        history(scratch_home)
