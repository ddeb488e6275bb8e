"""Faults that similar tools have had, and that no one feature's tests cover."""

import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from mcp_client import talk

from kb import KnowledgeBase


def test_three_mcp_servers_and_the_command_line_write_during_rebuilds(project, base):
    def agent(number):
        async def conversation(call, client):
            for port in range(50):
                await call("propose", content=f"Agent {number} opened port {number}{port:03}", type="episodic")

        talk(project.root, conversation)

    def person():
        for port in range(50):
            project.kb("save", f"The command line opened port 9{port:03}", "--type", "episodic")

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(person), *(pool.submit(agent, number) for number in (1, 2, 3))]
        while wait(writers, timeout=0.5).not_done or base.waiting():
            shutil.rmtree(project.root / ".git" / "kb-cache", ignore_errors=True)
            with KnowledgeBase(project.memories) as rebuilt, rebuilt.batch():
                rebuilt.index()
                for proposal in rebuilt.pending(compare=False):
                    rebuilt.approve(proposal)
        for writer in writers:
            writer.result()
    status = project.json("index")
    assert status["memories"] == status["refined"] == len(project.git("ls-files", "*.md").split()) == 200


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_reindexing_one_file_of_3000_keeps_the_rest_and_memory_levels_off(project, base):
    def megabytes_after_edits(numbers):
        for number in numbers:
            project.write("0.md", f"Parcel 0 is at depot {number}.")
            assert base.search(f"parcel 0 depot {number}", fast=True)[0].memory.path == "0.md"
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6

    for number in range(3000):
        project.write(f"{number}.md", f"Parcel {number}.")
    assert base.index().refined == 3000
    warm = megabytes_after_edits(range(5000, 5050))
    assert megabytes_after_edits(range(6000, 6200)) < warm + 15
    assert base.status().memories == 3000 and base.search("parcel 2999")[0].memory.path == "2999.md"


def test_indexing_changes_no_byte_of_an_odd_file(project):
    files = {
        "mark.md": b"\xef\xbb\xbf---\r\ntype: fact\r\n---\r\nA note with a mark.",
        "blank.md": b"\n---\ntype: fact\n---\nA note after a blank line.\n",
        "half.md": b"---\ntype: fact\ntags: [a note that was cut sho",
    }
    written = [project.write(name, data).stat().st_mtime_ns for name, data in files.items()]
    assert project.json("index")["memories"] == len(project.json("search", "note")) == 3
    assert {file.name: file.read_bytes() for file in project.memories.glob("*.md")} == files
    assert [(project.memories / name).stat().st_mtime_ns for name in files] == written


def test_a_bare_date_passes_through_every_command_that_prints_json(project):
    project.write("a.md", "---\nid: offer\nexpires: 2027-03-01\nmetadata: {until: 2027-03-01}\n---\nThe offer ends.")
    project.commit()
    showing = ["show offer", "list", "search offer", "context offer", "usage", "pin offer", "mute offer"]
    for command in showing:
        assert '"expires": "2027-03-01"' in json.dumps(project.json(*command.split())), command
    for command in ("history offer", "status", "index", "lint", "stale", "dedup", "diff HEAD~2", "guard", "pending"):
        assert isinstance(project.json(*command.split()), list | dict)
    assert json.loads(project.kb("export", "jsonl").stdout)["metadata"] == {"until": "2027-03-01"}
