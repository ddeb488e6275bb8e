"""What an agent is told, or refused, as it edits, runs a command and meets an error."""

import json

import pytest
from mcp_client import talk

from kb import Memory
from kb.agents.hooks.events import Event
from kb.errors import InvalidInputError

FORCE = "---\nid: force\nseverity: {}\nforbid_command: '^git push .*--force'\n---\nHistory is never rewritten.\n"
MEMORIES = {
    "tags": "---\nid: tags\ncommands: git tag*\n---\nOnly the release job marks versions.\n",
    "titles": "---\nid: titles\n---\nPR titles use the imperative.\n",
    "sync": "---\nid: sync\n---\nPass --frozen to `uv sync`, or the pins move.\n",
    "fetch": "---\nid: fetch\ntype: antipattern\n---\n`raw_fetch` skips the proxy; do not call it.\n",
    "mail": "---\nid: mail\ntype: invariant\n---\nA customer's email address never goes into the log.\n",
    "pool": "---\nid: pool\ntype: error\n---\nWhen the database says too many connections, stop the stray workers.\n",
    "queue": "---\nid: queue\n---\nThe export queue holds 20 jobs; `ls` and `git status` show nothing of it.\n",
}
TOO_MANY = (
    'Exit code 1\nTraceback (most recent call last):\n  File "a.py", line 1\nOperationalError: too many connections'
)
NO_DAEMON = {"KB_DAEMON": "off"}


@pytest.fixture
def shop(project):
    for name, text in (MEMORIES | {"force": FORCE.format("error")}).items():
        project.write(f"{name}.md", text)
    project.commit()
    return project


def hook(project, command, name="PreToolUse", environment=None, **fields):
    event = {"session_id": "one", "cwd": str(project.root), "hook_event_name": name, "tool_input": {"command": command}}
    done = project.kb("hook", "tool", input=json.dumps(event | fields), **environment or {})
    assert done.stderr == ""
    return done.stdout


def given(base, **action):
    return {memory.id for memory in base.context(record=False, **action).memories}


def test_each_action_gets_its_own_memories(shop, base):
    for command, expected in {
        "make && git tag v1": {"tags"},
        "uv sync": {"sync"},
        "git push": {"titles"},
        "gh pr create --fill": {"titles"},
        'echo "git tag" && ls && git status | grep x': set(),
    }.items():
        assert given(base, command=command) == expected, command
    assert given(base, written="page = raw_fetch(url)") == {"fetch"}
    assert given(base, written="log.info('new customer', email=customer.email_address)") == {"mail"}
    assert given(base, written="import os\ndef area(self):\n    return self.width * self.height") == set()
    assert given(base, error=TOO_MANY) == {"pool"}
    assert given(base, error="Exit code 1") == given(base, error="SyntaxError: invalid syntax") == set()


def test_mentions_follow_the_files(shop, base):
    assert given(base, command="uv sync") == {"sync"}
    shop.write("sync.md", MEMORIES["sync"].replace("uv sync", "uv lock"))
    assert given(base, command="uv sync") == set() and given(base, command="uv lock") == {"sync"}
    base.mute("sync")
    assert given(base, command="uv lock") == set()


def test_an_inferred_memory_keeps_to_its_paths_and_an_action_gets_few(shop, base):
    shop.write("web.md", "---\nid: web\npaths: web/**\n---\nWrap `load_page` in a spinner.\n")
    assert given(base, written="load_page()", paths="api/a.py") == set()
    for number in range(9):
        shop.write(f"c{number}.md", f"Commit messages for team {number} name board {number * 7}.\n")
    assert 0 < len(given(base, command="git commit")) <= 4


