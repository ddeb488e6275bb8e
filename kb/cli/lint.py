"""`kb lint`."""

import os
from argparse import ArgumentParser, Namespace

from kb.cli import checks, common
from kb.config.discovery import repository_top


def define_lint(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="memory files or folders (default: all)")
    parser.add_argument("--fix", action="store_true", help="first fill in missing ids and dates, in one commit")
    common.add_no_commit(parser)
    parser.add_argument("--no-advice", action="store_true", help="show only errors and warnings")
    checks.add_format(parser)


def run_lint(args: Namespace) -> int:
    """Check the memory files: headers, ids, links, secrets, invisible text, duplicates and contradictions.

    Exits 1 if there is an error. Warnings and advice do not fail it.

    Examples:
      kb lint
      kb lint memories/decision/queue.md
      kb lint --fix
      kb lint --format github
    """
    client = checks.connect(args)
    files = [_absolute(file, client.folder) for file in args.files]
    if args.fix:
        problems = client.write("lint", files=files, fix=True, commit=args.commit)
    else:
        problems = client.read("lint", files=files)
    shown = [problem for problem in problems if not (args.no_advice and problem["level"] == "advice")]
    return checks.report(shown, args.format, client.folder, repository_top(client.folder) or os.getcwd())


def _absolute(file: str, folder: str) -> str:
    """A name that is not there from here may be one from the memory folder. A folder that holds it means all of it."""
    if not os.path.lexists(file):
        return file
    if os.path.join(folder, "").startswith(os.path.join(os.path.realpath(file), "")):
        return folder
    parent, name = os.path.split(os.path.abspath(file))
    return os.path.join(os.path.realpath(parent), name)
