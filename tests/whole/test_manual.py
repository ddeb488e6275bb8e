"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import subprocess
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from kb.model.types import BUILT_IN_TYPES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_first_day_goes_as_the_page_shows(tmp_path):
    root = tmp_path / "shop"
    root.mkdir()
    in_shell("git init -q && git commit -q --allow-empty -m Start", root)
    page = (ROOT / "docs/first-day.md").read_text()
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page, re.M | re.S):
        if language == "json":
            anyio.run(propose_as_the_agent, json.loads(block), root)
            continue
        assert language == "console" and block.startswith("$ ")
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, _, shown = step.partition("\n")
            printed = in_shell(command, root, keys="a\n")
            assert without_ids(printed) == without_ids(shown), command
    assert "credit note" in in_shell("git diff main", root)
    assert not in_shell("git status --porcelain", root)


def in_shell(command, root, keys=""):
    done = subprocess.run(command, shell=True, cwd=root, input=keys, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def without_ids(output):
    """A memory's id, its start in a file's name, and a commit's hash are each known by where they stand."""
    places = r"(?:(?<=Saved )|(?<=\[)|(?<=\] )|(?<=nearest: ))\w{10}\b|\b\w{10}(?=\)$)|\w{4}(?=\.md)|(?<=Committed )\w+"
    return re.sub(places, "ID", output, flags=re.M)


async def propose_as_the_agent(arguments, root):
    """Starts the server as `kb connect` has set it up."""
    entry = json.loads((root / ".mcp.json").read_text())["mcpServers"]["kb"]
    server = StdioServerParameters(command=entry["command"], args=entry["args"], cwd=root, env=dict(os.environ))
    async with Client(server, client_info=Implementation(name="claude-code", version="1")) as client:
        assert not (await client.call_tool("propose", arguments)).is_error


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_python_examples_run(project, monkeypatch, page):
    monkeypatch.chdir(project.root)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    for example in examples:
        exec(example, {})
    assert "queue" in project.git("log", "--format=%s")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_heading(page):
    for file, heading in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if heading:
            assert heading in [
                re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))
                for title in re.findall(r"^#+ (.*)", target.read_text(), re.M)
            ]


def test_the_table_of_types_is_the_real_one():
    rows = re.findall(
        r"^\| (\w+) \| `(\w+)` \| (\w+) \| ([\d.]+) \| ([\d.]+) \|", (ROOT / "docs/files.md").read_text(), re.M
    )
    assert [(name, domain, life, float(floor), float(boost)) for domain, name, life, floor, boost in rows] == [
        (spec.name, spec.domain, str(spec.half_life or "never"), spec.floor, spec.boost) for spec in BUILT_IN_TYPES
    ]
