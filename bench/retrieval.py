"""Recall@10 on the public retrieval sets, with one set of weights: refined, fast, and while refinement is under way.

Usage: python bench/retrieval.py DATA/retrieval
"""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from harness import report, rows, scratch, write_corpus

from kb import KnowledgeBase


def recalls(base, questions, fast=False):
    for question in questions:
        found = {Path(hit.memory.path).stem for hit in base.search(question["q"], fast=fast)}
        yield len(found & set(question["relevant"])) / len(question["relevant"])


def main(sets: Path) -> None:
    results = defaultdict(list)
    with scratch() as home:
        for source in sorted(sets.iterdir()):
            family, questions = source.name.rstrip("0123456789"), rows(source / "queries.jsonl")
            with KnowledgeBase(write_corpus(source, home / source.name)) as base:
                base.workspace.catch_up()
                # Step the refiner by hand, to measure at fixed points of its progress.
                index = base.workspace.engine().index
                base.workspace.engine().ready = lambda refine=True, index=index: index
                results[family, "fast"] += recalls(base, questions, fast=True)
                for share in (50, 90, 100):
                    while index.waiting > index.passages * (100 - share) / 100:
                        index.refiner.step()
                    results[family, f"{share}% refined"] += recalls(base, questions)
    for (family, state), values in results.items():
        report(f"Recall@10, {family}, {state} ({len(values)} questions)", f"{mean(values):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
