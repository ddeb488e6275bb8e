"""Precision and recall of the default extractor, and its time and memory on transcripts of 100 MB.

Usage: python bench/extraction.py DATA_FOLDER [--show PART] [--skip-large]

DATA_FOLDER holds decision-sentences.jsonl (from cures-hub/cures-condec-jira, labelled by its authors) and, if present,
retrieval/locomo*/corpus.jsonl (LoCoMo, Maharana et al. 2024), whose small talk should yield nothing.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple, TextIO

from kb.learn.extractors import RuleExtractor
from kb.learn.turn import Turn

LABEL = re.compile(r"\{\{(\w+)\|(.*?)\}\}", re.DOTALL)
PARTS = ("development", "held-out", "independent")
LARGE_BYTES = 100_000_000


class Conversation(NamedTuple):
    domain: str
    turns: list[Turn]
    labels: list[tuple[str, str]]


def conversations(part: str) -> Iterator[Conversation]:
    text = (Path(__file__).parent / "data" / f"conversations-{part}.txt").read_text(encoding="utf-8")
    for block in re.split(r"^=== ", text, flags=re.MULTILINE)[1:]:
        title, *pieces = re.split(r"^(User|Assistant): ", LABEL.sub(r"\2", block), flags=re.MULTILINE)
        said = zip(pieces[::2], pieces[1::2], strict=True)
        turns = [Turn("user" if speaker == "User" else "assistant", words.strip()) for speaker, words in said]
        yield Conversation(title.partition(":")[0], turns, LABEL.findall(block))


def share(part: int, whole: int) -> str:
    return f"{part / max(whole, 1):.0%} ({part}/{whole})"


def covers(quotation: str, labelled: str) -> bool:
    """Most of the words of each are in the other."""
    ours, theirs = (set(re.findall(r"[a-z]+", text.lower())) for text in (quotation, labelled))
    return len(ours & theirs) >= max(0.8 * len(theirs), 0.5 * len(ours))


def score_conversations(part: str, show: bool) -> None:
    proposed = right = typed = labels = domains = total = 0
    for total, conversation in enumerate(conversations(part), 1):  # noqa: B007
        extractor, missed = RuleExtractor(), list(conversation.labels)
        for memory, quotation in extractor.extract(conversation.turns):
            label = next((label for label in missed if covers(quotation, label[1])), None)
            proposed += 1
            if label:
                missed.remove(label)
                right, typed = right + 1, typed + (label[0] == memory.type)
            elif show:
                print(f"  wrong: {memory.type}: {quotation}")
        for type, text in missed if show else ():
            print(f"  missed: {type}: {text}")
        labels += len(conversation.labels)
        domains += extractor.domains == [conversation.domain]
    print(
        f"{part}: precision {share(right, proposed)}, recall {share(right, labels)},"
        f" right type {share(typed, right)}, right domain {share(domains, total)}"
    )


def types_in(text: str) -> list[str]:
    return [found.memory.type for found in RuleExtractor(project="code").extract([Turn("user", text)])]


def score_public(data: Path) -> None:
    rows = [json.loads(line) for line in (data / "decision-sentences.jsonl").read_bytes().splitlines()]
    found = [(row["label"] == "decision", types_in(row["text"])) for row in rows]
    decisions = sum(is_decision for is_decision, _ in found)
    for name, hits in (
        ("any proposal", [is_decision for is_decision, types in found if types]),
        ("typed as decision", [is_decision for is_decision, types in found if "decision" in types]),
    ):
        print(
            f"decision sentences, {name}: precision {share(sum(hits), len(hits))}, recall {share(sum(hits), decisions)}"
        )
    turns = [
        Turn("user", json.loads(line)["text"], file.parent.name)
        for file in sorted(data.glob("retrieval/locomo*/corpus.jsonl"))
        for line in file.read_bytes().splitlines()
    ]
    if turns:
        print(f"small talk: {sum(1 for _ in RuleExtractor().extract(turns))} proposals from {len(turns)} turns")


def write_large(file: TextIO, format: str) -> None:
    """The development conversations over and over. Only `claude-code` has tool results, as real sessions do."""
    talks = [talk.turns for talk in conversations("development") if talk.domain == "code"]
    output = "".join(f"{line}\tresult = compute(value_{line})  # never cached\n" for line in range(60))
    file.write("[" * (format == "chatgpt"))
    for number in count():
        turns = talks[number % len(talks)]
        if format == "text":
            file.writelines(f"{turn.role.title()}: {turn.text}\n\n" for turn in turns)
        elif format == "chatgpt":
            nodes = {
                str(at): {"parent": str(at - 1), "message": {"author": {"role": role}, "content": {"parts": [text]}}}
                for at, (role, text, _) in enumerate(turns)
            }
            file.write("," * bool(number) + json.dumps({"id": str(number), "mapping": nodes}))
        else:
            for role, text, _ in turns:
                result = [("user", [{"type": "tool_result", "content": output}])] * (role == "assistant")
                for speaker, content in [(role, text), *result]:
                    print(json.dumps({"type": speaker, "sessionId": "s", "message": {"content": content}}), file=file)
        if number % 50 == 0 and file.tell() >= LARGE_BYTES:
            break
    file.write("]" * (format == "chatgpt"))


def time_large(format: str, name: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path, memories = Path(scratch, name), Path(scratch, "memories")
        memories.mkdir()
        with path.open("w", encoding="utf-8") as file:
            write_large(file, format)
        apart = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), scratch) | {"KB_DAEMON": "off"}
        command = [str(Path(sys.executable).with_name("kb")), "--dir", str(memories), "extract", str(path), "--json"]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | apart) as child:
            assert child.stdout
            proposals = json.load(child.stdout)
            usage = os.wait4(child.pid, 0)[2]
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        print(
            f"100 MB of {format}: {time.perf_counter() - start:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU),"
            f" {megabytes:.0f} MB at most, {len(proposals)} proposals"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", choices=PARTS, help="list the mistakes in one part")
    parser.add_argument("--skip-large", action="store_true")
    arguments = parser.parse_args()
    for part in PARTS:
        score_conversations(part, arguments.show == part)
    score_public(arguments.data)
    if not arguments.skip_large:
        for format, name in (("claude-code", "large.jsonl"), ("chatgpt", "large.json"), ("text", "large.txt")):
            time_large(format, name)


if __name__ == "__main__":
    main()
