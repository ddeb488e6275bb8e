"""A file's path is resolved against its own checkout."""

import json
import uuid

import pytest
from conftest import Project
from mcp_client import talk

RULE = "---\nid: {0}\ntype: invariant\nseverity: error\npaths: ['{1}']\nforbid: '{0}'\n---\nNever write {0}.\n"


@pytest.fixture
def shop(project, monkeypatch):
    monkeypatch.setenv("KB_DAEMON", "off")
    project.write("debugger.md", RULE.format("debugger", "src/**"))
    project.commit()
    return project


def tool(shop, cwd, *options, environment=None, **arguments):
    event = {"session_id": uuid.uuid4().hex, "cwd": str(cwd), "tool_input": arguments}
    done = shop.kb(*options, "hook", "tool", input=json.dumps(event, default=str), cwd=cwd, **environment or {})
    assert done.stderr == ""
    return done.stdout


def refuses(shop, cwd, file, content="debugger", *options, **environment):
    return '"deny"' in tool(shop, cwd, *options, file_path=file, content=content, environment=environment)


def write(file, text="debugger\n"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def worktree(shop, place, has_memories=True):
    top = (shop.root / place).resolve()
    shop.git("worktree", "add", "-q", "-b", "topic", top)
    if not has_memories:
        shop.git("-C", top, "rm", "-rq", "memories")
        shop.git("-C", top, "commit", "-qm", "Drop the memories")
    return top


def repository(shop, top):
    shop.git("init", "-q", top)
    shop.git("-C", top, "commit", "-q", "--allow-empty", "-m", "Start")
    return top


def submodule(shop, outer, place):
    origin = repository(shop, shop.root.parent / uuid.uuid4().hex)
    shop.git("-C", outer, "-c", "protocol.file.allow=always", "submodule", "add", "-q", origin, place)
    return outer / place


@pytest.mark.parametrize(
    ("place", "has_memories"), [(".claude/worktrees/x", True), ("../x", True), (".worktrees/x", False), ("../x", False)]
)
def test_every_way_between_a_worktree_and_the_main_checkout(shop, place, has_memories):
    other = worktree(shop, place, has_memories)
    for cwd, top in ((shop.root, other), (other, shop.root), (other, other)):
        file = write(top / "src/a.js", "")
        assert refuses(shop, cwd, file) and not refuses(shop, cwd, top / "docs/src/a.js")
        assert "Never write debugger" in tool(shop, cwd, file_path=file)
        assert "Never write debugger" in shop.kb("context", "--path", file, cwd=cwd).stdout
        shown = shop.kb("guard", write(file), cwd=cwd, status=1).stdout.partition(":")[0]
        assert (cwd / shown).resolve() == file


def test_a_checkout_with_memories_is_under_its_own_rules(shop):
    other = worktree(shop, ".worktrees/x")
    (other / "memories/debugger.md").unlink()
    write(other / "memories/alert.md", RULE.format("alert", "src/**"))
    assert refuses(shop, shop.root, ".worktrees/x/src/a.js", "alert")
    assert not refuses(shop, shop.root, ".worktrees/x/src/a.js")
    assert refuses(shop, other, "../../src/a.js") and not refuses(shop, other, "../../src/a.js", "alert")


def test_mcp_in_a_worktree_without_memories_checks_that_worktree(shop):
    other = worktree(shop, "../x", has_memories=False)
    write(other / "src/a.js")

    async def conversation(call, client):
        for arguments in ({}, {"path": "src/a.js"}, {"path": str(shop.root / "src/b.js"), "content": "debugger"}):
            assert "Errors: 1" in await call("guard", **arguments)
        assert "Never write debugger" in await call("context", paths=["src/a.js"])

    talk(other, conversation)


def test_links(shop, home):
    (home / "work").symlink_to(shop.root)
    (shop.root / "code").symlink_to(write(shop.root / "src/a.js", "").parent)
    (shop.root / "src/out.js").symlink_to(write(home / "out.js", ""))
    for file in ("src/new.js", "code/new.js", "src/out.js"):
        assert refuses(shop, home / "work", file)
        assert "Never write debugger" in tool(shop, home / "work", file_path=file)


def test_a_submodule_uses_the_memories_of_its_superproject(shop):
    shop.write("alert.md", RULE.format("alert", "libs/core/deep er/src/**"))
    inner = submodule(shop, submodule(shop, shop.root, "libs/core"), "deep er")
    assert refuses(shop, inner, "src/a.js", "alert") and not refuses(shop, inner, "src/a.js")
    assert refuses(shop, shop.root, inner / "src/a.js", "alert")
    write(inner / "src/a.js", "alert\n")
    shop.git("-C", inner, "add", "-A")
    for how in ([], ["--staged"], ["src"], ["--range", "HEAD"]):
        assert shop.kb("guard", *how, cwd=inner, status=1).stdout.startswith("src/a.js:1: error")
    assert [found["path"] for found in shop.json("guard", inner, status=1)] == ["libs/core/deep er/src/a.js"]
    assert "Never write alert" in shop.kb("context", "--path", "src/a.js", cwd=inner).stdout
    saved = shop.json("save", "The core is built with ninja", cwd=inner)
    assert saved["committed"] and "ninja" in shop.git("log", "-1", "--format=%s")


def test_a_submodule_with_memories_is_under_both_sets_of_rules(shop):
    shop.write("alert.md", RULE.format("alert", "core/**"))
    inner = submodule(shop, shop.root, "core")
    Project(inner).write("eval.md", RULE.format("eval", "src/**"))
    assert refuses(shop, shop.root, "core/src/a.js", "alert") and refuses(shop, shop.root, "core/src/a.js", "eval")
    assert [memory["id"] for memory in shop.json("list", cwd=inner)] == ["eval"]


def test_a_repository_that_only_lies_inside_gets_nothing(shop):
    inner = repository(shop, shop.root / "src/clone")
    assert not refuses(shop, shop.root, inner / "src/a.js")
    assert not refuses(shop, inner, "src/a.js", CLAUDE_PROJECT_DIR=str(shop.root))
    assert tool(shop, shop.root, file_path=inner / "src/a.js") == ""
    assert "kb init" in shop.kb("save", "The clone is built with make", cwd=inner, status=1).stderr
    (shop.root / "src/stray/.git").mkdir(parents=True)
    assert refuses(shop, shop.root, "src/stray/a.js")


def test_memories_that_are_kept_apart_govern_the_code_at_hand(shop, home):
    code = repository(shop, home / "code")
    assert refuses(shop, code, write(code / "src/a.js", ""), "debugger", "--dir", shop.memories)
    write(code / "src/a.js")
    assert shop.kb("--dir", shop.memories, "guard", cwd=code, status=1).stdout.startswith("src/a.js:1:")


def test_a_patch_that_moves_a_file_under_a_rule(shop):
    def is_refused(source, hunk):
        write(shop.root / source, "one\ndebugger\n")
        patch = f"*** Begin Patch\n*** Update File: {source}\n*** Move to: src/b.js\n@@\n{hunk}\n*** End Patch"
        return '"deny"' in tool(shop, shop.root, command=patch)

    assert is_refused("tools/a.js", "-one\n+two")
    assert not is_refused("tools/a.js", "-debugger") and not is_refused("src/a.js", "-one\n+two")


@pytest.mark.parametrize(
    "shape",
    [
        lambda patch: {"command": ["apply_patch", patch("src/a.js")]},
        lambda patch: {"command": f"cd src && apply_patch <<'EOF'\n{patch('a.js')}\nEOF"},
        lambda patch: {"cmd": f"apply_patch <<'EOF'\n{patch('a.js')}\nEOF", "workdir": "src"},
        lambda patch: {"notebook_path": "src/a.ipynb", "new_source": "debugger"},
        lambda patch: {"path": "src/a.js", "contents": "\ud83d debugger"},
        lambda patch: {"file_path": "src/a.js", "content": "x\n" * 6_000_000 + "debugger"},
    ],
)
@pytest.mark.parametrize("daemon", ["on", "off"])
def test_shapes_of_an_edit(shop, shape, daemon, monkeypatch):
    monkeypatch.setenv("KB_DAEMON", daemon)
    shop.kb("list")
    arguments = shape(lambda name: f"*** Begin Patch\n*** Add File: {name}\n+debugger\n*** End Patch")
    assert '"deny"' in tool(shop, shop.root, **arguments)
