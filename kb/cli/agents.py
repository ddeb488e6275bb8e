"""`kb connect`, `disconnect`, `mcp` and `hook`."""

import os
from argparse import ArgumentParser, Namespace

from kb.cli import options
from kb.cli.output import show, show_json, showing_notices, style

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kb.exchange.project_files import ProjectFile

_VERBS = {"created": "create", "updated": "update", "removed": "remove", "unchanged": "keep"}


def define_connect(parser: ArgumentParser) -> None:
    from kb.hosts import AGENTS

    parser.add_argument("agent", type=str.lower, choices=list(AGENTS))
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    options.add_json(parser)


define_disconnect = define_connect


def run_connect(args: Namespace) -> None:
    """Add kb's MCP server and hooks to this project's settings for an agent. The rest of each file stays as it is.

    Examples:
      kb connect claude
      kb connect codex --dry-run
    """
    _change_settings(args, connecting=True)


def run_disconnect(args: Namespace) -> None:
    """Take out of an agent's settings what `kb connect` put in, and nothing else.

    Examples:
      kb disconnect cursor
    """
    _change_settings(args, connecting=False)


def define_mcp(parser: ArgumentParser) -> None:
    """It takes no options."""


def run_mcp(args: Namespace) -> None:
    """Serve the memories to an agent over MCP. It can read and propose, but neither save nor approve.

    `kb connect` writes the settings with which an agent runs this.

    Examples:
      kb mcp
    """
    from kb.agents.mcp.stdio import serve

    serve(args.dir)


def define_hook(parser: ArgumentParser) -> None:
    from kb.agents.hooks.events import ANSWERS

    parser.add_argument("event", choices=list(ANSWERS))


def run_hook(args: Namespace) -> None:
    """Answer an agent's hook: read its JSON on standard input, and print one JSON object or nothing.

    Always exits 0: within a second, or four where it checks an edit. KB_HOOKS=off silences it.

    Examples:
      echo '{"prompt": "add a refund endpoint"}' | kb hook prompt
    """
    from kb.agents.hooks import answering

    answering.run_hook(args.dir, [args.event])


def _change_settings(args: Namespace, connecting: bool) -> None:
    import shutil

    from kb.agents.connect import planning
    from kb.hosts import AGENTS

    agent = AGENTS[args.agent]
    with showing_notices() as said:
        root, arguments = planning.project_of(args.dir)
        if not connecting:
            said.clear()
        changes = planning.plan(agent, root, arguments if connecting else None)
    if not args.dry_run:
        planning.apply(changes, root)
    steps = list(agent.steps) if connecting else []
    if connecting and not shutil.which("kb"):
        steps.insert(0, "Put the kb command on your PATH, where the agent looks for it.")
    if any(change.outcome != "unchanged" for change in changes):
        steps.append("Commit these changes to share them with your team.")
    if args.json:
        files = [{"path": change.name, "outcome": change.outcome, "diff": _diff(change)} for change in changes]
        show_json({"agent": args.agent, "project": str(root), "dry_run": args.dry_run, "files": files, "steps": steps})
        return
    for change in changes:
        verb = f"Would {_VERBS[change.outcome]}" if args.dry_run else change.outcome.capitalize()
        if change.old or change.new:
            show(f"{verb} ", style(os.path.relpath(root / change.name), "bold"))
        for line in _diff(change).splitlines()[2:] if args.dry_run else ():
            show(style(line, {"+": "green", "-": "red"}.get(line[:1], "dim")))
    if not steps:
        show(f"{agent.title} is not connected here.")
    elif not args.dry_run:
        show("\nNext:\n", "\n".join(f"  - {step}" for step in steps))


def _diff(change: "ProjectFile") -> str:
    from difflib import unified_diff

    from kb.text.encoding import decode

    old, new = (decode(data or b"").splitlines() for data in (change.old, change.new))
    # No lines of context: the neighbours of kb's entry are often another server's credentials.
    return "\n".join(unified_diff(old, new, change.name, change.name, n=0, lineterm=""))
