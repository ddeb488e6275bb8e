"""A user's program may load kb and its native libraries in any order."""

import subprocess
import sys

import pytest

PROGRAM = """
import {order}
from indexer.index import on_disk
from kb import KnowledgeBase

on_disk.LARGE_STORE = on_disk.GRAPH_ROWS = 10
with KnowledgeBase("{folder}") as base:
    assert base.index().refined == 31
    print(base.search("money")[0].memory.path)
"""
USED = "usearch.index; usearch.index.Index(ndim=4).save(); import "


@pytest.mark.parametrize(
    "order",
    [
        "usearch.index, kb",
        "usearch, onnxruntime, numkong, kb",
        "numkong, usearch.index, onnxruntime",
        "kb, usearch.index, onnxruntime",
        "onnxruntime, numkong, usearch.index",
        USED + "onnxruntime",
    ],
)
def test_search_refinement_and_graphs_work_after_any_imports(project, monkeypatch, order):
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    project.write("cents.md", "Amounts are stored as integer cents.")
    for number in range(30):
        project.write(f"{number}.md", f"Worker {number} restarts at night.")
    program = PROGRAM.format(order=order, folder=project.memories)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "cents.md\n"), done.stderr
    assert list((project.root / ".git").rglob("refined.usearch"))
