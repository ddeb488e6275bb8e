"""`kb lint` and `stale`, and what they share with `guard` and `diff`."""

import os
import sys
from argparse import ArgumentParser, Namespace

from kb.cli import options
from kb.cli.output import Json, count, plain, show, show_json, show_problem, show_row, style, warn
from kb.config.discovery import find_folder, no_folder, repository_top
from kb.daemon.client import Client

_ANNOTATIONS = {"error": "error", "warning": "warning", "advice": "notice"}


def connect(args: Namespace) -> Client:
    """A check that found no project must not pass by looking at the user's global memories instead."""
    if find_folder(args.dir) is None:
        raise no_folder()
    return options.connect(args).starting_no_daemon()  # So a git hook or a CI job downloads no model.


def add_format(parser: ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--json", dest="format", action="store_const", const="json", help="print JSON")
    choice.add_argument("--format", choices=("text", "json", "github"), help="github annotates a pull request")


def report(problems: list[Json], form: str | None, folder: str, top: str) -> int:
    """Print problems whose paths start from `folder`. Returns the exit status."""
    if form == "json":
        show_json(problems)
    for problem in problems if form != "json" else ():
        path = problem["path"]
        if path != "-":
            path = os.path.relpath(os.path.join(folder, path), top if form == "github" else None)
        if form == "github":
            show(_annotation(problem, path))
        else:
            show_problem(problem | {"path": path})
    levels = [problem["level"] for problem in problems]
    if levels and form != "json":
        sys.stdout.flush()
        totals = [count(levels.count(level), level) for level in ("error", "warning") if level in levels]
        advice = [count(levels.count("advice"), "piece of advice", "pieces of advice")] * ("advice" in levels)
        warn(", ".join(totals + advice))
    return int("error" in levels)


def _annotation(problem: Json, path: str) -> str:
    def escape(text: str, special: str) -> str:
        return "".join(f"%{ord(char):02X}" if char in special else char for char in plain(text))

    file, title = (escape(text, "%\r\n:,") for text in (path, f"kb {problem['code']}"))
    message = escape(problem["message"], "%\r\n")
    return f"::{_ANNOTATIONS[problem['level']]} file={file},line={problem['line']},title={title}::{message}"


def define_lint(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="memory files or folders (default: all)")
    parser.add_argument("--fix", action="store_true", help="first fill in missing ids and dates, in one commit")
    options.add_no_commit(parser)
    parser.add_argument("--no-advice", action="store_true", help="show only errors and warnings")
    add_format(parser)


def run_lint(args: Namespace) -> int:
    """Check the memory files: headers, ids, links, secrets, invisible text, duplicates and contradictions.

    Exits 1 if there is an error. Warnings and advice do not fail it.

    Examples:
      kb lint
      kb lint memories/decision/queue.md
      kb lint --fix
      kb lint --format github
    """
    client = connect(args)
    files = [_absolute(file, client.folder) for file in args.files]
    if args.fix:
        problems = client.write("lint", files=files, fix=True, commit=args.commit)
    else:
        problems = client.read("lint", files=files)
    shown = [problem for problem in problems if not (args.no_advice and problem["level"] == "advice")]
    return report(shown, args.format, client.folder, repository_top(client.folder) or os.getcwd())


def _absolute(file: str, folder: str) -> str:
    """A name that is not there from here may be one from the memory folder. A folder that holds it means all of it."""
    if not os.path.lexists(file):
        return file
    if os.path.join(folder, "").startswith(os.path.join(os.path.realpath(file), "")):
        return folder
    parent, name = os.path.split(os.path.abspath(file))
    return os.path.join(os.path.realpath(parent), name)


def define_stale(parser: ArgumentParser) -> None:
    parser.add_argument("--check", action="store_true", help="exit 1 if any memory is stale")
    options.add_json(parser)


def run_stale(args: Namespace) -> int:
    """List the memories whose files are gone or changed, whose paths match nothing, or that have expired or faded.

    Examples:
      kb stale
      kb stale --json
    """
    found = connect(args).read("stale")
    if args.json:
        show_json(found)
    elif found:
        for stale in found:
            show_row(stale["memory"])
            for evidence in stale["evidence"]:
                show(style(f"  {evidence['code']:<9}", "yellow"), " ".join(evidence["message"].split()))
        remedy = "`kb evolve ID --reason observation` confirms one, `kb edit` corrects it, and `kb resolve` retires it"
        warn(f"{count(len(found), 'memory', 'memories')} to look at; {remedy}")
    else:
        warn("no memory is stale")
    return int(args.check and bool(found))
