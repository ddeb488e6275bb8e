"""How often labelled pairs of sentences are merged, or reported as conflicts.

    python bench/dedup.py DATA_FOLDER

The folder holds pairs/{paws,semantoneg,stsb}.jsonl, with the keys a, b and label. The rules were developed on the
even rows, so the odd rows are shown apart. The set named team is data/memory-pairs.txt, which is model-labelled.
Then it times the check before a save and `kb dedup` on retrieval/conala, and a batch of near-identical saves.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from harness import milliseconds, report, rows, run, scratch, spread, write_corpus

from kb import KnowledgeBase
from kb.curate.compare import NOMINATING_COSINE, Relation, compare
from kb.model.memory import Memory
from kb.models import load_models


def share(relations: list[Relation], wanted: Relation) -> str:
    return f"{relations.count(wanted) / len(relations):.1%}" if relations else "-"


def team_pairs() -> Iterator[dict[str, str]]:
    for section in Path(__file__).with_name("data").joinpath("memory-pairs.txt").read_text("utf-8").split("=== ")[1:]:
        label, *lines = section.strip().splitlines()
        yield from (dict(zip("ab", line.split(" || "), strict=True), label=label) for line in lines)


def report_pairs(folder: Path) -> None:
    encode = cache(load_models().encoder.encode_text)

    print("| Set | Label | Rows | Pairs | Merged | Merged, of those above .85 | Conflicts |\n" + "|---" * 7 + "|")
    for name in ("team", "paws", "semantoneg", "stsb"):
        groups: dict[tuple[str, str], list[tuple[Relation, float]]] = defaultdict(list)
        for number, pair in enumerate(team_pairs() if name == "team" else rows(folder / f"{name}.jsonl")):
            cosine = float(encode(pair["a"]) @ encode(pair["b"]))
            relation = compare(Memory(content=pair["a"]), Memory(content=pair["b"]), cosine).relation
            half = "all" if name == "team" else "odd" if number % 2 else "even"
            groups[pair["label"], half].append((relation, cosine))
        for (label, half), results in sorted(groups.items()):
            every = [relation for relation, _ in results]
            nominated = [relation for relation, cosine in results if cosine > NOMINATING_COSINE]
            merged = [share(relations, Relation.DUPLICATE) for relations in (every, nominated)]
            cells = [name, label, half, str(len(every)), *merged, share(every, Relation.CONFLICT)]
            print(f"| {' | '.join(cells)} |")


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
