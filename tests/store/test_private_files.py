"""A file that the user has not given to git stays out of it, whatever kb does to that file."""

import pytest

TEAM = "Deploys are frozen during the audit"
PRIVATE = f"---\ncontext: Heard over lunch with Quillon\n---\n{TEAM}\n"


def published(project):
    return project.git("log", "--all", "-p", "--format=%B") + project.git("diff", "--cached")


def by_way_of_a_link(project, base, other):
    base.link(other, "related", "audit.md")


def by_sharing_uses(project, base, other):
    assert base.context("are deploys frozen during the audit?").text
    assert base.usage(commit=True).written


def by_redirecting_links(project, base, other):
    dropped = base.save("Invoices are numbered without gaps").memory
    project.write("audit.md", PRIVATE.replace("---\n", f"---\nrelated: [{dropped.id}]\n", 1))
    assert base.merge(other, dropped).committed
    assert base.get("audit.md").related == [other.id]


def by_restoring(project, base, other):
    base.forget("audit.md")
    assert not base.restore("audit.md").committed


ROUTES = {
    "forget": lambda project, base, other: base.forget("audit.md"),
    "evolve": lambda project, base, other: base.evolve("audit.md", "Deploys go on", reason="correction"),
    "retag": lambda project, base, other: base.evolve("audit.md", tags=["audit"], reason="correction"),
    "edit": lambda project, base, other: base.edit("audit.md", PRIVATE.replace("frozen", "slow")),
    "pin": lambda project, base, other: base.pin("audit.md"),
    "merge it away": lambda project, base, other: base.merge(other, "audit.md"),
    "merge into it": lambda project, base, other: base.merge("audit.md", other),
    "restate it": lambda project, base, other: base.save(TEAM),
    "lint": lambda project, base, other: base.lint(fix=True),
    "link": by_way_of_a_link,
    "usage": by_sharing_uses,
    "redirect": by_redirecting_links,
    "restore": by_restoring,
}


@pytest.mark.parametrize("route", ROUTES)
def test_no_command_commits_an_untracked_file(project, base, route):
    other = base.save("Thumbnails are cut on upload").memory
    project.write("audit.md", PRIVATE)
    id = base.get("audit.md").id
    ROUTES[route](project, base, other)
    for memory in base.list():
        base.pin(memory.id)
    assert not [word for word in ("Quillon", "Deploys", "audit.md") if word in published(project)]
    assert f"memories/{other.path}" in project.git("ls-tree", "-r", "--name-only", "HEAD")
    assert "Quillon" in base.history(id)[0].text


@pytest.mark.parametrize("created", ["2020-01-01", "2999-01-01"])
def test_dedup_commits_its_other_merges_and_names_no_private_memory(project, base, created):
    project.write("frozen.md", f"---\ncreated: 2024-01-01\n---\n{TEAM}\n")
    for name in ("lunch", "noon"):
        project.write(f"{name}.md", "Lunch is at noon\n")
    project.commit()
    project.write("audit.md", PRIVATE.replace("---\n", f"---\ncreated: {created}\n", 1))
    assert len(base.dedup(apply=True).merged) == 2
    assert "Quillon" not in published(project) and "Deploys" not in project.git("log", "--format=%B")
    assert project.git("ls-tree", "--name-only", "HEAD:memories").split() == ["frozen.md", "kb.toml", "lunch.md"]


def test_a_file_that_was_taken_out_of_git_or_only_staged_is_forgotten_without_a_commit(project, base):
    file = project.write("once.md", "Shared once\n")
    project.commit()
    project.git("rm", "--cached", file)
    project.git("commit", "-m", "Keep it to myself")
    file.write_text(PRIVATE)
    project.git("add", project.write("staged.md", "Quillon is leaving\n"))
    for path in ("once.md", "staged.md"):
        assert "kb restore" in base.forget(path).note
    assert "Quillon" not in published(project) and project.git("status", "--porcelain") == ""
    assert base.restore("staged.md").memory.content == "Quillon is leaving"


def test_a_save_that_was_left_to_the_user_stays_so_until_it_is_staged(project, base):
    memory = base.save("Quillon is leaving", commit=False).memory
    assert "git add" in base.pin(memory.id).note
    project.git("add", "-A")
    assert base.unpin(memory.id).committed