def test_commands_are_answered_with_no_daemon_and_no_model(shop, home):
    bare = NO_DAEMON | {"KB_MODEL_DIR": str(home / "none")}
    assert "release job" in hook(shop, "git tag v1", environment=bare)
    assert hook(shop, "git tag v2", environment=bare) == hook(shop, "ls", environment=bare) == ""
    edit = {"file_path": str(shop.root / "a.py"), "content": "page = raw_fetch(url, with_retries)\n"}
    assert "skips the proxy" in hook(shop, "", tool_input=edit, environment=bare)
    assert not (home / "none").exists()


def test_each_agent_is_told_the_cure_of_a_failure_and_nothing_on_success(shop):
    shop.kb("index")
    output = TOO_MANY.partition("\n")[2]
    for number, (name, failed, passed) in enumerate(
        [
            ("PostToolUseFailure", {"error": TOO_MANY}, {"error": TOO_MANY, "is_interrupt": True}),
            ("PostToolUse", {"turn_id": "t", "tool_response": output}, {"tool_response": "too many connections"}),
            ("postToolUseFailure", {"error_message": output}, {"error_message": ""}),
            ("postToolUse", *({"tool_output": json.dumps({"output": output, "exitCode": n})} for n in (1, 0))),
            ("AfterTool", *({"tool_response": {"llmContent": f"Output: {output}\nExit Code: {n}"}} for n in (1, 0))),
        ]
    ):
        assert hook(shop, "./serve", name, session_id=f"s{number}", **passed) == "", name
        assert "stray workers" in hook(shop, "./serve", name, session_id=f"s{number}", **failed), name


@pytest.mark.parametrize("environment", [NO_DAEMON, {}])
def test_a_forbidden_command_is_refused_in_each_dialect_even_if_muted(shop, environment):
    shop.kb("mute", "force", **environment)
    for name in ("PreToolUse", "preToolUse", "BeforeTool"):
        reply = hook(shop, "cd a && git push origin --force", name, environment)
        assert '"deny"' in reply and "never rewritten" in reply
    assert '"deny"' in hook(shop, ["bash", "-lc", "git push -u --force"], environment=environment)
    assert '"deny"' in hook(shop, "echo " + "x" * 50_000 + "; git push -u --force", environment=environment)
    assert "deny" not in hook(shop, "git commit -m 'no git push --force'", environment=environment)


def test_a_warning_lets_the_command_run_and_is_said_once(shop):
    shop.write("force.md", FORCE.format("warning"))
    reply = hook(shop, "git push --force", environment=NO_DAEMON)
    assert "deny" not in reply and reply.count("never rewritten") == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("force'", "force('"),
        ("force'", "force"),
        ("forbid_command", "  forbid_command"),
        ("forbid_command:", "forbid_command"),
        ("\n---\n", "\n"),
        ("severity: error", "<<<<<<< a\nseverity: error\n=======\nseverity: warning\n>>>>>>> b"),
    ],
)
def test_a_damaged_rule_still_refuses(shop, old, new):
    shop.write("force.md", FORCE.format("error").replace(old, new))
    assert '"deny"' in hook(shop, "git push --force", environment=NO_DAEMON)
    assert "cannot be read" in shop.kb("guard", "--command", "ls", status=1, **NO_DAEMON).stdout


def test_the_keys_are_saved_merged_proposed_and_shown(project, base):
    saved = project.json(
        *("save", "Only the job tags", "--command", "git tag*", "--applies-when", "cutting a release, or a fix"),
        *("--forbid-command", "^git tag"),
        **NO_DAEMON,
    )["memory"]
    assert saved["applies_when"] == ["cutting a release, or a fix"]
    again = base.save("Only the job tags", commands="gh release*", forbid_command="^git tag")
    assert again.outcome == "merged" and again.memory.commands == ["git tag*", "gh release*"]
    assert base.save("Only the job tags", forbid_command="^gh").outcome != "merged"
    base.approve(base.propose(target=saved["id"], applies_when="shipping")[0].id)
    shown = project.kb("show", saved["id"], **NO_DAEMON).stdout
    assert "shipping" in shown and "gh release*" in shown and "^git tag" in shown
    with pytest.raises(InvalidInputError, match="forbid_command is not a valid"):
        base.evolve(saved["id"], reason="correction", forbid_command="(")


