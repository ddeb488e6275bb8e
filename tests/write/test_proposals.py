"""Proposals and their review, through the command line and the Python API."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import KB

from kb import ChangedError, InvalidInputError, KnowledgeBase, Memory, NotFoundError, Proposal, SecretError
from kb.write.proposing import propose_many

RULE = "Retry webhooks three times"
TOKEN = "ghp" + "_" + "a1B2c3D4e5F6" * 3


def everything_git_holds(project):
    return project.git("log", "--all", "-p") + "".join(path.read_text() for path in project.memories.rglob("*.md"))


def test_a_proposal_is_nowhere_until_it_is_approved_and_its_quotation_never(project):
    near = project.json("save", "Webhooks are signed with HMAC")["memory"]
    project.kb("save", "The office closes at six")
    [proposal] = project.json(
        "propose", RULE, "--type", "pattern", "--quotation", "off the record", "--source", "codex"
    )
    assert (proposal["path"], proposal["status"]) == (None, "pending")
    assert RULE not in project.kb("search", RULE).stdout + project.kb("context", RULE).stdout
    assert project.git("status", "--porcelain", "--ignored") == ""
    assert project.json("status")["pending"] == 1
    listing = project.kb("pending").stdout
    assert all(part in listing for part in (RULE, "from codex", "off the record", f"nearest: {near['id']}"))

    project.git("checkout", "-qb", "feature")
    saved = project.json("approve", proposal["id"][:6])
    assert (saved["outcome"], saved["committed"], saved["branch"]) == ("created", True, "feature")
    assert (saved["memory"]["status"], saved["memory"]["source_tool"]) == ("active", "codex")
    assert project.json("search", RULE)[0]["id"] == proposal["id"]
    assert "off the record" not in everything_git_holds(project)
    assert project.json("pending") == []
    assert "already approved" in project.kb("approve", proposal["id"], status=1).stderr


def test_a_denied_proposal_is_not_proposed_again_even_reworded(project):
    [proposal] = project.json("propose", RULE)
    assert "waiting already" in project.kb("propose", RULE).stderr
    project.kb("deny", proposal["id"])
    assert "denied" in project.kb("propose", "Always retry the webhooks 3 times.", "--type", "pattern").stderr
    assert project.json("pending") == []
    assert len(project.json("propose", "Retry webhooks five times")) == 1


def test_approving_may_edit_and_a_bad_edit_leaves_the_proposal_waiting(base):
    [proposal] = base.propose(RULE)
    for edit in ({"type": "nonsense"}, {"content": " "}, {"content": f"Use {TOKEN}"}):
        with pytest.raises(InvalidInputError):
            base.approve(proposal.id, **edit)
    memory = base.approve(proposal.id, "Never retry payments", "Invariant").memory
    assert (memory.content, memory.type) == ("Never retry payments", "invariant")


def test_approving_deduplicates_and_reports_conflicts_in_one_batch(project, base):
    stored = base.save(RULE).memory
    same, other = (base.propose(text)[0] for text in ("Always retry webhooks three times", "Retry webhooks five times"))
    assert [each.matches[0].relation for each in base.pending()] == ["duplicate", "conflict"]
    with base.batch():
        merged, created = base.approve(same), base.approve(other)
    assert (merged.outcome, merged.memory.id, created.conflicts) == ("merged", stored.id, [stored.id])
    assert merged.commit == created.commit == project.git("rev-parse", "HEAD")


def test_a_change_and_a_retirement_wait_for_approval(base):
    stored = base.save("The queue holds 20 jobs", type="decision", tags=["queue"]).memory
    [change] = base.propose("The queue holds 50 jobs", target=stored.id, reason="Raised")
    assert base.get(stored.id).content == stored.content
    assert base.pending()[0].nearest.id == stored.id
    changed = base.approve(change.id).memory
    assert (changed.id, changed.type, changed.tags) == (stored.id, "decision", ["queue"])
    assert changed.content == "The queue holds 50 jobs"

    [retirement] = base.propose(target=stored.id, retire=True)
    assert base.search("queue")
    assert base.approve(retirement.id).memory.status == "resolved"
    assert base.search("queue") == []


def test_a_proposal_does_not_overwrite_what_happened_to_its_target_since(base):
    stored = base.save("The queue holds 20 jobs").memory
    [change] = base.propose("The queue holds 50 jobs", target=stored.id)
    base.evolve(stored.id, "The queue holds 80 jobs", reason="observation")
    with pytest.raises(ChangedError):
        base.approve(change.id)
    base.forget(stored.id)
    with pytest.raises(NotFoundError):
        base.approve(change.id)
    assert len(base.pending()) == 1


@pytest.mark.parametrize("field", ["content", "quotation", "reason", "source", "context", "tags"])
def test_a_secret_never_enters_the_queue(project, base, field):
    with pytest.raises(SecretError):
        base.propose(**{"content": RULE, field: f"see {TOKEN}"})
    assert not any(TOKEN.encode() in path.read_bytes() for path in project.root.rglob("*") if path.is_file())


def test_a_personal_proposal_never_lands_in_the_project(project, base):
    memory = base.approve(base.propose("I like short answers")[0], type="user").memory
    assert memory.namespace_id == "global"
    assert "short answers" not in everything_git_holds(project)


def test_bulk_proposing_leaves_out_all_that_is_known(base):
    base.save("Use early returns to reduce nesting")
    base.approve(base.propose("Pin images")[0], "Pin Docker images by digest")
    base.deny(base.propose("Use tabs")[0])
    texts = ["Prefer early returns over deep nesting", "Pin images", "Use tabs", f"Use {TOKEN}", RULE, RULE]
    assert [
        each.content for each in propose_many(base.workspace, [Proposal(memory=Memory(content=t)) for t in texts])
    ] == [RULE]


def test_worktrees_share_the_queue(project, tmp_path):
    project.kb("propose", RULE, KB_DAEMON="off")
    project.git("worktree", "add", "-q", tmp_path / "other")
    assert len(project.json("pending", cwd=tmp_path / "other", KB_DAEMON="off")) == 1


def test_a_proposal_cannot_restyle_the_terminal_or_forge_a_line(project):
    project.kb("propose", "Fine\x1b[2J\n  nearest: forged", "--quotation", "a\nb\x1b]0;x")
    listing = project.kb("pending").stdout
    assert "\x1b" not in listing and "\n  nearest" not in listing


def test_review_in_a_terminal_takes_one_key_a_decision(project, base, tmp_path):
    old = base.save("CI runs on Jenkins").memory
    for text in ("Use tabs", "Deploy on Fridays", "Pin images", "Be brief", "CI runs on Buildkite", "Later", "Last"):
        base.propose(text)
    editor = tmp_path / "editor.py"
    editor.write_text("import sys; open(sys.argv[1], 'w').write('Pin images by digest\\n')")
    ours, theirs = pty.openpty()
    environment = os.environ | {"EDITOR": f"{sys.executable} {editor}"}
    with subprocess.Popen(
        [KB, "review"], stdin=theirs, stdout=theirs, stderr=theirs, cwd=project.root, env=environment
    ) as review:
        os.close(theirs)
        try:
            steps = [(b" > ", b"xa"), (b" > ", b"d"), (b" > ", b"e"), (b" > ", b"t"), (b"back): ", b"voice\n")]
            for prompt, keys in [*steps, (b" > ", b"r"), (b" > ", b"s"), (b" > ", b"q"), (b"2 waiting", b"")]:
                screen = b""
                while prompt not in screen:
                    screen += os.read(ours, 4096)
                if keys:
                    os.write(ours, keys)
            assert review.wait(30) == 0
        finally:
            review.kill()
            os.close(ours)
    active = {memory.content: memory.type for memory in base.list() if memory.status == "active"}
    assert active == {
        "Use tabs": "fact",
        "Pin images by digest": "fact",
        "Be brief": "voice",
        "CI runs on Buildkite": "fact",
    }
    assert base.get(old.id).status == "superseded"
    assert [each.content for each in base.pending()] == ["Later", "Last"]


def test_review_without_input_decides_nothing(project):
    project.kb("propose", RULE)
    assert "1 waiting" in project.kb("review").stdout
    assert "none of the keys" in project.kb("review", input="yes please", status=1).stderr


def test_a_proposal_takes_its_arguments_as_a_save_does(base):
    [proposal] = base.propose(Memory(content=RULE, source_file=Path("src/hooks.py")), tags="billing, retries")
    assert (proposal.memory.tags, proposal.memory.source_file) == (["billing", "retries"], "src/hooks.py")


def test_a_password_in_quotes_in_the_header_does_not_wait(base):
    with pytest.raises(SecretError):
        base.propose(RULE, context='The worker sets password = "tulipgarden"')


def test_an_approved_correction_drops_the_wordings_of_the_old_text(project, base):
    project.write("a.md", f"---\nid: retry\nalso_said: [Webhooks get three retries]\n---\n{RULE}\n")
    [proposal] = base.propose("Retry webhooks five times", target="retry")
    assert base.approve(proposal).memory.also_said == []


def test_a_proposal_names_the_project_around_a_memory_folder_with_a_repository_of_its_own(project):
    project.git("init", "-q", "memories")
    with KnowledgeBase(project.memories) as base:
        assert base.propose(RULE)[0].memory.project == base.save("Deploys run on Fridays").memory.project
