"""A memory's subject goes wherever the memory goes, and keeps it apart from others in the same words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.agents import framing
from kb.model.titles import titled, words
from kb.web import browsing

FEAR = "Afraid of dogs."
NAMED = {
    "file name": ("characters/Wren.md", FEAR),
    "title": ("characters/a.md", f"---\ntitle: Wren\n---\n{FEAR}"),
    "name": ("characters/a.md", f"---\nName: x\nname: Wren\n---\n{FEAR}"),
    "folder": ("characters/Wren/README.md", FEAR),
    "heading": ("a.md", f"---\ntype: character\ncontext: Wren\nmetadata: {{headings: Wren}}\n---\n{FEAR}"),
    "heading and reason": ("a.md", f"---\ntype: character\ncontext: Bitten\nmetadata: {{headings: Wren}}\n---\n{FEAR}"),
}


@pytest.mark.parametrize("way", NAMED)
def test_every_route_to_an_agent_names_the_subject(project, base, way):
    project.write(*NAMED[way])
    said = f"Wren: {FEAR}"
    (memory,) = base.list()
    assert memory.title == memory.to_json()["title"] == "Wren"
    for window in (None, 8_000, 32_000):
        assert said in base.context(window=window).text
    assert said in base.context("what is Wren afraid of?").text
    assert said in framing.hits([hit.to_json() for hit in base.search("Wren")])
    assert "title: Wren" in framing.memory(memory.to_json(), 0)
    assert said in framing.history([revision.to_json() for revision in base.history(memory.id)])
    assert browsing.browse(base.workspace)[0]["title"] == said
    base.pin(memory.id)
    base.export("agents-md")
    base.export("cursor")
    assert said in (project.root / "AGENTS.md").read_text()
    assert said in (project.root / ".cursor/rules/kb-always.mdc").read_text()


def test_the_commands_show_set_and_clear_a_title(project):
    id = project.json("save", FEAR, "--title", "Wren")["memory"]["id"]
    assert "Wren:" in project.kb("search", "dogs").stdout and f"Wren: {FEAR}" in project.kb("list").stdout
    assert project.json("save", FEAR, "--title", "Tobias")["outcome"] == "created"
    assert project.json("save", FEAR, "--title", "wren")["outcome"] == "merged"
    assert "title" not in project.json("evolve", id, "--title", "", "--reason", "correction")["memory"]


@pytest.mark.parametrize(
    "paths",
    [
        ("services/billing.md", "services/search.md"),
        ("billing/limits.md", "search/limits.md"),
        ("billing/index.md", "search/index.md"),
        ("chapters/1.md", "chapters/2.md"),
        ("2027-01-04.md", "2027-01-05.md"),
        ("C.md", "C++.md"),
        ("王芳.md", "李娜.md"),
        ("billing.md", "a.md"),
    ],
)
def test_equal_texts_about_two_subjects_stay_two(project, base, paths):
    for path in paths:
        project.write(path, "Retries a failed call three times.")
    project.commit()
    assert base.dedup(apply=True).merged == [] and len(base.list()) == 2
    assert len(base.context("how often is a failed call retried?").memories) == 2
    assert "duplicate" not in {problem.code for problem in base.lint()}


@pytest.mark.parametrize("paths", [("billing.md", "billing copy.md"), ("pnpm.md", "use-pnpm.md"), ("a.md", "b.md")])
def test_names_that_add_nothing_do_not_stop_a_merge(project, base, paths):
    for path in paths:
        project.write(path, "Use pnpm for installs.")
    project.commit()
    assert len(base.dedup(apply=True).merged) == 1


def test_a_text_is_not_merged_into_a_subject_that_it_does_not_name(project, base):
    project.write("characters/Wren.md", FEAR)
    assert base.save(FEAR, "character").outcome == "created"


def test_two_characters_may_differ(project, base):
    project.write("characters/Wren.md", "Is 30 years old.")
    project.write("characters/Tobias.md", "Is 41 years old.")
    assert base.dedup().conflicts == [] and "contradict" not in base.context().text


def test_the_name_finds_its_own_text(project, base):
    for name, port in (("billing", 8080), ("search", 9090), ("mailer", 2525)):
        project.write(f"services/{name}.md", f"Listens on port {port}.")
    for name in ("billing", "search", "mailer"):
        assert name in base.search(f"which port does {name} listen on?")[0].memory.path


def test_a_name_that_kb_chose_is_no_title_and_none_is_written(project, base):
    memory = base.save("The queue holds 20 jobs").memory
    assert base.evolve(memory.id, "Fifty jobs fit", reason="correction").memory.title is None
    file = project.write("Wren.md", FEAR)
    wren = base.get("Wren.md")
    wren.tags = ["cast"]
    base.save(wren)
    assert "title" not in file.read_text()


def test_a_long_text_is_not_replaced_by_its_name(project, base):
    filler = "The broker needed care at night again.\n\n" * 60
    project.write("a.md", f"---\nsummary: 011-delivery\n---\n{filler}Mail goes through an outbox table.\n\n{filler}")
    assert "outbox" in base.context("does mail go through an outbox table?").text
    assert "broker" in base.context().text


@given(st.text(min_size=1, max_size=20), st.text(max_size=40))
def test_a_titled_text_keeps_both(title, text):
    joined = titled(title, text)
    assert joined.endswith(text) and words(joined)[: len(words(title))] == words(title)
