"""`kb import` and `kb export`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter

from kb.cli import options
from kb.cli.output import Json, count, show, show_json, show_receipt, style, warn, width
from kb.errors import KbError
from kb.text.shortening import shorten

_MOST_SOURCES = 3


def define_import(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="a file or a folder (default: this project)")
    parser.add_argument("--dry-run", action="store_true", help="list what would happen, and write nothing")
    parser.add_argument("--verbose", "-v", action="store_true", help="list every item, with the text of skipped ones")
    parser.add_argument(
        "--format",
        help="rules, adr, notes, auto-memory, mcp-memory, contextfs, chorum or jsonl (default: recognised)",
    )
    options.add_scope(parser, "put everything there (default: repo, but global for personal sources)")
    parser.add_argument("--repo", metavar="NAME", help="whose rows to take from a ContextFS database")
    parser.add_argument("--allow-secret", action="store_true", help="import even what looks like a secret")
    parser.add_argument("--forgotten", action="store_true", help="import again what was imported and then forgotten")
    options.add_commit(parser)


def run_import(args: Namespace) -> None:
    """Bring in CLAUDE.md, AGENTS.md, Cursor and Copilot rules, decision records, notes or another tool's memories.
    It makes one commit and leaves the source as it is. A second run adds only what is new.

    Examples:
      kb import --dry-run
      kb import CLAUDE.md
      kb import docs/decisions
      kb import ~/.contextfs/context.db --repo shop
    """
    result = options.connect(args, creates_global=True).write(
        "import",
        path=None if args.path is None else os.path.abspath(args.path),
        **options.values(args, "format", "scope", "repo", "dry_run", "allow_secret", "forgotten", "commit"),
    )
    if args.json:
        show_json(result)
    else:
        if args.verbose or args.dry_run:
            _show_items(result["items"], args.verbose)
        _show_totals(result, args.verbose)
    for receipt in result["commits"].values():
        show_receipt(receipt, args.json)


def _show_items(items: list[Json], with_skipped: bool) -> None:
    for item in items:
        if item["outcome"] != "skipped":
            mark = " [global]" * (item["scope"] == "global")
            title = shorten(item["text"], width() - 24 - len(mark))
            show(f"{item['outcome']:<8}", style(f"{item['type']:<13}", "dim"), title, style(mark, "yellow"))
        elif with_skipped:
            text = f": {' '.join(item['text'].split())}" if "text" in item else ""
            show(style(f"skipped {item['source']} ({item['reason']})", "dim"), text)


def _show_totals(result: Json, verbose: bool) -> None:
    items = result["items"]
    read = ", ".join(f"{count(number, 'file')} as {name}" for name, number in result["files"].items())
    personal = sum(item["outcome"] == "created" and item["scope"] == "global" for item in items)
    created = f"{result['created']:,} created" + (f" ({personal:,} in your global memories)" if personal else "")
    show(f"Read {read}: {created}, {result['merged']:,} merged, {result['skipped']:,} skipped")
    projects = Counter(item["recalled_in"] for item in items if "recalled_in" in item)
    for project, number in projects.items():
        show(f"{number:>6,}  for you alone, and recalled only in {project}")
    sources: dict[str, Counter[str]] = {}
    for item in items:
        if item["outcome"] == "skipped":
            sources.setdefault(item["reason"], Counter())[item["source"]] += 1
    for reason, places in sources.items():
        more = f" and {len(places) - _MOST_SOURCES:,} more" if len(places) > _MOST_SOURCES else ""
        show(f"{places.total():>6,}  {reason}", style(f"  ({', '.join([*places][:_MOST_SOURCES])}{more})", "dim"))
    if not verbose and any("text" in item and "id" not in item for item in items):
        show(style("--verbose shows the text that was skipped.", "dim"))
    if result["dry_run"]:
        show("This was a dry run, so nothing was written.")


def define_export(parser: ArgumentParser) -> None:
    parser.add_argument("format", choices=("jsonl", "cursor", "agents-md"), metavar="FORMAT", help="%(choices)s")
    parser.add_argument(
        "--output",
        "-o",
        metavar="FILE",
        help="for jsonl, a new file (default: standard output); for agents-md, the file to keep the block in",
    )
    options.add_scope(parser, "for jsonl: the project's memories (default), or your own")
    parser.add_argument("--dry-run", action="store_true", help="name the files that would change, and write nothing")
    options.add_json(parser)


def run_export(args: Namespace) -> None:
    """Write the project's memories as JSON Lines, as Cursor rules in .cursor/rules, or as a block in AGENTS.md
    (in CLAUDE.md if there is only that) which tells an agent to use kb. Nothing is committed.

    Examples:
      kb export jsonl > memories.jsonl
      kb export cursor
      kb export agents-md --output CLAUDE.md
    """
    output = args.output and os.path.abspath(args.output)
    file = None if args.format == "jsonl" else output
    result = options.connect(args).write(
        "export", format=args.format, file=file, scope=args.scope, dry_run=args.dry_run
    )
    if args.format == "jsonl" and not output and not args.dry_run:
        sys.stdout.write(result["text"])
        return
    if args.format == "jsonl" and output:
        if not args.dry_run:
            _write_new(output, result["text"])
        result["files"] = {args.output: "written"}
    if args.json:
        show_json(result | {"text": None})
        return
    for name, outcome in result["files"].items():
        show(f"{outcome:<10}{name}")
    show("Would export " if args.dry_run else "Exported ", count(result["memories"], "memory", "memories"))
    if result["omitted"]:
        warn(f"the block has no room for {count(result['omitted'], 'more rule')}; agents get them from `kb context`")


def _write_new(path: str, text: str) -> None:
    try:
        with open(path, "x", encoding="utf-8", newline="") as file:
            file.write(text)
    except FileExistsError:
        raise KbError(f"{path} exists already; name a new file, or replace it with the shell's >") from None
    except OSError as error:
        raise KbError(f"cannot write {path}: {error.strerror}") from None
