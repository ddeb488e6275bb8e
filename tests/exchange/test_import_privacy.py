"""What is private stays out of the team's memories, and out of other projects."""

import json
import re
import shutil

import pytest
from conftest import Project

from kb import KnowledgeBase
from kb.config.personal import global_folder
from kb.model.memory import stable_id

SECRET = "Keep the pay review out of the stand-up."


def put(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return folder / name


def bring(project, name=None, **options):
    with KnowledgeBase(project.memories) as base:
        return base.import_(name and project.root / name, **options)


def brief(project, **about):
    with KnowledgeBase(project.memories) as base:
        return base.context(record=False, **about).text


def auto_memory(home, project):
    return home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project.root)) / "memory"


@pytest.fixture
def other(tmp_path):
    """Another project, in a folder of the same name."""
    return Project(tmp_path / "elsewhere/shop")


@pytest.mark.parametrize(
    ("list_of_ignored", "pattern"),
    [(".gitignore", "mine/"), ("a/.gitignore", "CLAUDE.md"), (".git/info/exclude", "a"), ("~", "**/mine/*.md")],
)
def test_walking_skips_and_reports_what_git_ignores(project, home, list_of_ignored, pattern):
    put(*((home, ".config/git/ignore") if list_of_ignored == "~" else (project.root, list_of_ignored)), pattern)
    put(project.root, "a/mine/CLAUDE.md", SECRET)
    put(project.root, "AGENTS.md", "Run the linter.")
    for scope in (None, "repo"):
        assert any("ignored by git" in (item.reason or "") for item in bring(project, scope=scope).items)
    assert "linter" in brief(project) and "pay review" not in brief(project) + project.git("log", "-p")


def test_a_tracked_file_is_shared_whatever_pattern_it_matches(project):
    put(project.root, "CLAUDE.md", "Run the linter.")
    project.commit()
    put(project.root, ".gitignore", "CLAUDE.md")
    assert [item.scope for item in bring(project).items] == ["repo"]


@pytest.mark.parametrize(
    ("file", "text", "named"),
    [
        ("mine/CLAUDE.md", SECRET, "mine/CLAUDE.md"),
        ("mine/notes/pay.md", SECRET, "mine"),
        ("mine/0001-pay.md", f"# Pay\n\n## Decision\n\n{SECRET}", "mine/0001-pay.md"),
        ("mine/x.jsonl", json.dumps({"content": SECRET}), "mine/x.jsonl"),
        ("mine/pay.md", SECRET, "AGENTS.md"),
        ("../outside/pay.md", SECRET, "AGENTS.md"),
        ("CLAUDE.local.md", SECRET, None),
    ],
)
def test_a_private_source_is_recalled_in_its_own_project_only(project, other, file, text, named):
    put(project.root, ".gitignore", "mine/\n*.local.md\n")
    source = put(project.root, file, text)
    if named == "AGENTS.md":
        (project.root / named).symlink_to(source)
    assert bring(project, named).created == 1
    assert bring(project, named).created == 0
    assert "pay review" in brief(project) + brief(project, paths="mine/a.py")
    assert "pay review" not in brief(other) + brief(other, paths="mine/a.py") + project.git("log", "-p")


def test_the_user_may_choose_to_share_an_ignored_file(project):
    put(project.root, ".gitignore", "CLAUDE.md")
    put(project.root, "CLAUDE.md", SECRET)
    bring(project, "CLAUDE.md")
    bring(project, "CLAUDE.md", scope="repo")
    assert "pay review" in project.git("log", "-p") and "recalled_in" not in project.git("log", "-p")


def test_two_projects_keep_their_own_copies_and_a_worktree_shares_its_projects(project, other, tmp_path):
    for each, port in ((project, 9000), (other, 7000)):
        put(each.root, "CLAUDE.local.md", f"- {SECRET}\n- My sandbox is on port {port}.\n")
        assert bring(each).created == 2
    project.git("worktree", "add", "-q", str(tmp_path / "branch"))
    for each, port in ((project, "9000"), (other, "7000"), (Project(tmp_path / "branch"), "9000")):
        assert re.findall(r"port (\d+)", brief(each)) == [port] and brief(each).count(SECRET) == 1


def test_another_project_cannot_find_match_or_be_checked_by_it_but_the_user_can_forget_it(project, other):
    put(project.root, ".gitignore", "mine.md")
    put(project.root, "mine.md", f"---\ntype: invariant\nforbid: salary\n---\n{SECRET}")
    id = bring(project, "mine.md").items[0].id
    with KnowledgeBase(project.memories) as own, KnowledgeBase(other.memories) as base:
        assert own.guard("salary", "a.txt") and not base.guard("salary", "a.txt")
        assert not base.search(SECRET, scope="global") and not base.list()
        assert own.save(SECRET, "invariant", scope="global").outcome == "created"
        assert id in [memory.id for memory in base.list(scope="global")]
        base.forget(id)
        assert id not in [memory.id for memory in own.list()]


def test_auto_memory_belongs_to_the_project_that_it_is_named_after(project, other, home):
    put(auto_memory(home, project), "pay.md", f"---\nname: Pay\ntype: project\n---\n{SECRET}")
    put(auto_memory(home, project), "me.md", "---\ntype: user\n---\nI am colour-blind.")
    put(home, ".claude/CLAUDE.md", "Answer tersely.")
    bring(other, auto_memory(home, project))
    bring(project, home / ".claude/CLAUDE.md")
    assert SECRET in brief(project) and SECRET not in brief(other)
    assert all(text in brief(each) for each in (project, other) for text in ("colour-blind", "tersely"))


def test_personal_notes_stored_without_their_project_find_it(project, other, home):
    put(project.root, "CLAUDE.local.md", SECRET)
    note = put(auto_memory(home, project), "host.md", "The staging host is slow.")
    header = "---\nid: {}\ncreated_at: 2026-01-01\nsource_tool: claude-code\n{}\n---\n{}\n"
    rule_id = stable_id("rule", stable_id("file", "CLAUDE.local.md"), "", SECRET)
    put(global_folder(), "fact/a.md", header.format(rule_id, "source_file: CLAUDE.local.md", SECRET))
    origin = "metadata: {imported_from: host.md}"
    put(global_folder(), "fact/b.md", header.format(stable_id("file", str(note)), origin, note.read_text()))
    assert SECRET in brief(project) and "staging" in brief(project) and brief(other) == ""
    assert (bring(project).created, bring(project, note.parent).created) == (0, 0)
    (project.root / "CLAUDE.local.md").unlink()
    assert SECRET in brief(project) and brief(other) == ""


@pytest.mark.parametrize("relocate", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_project_gets_its_notes_by_importing_again(project, tmp_path, relocate):
    put(project.root, "CLAUDE.local.md", SECRET)
    bring(project)
    relocated = Project(relocate(project.root, tmp_path / "store"))
    bring(relocated)
    assert brief(relocated).count(SECRET) == 1
    assert not project.root.exists() or SECRET in brief(project)
