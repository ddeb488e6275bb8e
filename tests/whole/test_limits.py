"""Far past each stated limit, the real command names it within a cap on memory and processor time."""

import json
import os
import resource
import subprocess
import sys

import pytest
from conftest import KB

from kb import Memory
from kb.config.personal import settings_file
from kb.daemon.client import Client
from kb.errors import InvalidInputError
from kb.model.proposal import Proposal
from kb.store.state.proposal_queue import MOST_PENDING, ProposalStore

MEMORY_CAP = 600 << 20
SECONDS_CAP = 10
ENDLESS = "/dev/zero"
HUGE = 4 << 30
TURN = json.dumps({"role": "user", "content": "Hello. " * 200}) + "\n"
RULE = "---\nforbid: 'print'\n---\nNever print.\n"
LAUGHS = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(30))


def extractor(script):
    return f"[extractor]\ncommand = {json.dumps([sys.executable, '-c', script])}\n"


# The command; the files, as a text or as (a start, a size); and what must be said.
LIMITS = {
    "memory file": ("lint", {"memories/a.md": ("a", HUGE)}, "larger than 5 MB"),
    "header": ("lint", {"memories/a.md": "---\n" + "a: b\n" * 900_000 + "---\na"}, "larger than 64 KB"),
    "header nesting": ("lint", {"memories/a.md": f"---\na: {'[' * 30_000}{']' * 30_000}\n---\na"}, "20 deep"),
    "header aliases": ("lint", {"memories/a.md": f"---\nk0: &k0 a\n{LAUGHS}---\na"}, "aliases are not allowed"),
    "id": ("lint", {"memories/a.md": f"---\nid: {'a' * 60_000}\n---\na"}, "one short line"),
    "folder nesting": ("lint", {"memories/" + "a/" * 200 + "a.md": "a"}, "more than 64 deep"),
    "team settings": ("list", {"memories/kb.toml": ("format = 1\n", HUGE)}, "at most 1 MB"),
    "text on standard input": (f"save - < {ENDLESS}", {}, "larger than 5 MB"),
    "text with its header": ("save - < text", {"text": "word " * (1 << 20)}, "larger than 5 MB"),
    "hits": ("search a -n 1000000000", {}, "from 1 to 1000"),
    "budget": ("context a --budget 1000000000", {}, "1,000,000 tokens"),
    "proposal": ("propose - < text", {"text": "word " * 1_000_000}, "at most 100,000 characters"),
    "guarded input": (f"guard - < {ENDLESS}", {"memories/a.md": RULE}, "larger than 50 MB"),
    "guarded file": ("guard a.py", {"memories/a.md": RULE, "a.py": ("a" * 10_000, HUGE)}, "larger than 50 MB"),
    "hook input": (f"hook prompt < {ENDLESS}", {}, "larger than 30 MB"),
    "imported Markdown": ("import AGENTS.md", {"AGENTS.md": ("a", HUGE)}, "larger than 2 MB"),
    "imported JSON": ("import a.jsonl", {"a.jsonl": ("{", HUGE)}, "larger than 500 MB"),
    "imported nesting": ("import a.json", {"a.json": '{"a":' * 1_000_000}, "not valid JSON"),
    "imported patterns": ("import a.mdc", {"a.mdc": f"---\nglobs: {'{a,b}' * 10_000}\n---\nUse tabs."}, "20,000"),
    "transcript line": ("extract a.jsonl", {"a.jsonl": (TURN, MEMORY_CAP)}, "1 broken line"),
    "transcript nesting": ("extract a.json", {"a.json": "[\n" * 5_000_000}, "more than 200 deep"),
    "model requests": ("extract a.jsonl", {"a.jsonl": TURN * 5000, "settings": extractor("")}, "500 requests"),
    "model output": (
        "extract a.jsonl",
        {"a.jsonl": TURN, "settings": extractor("while True: print('a' * 100_000)")},
        "more than 10 MB",
    ),
    "agent settings": ("connect claude", {".mcp.json": ("{", HUGE)}, "at most 2 MB"),
    "exported file": ("export agents-md", {"AGENTS.md": ("a", HUGE)}, "at most 20 MB"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))


def capped(project, command):
    environment = os.environ | {"KB_DAEMON": "off", "OPENBLAS_NUM_THREADS": "1"}
    options = {"shell": True, "capture_output": True, "text": True, "timeout": 60, "preexec_fn": cap}
    done = subprocess.run(f"exec '{KB}' {command}", cwd=project.root, env=environment, **options)
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr[-2000:]
    return done.stdout + done.stderr


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_is_named_quickly(project, limit):
    command, files, message = LIMITS[limit]
    for name, content in files.items():
        file = settings_file() if name == "settings" else project.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else content[0])
        if not isinstance(content, str):
            os.truncate(file, content[1])  # The rest takes no room on the disk.
    assert message in capped(project, command)


def test_a_long_row_of_tildes_is_read_quickly(project):
    project.write("a.md", "See [[b]].\n" + "~" * 1_000_000 + "`")
    assert "See [[b]]." in capped(project, "list")


def test_a_full_queue_takes_no_further_proposal(project, base):
    store = ProposalStore(base.state_folder)
    store.add((Proposal(memory=Memory(content=f"Note {n}"), source="test"), str(n)) for n in range(MOST_PENDING))
    assert "at most 10,000 proposals" in capped(project, "propose 'One more'")
    assert store.count() == MOST_PENDING


def test_the_daemon_refuses_a_huge_request_and_lives(project):
    client = Client(str(project.memories))
    pid = client.read("status")["daemon"]["pid"]
    with pytest.raises(InvalidInputError, match="larger than 32 MB"):
        client.write("save", content="a" * (60 << 20))
    assert client.ping()["pid"] == pid
