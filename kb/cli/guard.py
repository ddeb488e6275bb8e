"""`kb guard`."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

import msgspec

from kb.cli import checks, common
from kb.cli.notices import showing_notices
from kb.cli.output import warn
from kb.curate.codebase import MAX_CODE_BYTES, Codebase, as_text
from kb.curate.guard import Excerpt, Rule, check
from kb.curate.patches import is_patch
from kb.discovery import repository_top
from kb.errors import InvalidInputError


def define_guard(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="a file or a folder; - reads text or a diff")
    parser.add_argument("--staged", action="store_true", help="the lines that the next commit adds")
    parser.add_argument("--range", help="the lines that a range adds, such as origin/main...HEAD")
    parser.add_argument("--path", metavar="FILE", help="check standard input as if it were this file")
    checks.add_format(parser)


def run_guard(args: Namespace) -> int:
    """Check code against the memories that have a `forbid` pattern: by default, every file of the project.

    Exits 1 if a rule of severity error is broken.

    Examples:
      kb guard src/billing.py
      kb guard --staged
      kb guard --range origin/main...HEAD --format github
      kb guard --path src/new.py < draft.py
    """
    reads_input = "-" in args.files or args.path is not None
    files = [file for file in args.files if file != "-"]
    if sum([reads_input, bool(files), args.staged, args.range is not None]) > 1:
        args.usage_error("choose one of files, standard input, --staged and --range")
    client = checks.connect(args)
    rules = msgspec.convert(client.read("rules"), list[Rule])
    if not rules:
        warn("no memory has a `forbid` pattern, so there is no rule to check")
    # The code is read here and not in the daemon: only this process has the index that a git hook was given.
    code = Codebase(_top(client.folder), Path(client.folder))
    if len(files) == 1 and _is_range(files[0]):
        args.range = files[0]
    if args.staged:
        excerpts = code.staged()
    elif args.range is not None:
        excerpts = code.range(args.range)
    elif reads_input:
        excerpts = _input(code, args.path)
    else:
        excerpts = code.files(map(os.path.abspath, files) if files else ["."])
    with showing_notices():
        findings = check(rules, excerpts)
    return checks.report(msgspec.to_builtins(findings), args.format, str(code.top), str(code.top))


def _is_range(word: str) -> bool:
    return any(".." in part and part != ".." for part in word.split("/")) and not os.path.lexists(word)


def _top(folder: str) -> Path:
    """The project that holds the memories, unless they are kept apart from the code at hand."""
    here = Path.cwd()
    own = Path(repository_top(folder) or os.path.dirname(folder))
    around = repository_top(str(here))
    return Path(around) if around else own if here.is_relative_to(own) or own.is_relative_to(here) else here


def _input(code: Codebase, path: str | None) -> Iterator[Excerpt]:
    if (text := as_text(common.input_bytes(MAX_CODE_BYTES))) is None:
        raise InvalidInputError("standard input is binary, so it was not checked")
    if path is None and is_patch(text):
        return code.patch(text.encode())
    return code.text(text, path and os.path.abspath(path))
