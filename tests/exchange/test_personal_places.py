"""A personal memory stays personal, stays with its project, and is named where that cannot be told."""

import shutil

import pytest
from conftest import Project
from test_import_privacy import SECRET, auto_memory, brief, bring, put

from kb import KnowledgeBase
from kb.config.personal import global_folder
from kb.model.memory import stable_id


@pytest.fixture
def other(tmp_path):
    return Project(tmp_path / "elsewhere/shop")


def imported_by_first_release(id, origin, text=SECRET):
    header = f"id: {id}\ncreated_at: 2026-01-01\nsource_tool: claude-code\nmetadata: {{imported_from: {origin}}}"
    put(global_folder(), f"fact/{id}.md", f"---\n{header}\n---\n{text}\n")


def complaints(project):
    return [problem["message"] for problem in project.json("status", KB_DAEMON="off")["problem_list"]]


@pytest.mark.parametrize(
    "name",
    [
        "CLAUDE.md",
        ".cursorrules",
        ".config/some-agent/AGENTS.md",
        ".some-agent/steering/style.md",
        "Library/Application Support/Editor/User/prompts/style.instructions.md",
        "Documents/Cline/Rules/style.md",
        "../settings/some-agent/AGENTS.md",
    ],
)
def test_the_users_own_rules_are_for_all_their_projects(project, other, home, monkeypatch, name):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home.parent / "settings"))
    bring(project, put(home, name, f"- {SECRET}"), format="rules")
    assert SECRET not in project.git("log", "-p") and SECRET in brief(project) and SECRET in brief(other)


@pytest.mark.parametrize("link", [".tool", ".config/tool", ".tool/deep/rules"])
def test_settings_that_are_linked_from_a_repository_of_dotfiles_are_personal(project, other, home, link):
    dotfiles = Project(home / "dotfiles")
    shutil.rmtree(dotfiles.memories)
    put(dotfiles.root, "tool/AGENTS.md", SECRET)
    (home / link).parent.mkdir(parents=True, exist_ok=True)
    (home / link).symlink_to(dotfiles.root / "tool")
    bring(project, home / link / "AGENTS.md")
    assert SECRET not in project.git("log", "-p") and SECRET in brief(project) and SECRET in brief(other)


@pytest.mark.parametrize("name", [".tool/memories/pay.md", "work/CLAUDE.md"])
def test_a_tools_notes_and_the_rules_above_a_project_are_personal(home, other, name):
    project = Project(home / "work/shop")
    bring(project, put(home, name, SECRET))
    assert SECRET in brief(project) and SECRET not in project.git("log", "-p") + brief(other)


def test_a_checkout_in_a_hidden_folder_keeps_its_rules_to_itself(project, home):
    inside = Project(home / ".tool/worktrees/app")
    file = put(inside.root, "CLAUDE.md", SECRET)
    bring(project, file)
    assert SECRET not in brief(project) and SECRET in brief(inside)
    assert [item.scope for item in bring(inside, scope="repo").items] == ["repo"]


def test_notes_follow_a_project_that_moves_though_another_takes_its_place(project, other, tmp_path):
    put(project.root, "CLAUDE.local.md", SECRET)
    bring(project)
    moved = Project(shutil.move(project.root, tmp_path / "renamed"))
    assert len(complaints(other)) == 1
    assert SECRET in brief(moved) and not complaints(other) and brief(other) == ""
    project.root.mkdir()
    assert SECRET in brief(moved)


def test_an_old_import_outlasts_a_change_of_its_text_and_then_of_its_source(project, other):
    source = put(project.root, "CLAUDE.local.md", SECRET)
    imported_by_first_release("mine", "CLAUDE.local.md")
    with KnowledgeBase(other.memories) as base:
        base.evolve("mine", "Keep salaries out of meetings.", reason="correction")
    assert "salaries" in brief(project)
    source.unlink()
    assert "salaries" in brief(project) and brief(other) == "" and not complaints(other)


def test_an_old_auto_memory_keeps_to_its_project_when_its_folder_is_gone(project, other, home):
    imported_by_first_release(stable_id("file", str(auto_memory(home, project) / "pay.md")), "pay.md")
    imported_by_first_release("terse", "CLAUDE.md", "Answer tersely.")
    put(home, ".claude/rules/tone.md", "- Be kind.")
    imported_by_first_release("kind", "tone.md", "Be kind.")
    assert SECRET not in brief(other) and SECRET in brief(project)
    assert all(text in brief(each) for each in (project, other) for text in ("tersely", "kind"))


@pytest.mark.parametrize("origin", ["CLAUDE.local.md", "MEMORY.md", "pay.md"])
def test_a_memory_whose_project_is_unknown_is_named_until_it_is_claimed(project, other, origin):
    imported_by_first_release("mine", origin)
    assert "kb claim mine" in complaints(project)[0]
    for command in ("context", "list", "lint"):
        done = project.kb(command, KB_DAEMON="off")
        assert "mine" in done.stderr and "kb claim" in done.stderr and SECRET not in done.stdout + done.stderr
    project.kb("claim", "mine", KB_DAEMON="off")
    assert SECRET in brief(project) and brief(other) == "" and not complaints(other)
    project.kb("claim", "mine", "--everywhere", KB_DAEMON="off")
    assert SECRET in brief(other) and SECRET not in project.git("log", "-p")
