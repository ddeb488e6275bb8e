"""What the checking commands share."""

import os
import sys
from argparse import ArgumentParser, Namespace

from kb.cli import common
from kb.cli.output import Json, count, plain, show, show_json, show_problem, warn
from kb.config.discovery import find_folder, no_folder
from kb.daemon.client import Client

_ANNOTATIONS = {"error": "error", "warning": "warning", "advice": "notice"}


def connect(args: Namespace) -> Client:
    """A check that found no project must not pass by looking at the user's global memories instead."""
    if find_folder(args.dir) is None:
        raise no_folder()
    return common.connect(args).starting_no_daemon()  # So a git hook or a CI job downloads no model.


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