def test_lint_and_diff_watch_over_a_forbidden_command(shop):
    shop.write("force.md", FORCE.format("error").replace("--force", "--force-with-lease"))
    assert "may catch less" in shop.kb("diff", "HEAD", **NO_DAEMON).stdout
    shop.write("force.md", FORCE.format("error").replace("--force", "("))
    assert "forbid_command is not a valid" in shop.kb("lint", status=1, **NO_DAEMON).stdout


@pytest.mark.parametrize(
    ("agent", "marks"),
    [
        ("claude", {"transcript_path": "/h/.claude/projects/a/b.jsonl", "model": "m"}),
        ("codex", {"transcript_path": "/h/.codex/sessions/rollout-1.jsonl"}),
        ("codex", {"transcript_path": None, "model": "m"}),
        ("gemini", {"transcript_path": "/h/.gemini/tmp/a/chats/session-1.jsonl", "timestamp": "2027-01-01"}),
        ("copilot", {"timestamp": "2027-01-01"}),
        ("cursor", {"cursor_version": "2", "transcript_path": None, "model": "m"}),
    ],
)
def test_agents_that_share_an_event_are_told_apart(agent, marks):
    assert Event("session-start", json.dumps({"hook_event_name": "SessionStart"} | marks).encode()).host.name == agent


@pytest.mark.parametrize(
    ("agent", "file", "shell"),
    [
        ("claude", ".claude/settings.json", "|Bash"),
        ("cursor", ".cursor/hooks.json", "|Shell"),
        ("gemini", ".gemini/settings.json", "|run_shell_command"),
    ],
)
def test_connecting_again_adds_the_shell_in_place(project, agent, file, shell):
    project.kb("connect", agent)
    current = (project.root / file).read_text()
    (project.root / file).write_text(current.replace(shell, ""))
    project.kb("connect", agent)
    assert shell in current and (project.root / file).read_text() == current


def test_a_neighbours_matcher_is_not_widened(project):
    project.kb("connect", "claude")
    file = project.root / ".claude/settings.json"
    settings = json.loads(file.read_text().replace("|Bash", ""))
    settings["hooks"]["PreToolUse"][0]["hooks"].append({"type": "command", "command": "./check"})
    file.write_text(json.dumps(settings))
    project.kb("connect", "claude")
    theirs, ours = json.loads(file.read_text())["hooks"]["PreToolUse"]
    assert "Bash" not in theirs["matcher"] and len(theirs["hooks"]) == 1 and "Bash" in ours["matcher"]


def test_a_memory_that_has_the_keys_among_its_extra_ones_is_saved(base):
    listed = base.save(Memory(content="Only the job tags.", extra={"commands": "git tag*", "owner": "ops"})).memory
    assert (listed.commands, listed.extra) == (["git tag*"], {"owner": "ops"})
    mapped = base.save(Memory(content="The build is slow.", extra={"commands": {"build": "make"}})).memory
    assert mapped.metadata["commands"] == {"build": "make"}


def test_an_agent_proposes_the_keys_and_may_give_one_string_for_a_list(shop, base):
    async def conversation(call, client):
        keys = {"commands": "make ship*", "applies_when": ["shipping"], "forbid_command": "^rsync", "severity": "error"}
        assert "is pending" in await call("propose", content="Ship with make, on weekdays.", **keys)

    talk(shop.root, conversation)
    assert base.guard_command("rsync a b") == []
    saved = base.approve(base.pending()[0].id).memory
    assert (saved.commands, saved.applies_when) == (["make ship*"], ["shipping"])
    assert [finding.level for finding in base.guard_command("rsync a b")] == ["error"]


def test_what_a_read_prints_is_no_error(shop, base):
    assert given(base, command="cat server.log | tail", error=TOO_MANY) == set()
