"""Keeps a store busy until it is killed, and prints a line of JSON for each thing that kb acknowledges.

Usage: python bench/worker.py FOLDER ACTIVITY SEED
"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trial import sentence

from kb.daemon.client import Client

Lines = Iterator[dict[str, Any]]


def saving(client: Client, chance: random.Random) -> Lines:
    saved = client.write("save", content=(text := sentence(chance)))
    yield {"text": text, "commit": saved["commit"]}
    saved = client.write("evolve", id=saved["memory"]["id"], content=(text := sentence(chance)), reason="correction")
    yield {"text": text, "commit": saved["commit"]}


def approving(client: Client, chance: random.Random) -> Lines:
    (proposal,) = client.write("propose", content=(text := sentence(chance)))
    yield {"proposed": text}
    yield {"text": text, "commit": client.write("approve", id=proposal["id"])["commit"]}


def indexing(client: Client, chance: random.Random) -> Lines:
    for number in chance.sample(range(40), 15):
        file = Path(client.folder, f"bulk-{number}.md")
        if chance.random() < 0.2:
            file.unlink(missing_ok=True)
        else:
            file.write_text(sentence(chance))
    yield {}
    client.read("index")


def committing_usage(client: Client, chance: random.Random) -> Lines:
    """Every memory is used once a turn."""
    client.write("delivered", ids=[memory["id"] for memory in client.read("list")])
    yield {"uses": 1}
    yield {"commit": client.write("usage", commit=True)["commit"]}


ACTIVITIES = {activity.__name__: activity for activity in (saving, approving, indexing, committing_usage)}

if __name__ == "__main__":
    client, chance = Client(sys.argv[1]), random.Random(sys.argv[3])
    while True:
        for line in ACTIVITIES[sys.argv[2]](client, chance):
            print(json.dumps(line), flush=True)
