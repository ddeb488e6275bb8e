"""How often labelled pairs of sentences are merged, or reported as conflicts.

    python bench/dedup.py DATA_FOLDER

The folder holds pairs/{paws,semantoneg,stsb}.jsonl, with the keys a, b and label. These are not memories, so only their
pairs that must not merge are counted. The sets memory-pairs and memory-pairs-held-out are in data, and model-labelled.
Then it times the check before a save and `kb dedup` on retrieval/conala, and a batch of near-identical saves.
"""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from harness import milliseconds, report, rows, run, scratch, spread, write_corpus

from kb import KnowledgeBase
from kb.config.model_choice import load_models
from kb.dedup.compare import Relation, compare
from kb.model.memory import Memory


def memory_pairs(name: str) -> Iterator[dict[str, str]]:
    for section in Path(__file__).with_name("data").joinpath(f"{name}.txt").read_text("utf-8").split("=== ")[1:]:
        label, *lines = section.strip().splitlines()
        yield from (dict(zip("ab", line.split(" || "), strict=True), label=label) for line in lines)


def report_pairs(folder: Path) -> None:
    encode = cache(load_models().encoder.encode_text)
    sets = {name: list(memory_pairs(name)) for name in ("memory-pairs", "memory-pairs-held-out")}
    for name in ("paws", "semantoneg", "stsb"):
        sets[name] = [pair for pair in rows(folder / f"{name}.jsonl") if pair["label"] != "same"]

    print("| Set | Label | Pairs | Merged | Conflicts |\n" + "|---" * 5 + "|")
    for name, pairs in sets.items():
        counts: dict[str, Counter[Relation]] = defaultdict(Counter)
        for pair in pairs:
            one, other = (Memory(content=pair[side]) for side in "ab")
            verdict = compare(one, other, cosine=1.0)
            if verdict.relation is Relation.DUPLICATE:
                verdict = compare(one, other, float(encode(one.content) @ encode(other.content)))
            counts[pair["label"]][verdict.relation] += 1
        for label, count in counts.items():
            print(f"| {name} | {label} | {count.total()} | {count[Relation.DUPLICATE]} | {count[Relation.CONFLICT]} |")


def report_times(retrieval_set: Path) -> None:
    with scratch() as home, KnowledgeBase(write_corpus(retrieval_set, home / "memories")) as base:
        texts = [row["q"] for row in rows(retrieval_set / "queries.jsonl")]
        base.similar(texts[0])
        report("looking for one text's duplicates and conflicts", spread(milliseconds(base.similar, texts)))
        [elapsed] = milliseconds(base.dedup, [False])
        report(f"dedup of {len(base.list()):,} memories", f"{elapsed / 1000:.1f} s")


def report_batch() -> None:
    texts = [
        f"Service number {number} listens on port {8000 + number} in region {number % 7}" for number in range(1000)
    ]
    with scratch() as home:
        run("git", "init", "-q", home / "project")
        with KnowledgeBase(home / "project" / "memories") as base:
            start = time.perf_counter()
            with base.batch():
                for text in texts:
                    base.save(text)
            report("1,000 near-identical saves in one batch", f"{time.perf_counter() - start:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    report_pairs(data / "pairs")
    report_times(data / "retrieval" / "conala")
    report_batch()


if __name__ == "__main__":
    main()
