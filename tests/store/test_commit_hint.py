import pytest

from kb import KnowledgeBase


@pytest.mark.parametrize("has_hook", [False, True])
def test_a_commit_that_git_itself_fails_blames_no_hook(project, has_hook):
    project.write("fact/a.md", "The queue holds 20 jobs.\n")
    project.commit()
    if has_hook:
        hook = project.root / ".git/hooks/commit-msg"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text("#!/bin/sh\n")
        hook.chmod(0o755)
    base = KnowledgeBase(project.memories)
    base.save("Lunch is at noon")
    blob = project.git("rev-parse", f"HEAD:{project.memories.name}/fact/a.md").strip()
    (project.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    note = base.save("The office has a blue door").note
    assert "invalid object" in note or "building trees" in note
    assert "commit_subject" not in note
