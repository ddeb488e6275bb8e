"""A file that an editor is in the middle of saving does not look forgotten."""

import os
import threading

import pytest

from kb.store import folder


@pytest.mark.parametrize("begin", [lambda file: file.write_text(""), lambda file: os.rename(file, f"{file}~")])
def test_a_query_waits_for_the_rest_of_a_save(project, base, monkeypatch, begin):
    monkeypatch.setattr(folder, "_LONGEST_SAVE", 60)  # So that a busy machine cannot outlast it.
    file = project.write("a.md", "---\nid: queue\n---\nIt holds 20 jobs")
    assert base.get("queue")
    begin(file)
    ending = threading.Timer(0.05, file.write_text, ["---\nid: queue\n---\nIt holds 30 jobs"])
    ending.start()
    try:
        assert base.get("queue").content == "It holds 30 jobs"
    finally:
        ending.join()


def test_a_file_that_stays_empty_is_read_as_empty(project, base):
    file = project.write("a.md", "It holds 20 jobs")
    assert base.get("a.md").content
    file.write_text("")
    assert base.get("a.md").content == ""
