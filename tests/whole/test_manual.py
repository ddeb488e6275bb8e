"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from kb.model.types import BUILT_IN_TYPES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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
                title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", target.read_text(), re.M)
            ]


def test_the_table_of_types_is_the_real_one():
    rows = re.findall(
        r"^\| (\w+) \| `(\w+)` \| (\w+) \| ([\d.]+) \| ([\d.]+) \|", (ROOT / "docs/files.md").read_text(), re.M
    )
    assert [(name, domain, life, float(floor), float(boost)) for domain, name, life, floor, boost in rows] == [
        (spec.name, spec.domain, str(spec.half_life or "never"), spec.floor, spec.boost) for spec in BUILT_IN_TYPES
    ]
