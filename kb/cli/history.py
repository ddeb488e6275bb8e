"""`kb history` and `restore`."""

import os
from argparse import ArgumentParser, Namespace

from kb.cli import options
from kb.cli.output import Json, show, show_json, show_written, style, warn, width
from kb.config.discovery import FOLDER_NAME, find_folder, inside, repository_top
from kb.daemon.client import Client
from kb.text.shortening import shorten

_COLOURS = {"+": "green", "-": "red"}


def define_history(parser: ArgumentParser) -> None:
    options.add_id(parser)
    parser.add_argument(
        "--reason", choices=("observation", "inference", "correction", "decay"), help="only such changes"
    )
    options.add_json(parser)


def run_history(args: Namespace) -> None:
    """Show every version of a memory, oldest first, with what changed. It follows renames and hand edits.

    Examples:
      kb history 7k2m
      kb history 7k2m --reason correction --json
    """
    revisions = options.connect(args).read("history", id=args.id)
    if args.json:
        show_json([revision for revision in revisions if args.reason in (None, revision["reason"])])
        return
    text, path, lead = "", None, ""
    for number, revision in enumerate(revisions, 1):
        new_text = "" if revision.get("deleted") else revision["text"]
        if args.reason in (None, revision["reason"]):
            facts = [revision["date"][:19].replace("T", " "), revision["author"], revision["reason"]]
            facts.append("forgotten" if revision.get("deleted") else revision["path"] != path and revision["path"])
            place = revision["commit"][:8] if revision["commit"] else "uncommitted"
            show(lead, style(f"{number}. {place}", "yellow"), "  ", style("  ".join(filter(None, facts)), "bold"))
            if new_text:
                _show_diff(text, new_text)
            lead = "\n"
        text, path = new_text or text, revision["path"]


def _show_diff(old: str, new: str) -> None:
    from difflib import unified_diff

    for line in list(unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm=""))[3:]:
        show("   ", style("⋯" if line.startswith("@@") else f"{line[0]} {line[1:]}", _COLOURS.get(line[0], "dim")))


def define_restore(parser: ArgumentParser) -> None:
    options.add_id(parser, optional=True)
    parser.add_argument("-n", "--limit", type=int, default=20, metavar="N", help="without an ID, list so many")
    options.add_version(parser)
    options.add_key(parser, "allow_secret")
    options.add_commit(parser)


def run_restore(args: Namespace) -> None:
    """Bring back a forgotten memory, or put a memory back to an earlier version: by default the one before this.

    Without an ID, list what is gone: forgotten memories, and uncommitted writes that git has thrown away.

    Examples:
      kb restore
      kb restore 7k2m9x4qfa
      kb restore 7k2m --at HEAD~5
      kb restore 7k2m --number 2
    """
    lost = _lost_folder(args)
    client = Client(lost, notify=warn) if lost else options.connect(args)
    if args.id is None:
        if args.at or args.number is not None:
            args.usage_error("give the ID of the memory")
        _show_restorable(client.read("restorable", limit=args.limit), args.json)
        return
    arguments = options.values(args, "id", "at", "number", "allow_secret", "commit")
    result = client.write("restore", **arguments)
    show_written(result, args.json, "Restored")
    if lost and result["memory"]["namespace_id"] == "repo":
        warn(f"{FOLDER_NAME}/kb.toml is gone too; `kb init` writes it again")


def _lost_folder(args: Namespace) -> str | None:
    """If the commit of `kb init` was refused as well, `git clean` takes the whole folder, but not its local state."""
    top = None if find_folder(args.dir) else repository_top(os.path.realpath(os.getcwd()))
    if top and os.path.isdir(os.path.join(top, ".git", "kb-state")):
        return inside(os.path.join(top, FOLDER_NAME), top)
    return None


def _show_restorable(versions: list[Json], as_json: bool) -> None:
    if as_json:
        show_json(versions)
        return
    for version in versions:
        facts = f"  {version['date'][:16].replace('T', ' ')}  {'forgotten' if version['commit'] else 'uncommitted':<13}"
        text = shorten(version["content"] or version["path"], max(width() - len(version["id"] + facts), 20))
        show(style(version["id"], "cyan"), style(facts, "dim"), text)
    show(style("`kb restore ID` brings one back." if versions else "Nothing is gone.", "dim"))
