"""`kb guard`."""

import os
from argparse import ArgumentParser, Namespace

import msgspec

from kb.checks.guard.codebase import MAX_CODE_BYTES, as_text
from kb.checks.guard.forbidden import Finding, Rule, check_command, faults
from kb.checks.guard.jurisdiction import Jurisdiction
from kb.checks.guard.patches import is_patch
from kb.cli import checks, options
from kb.cli.output import showing_notices, warn
from kb.config.checkouts import project_top, working_top
from kb.config.discovery import folder_to_read
from kb.daemon.client import Client
from kb.errors import InvalidInputError


def define_guard(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="a file or a folder; - reads text or a diff")
    parser.add_argument("--staged", action="store_true", help="the lines that the next commit adds")
    parser.add_argument("--range", help="the lines that a range adds, such as origin/main...HEAD")
    parser.add_argument("--path", metavar="FILE", help="check standard input as if it were this file")
    parser.add_argument("--command", metavar="LINE", help="check a shell command against `forbid_command`")
    checks.add_format(parser)


def run_guard(args: Namespace) -> int:
    """Check code against the memories that have a `forbid` pattern: by default, every file of the project.

    Exits 1 if a rule of severity error is broken, or if a rule cannot be read.

    Examples:
      kb guard src/billing.py
      kb guard --staged
      kb guard --range origin/main...HEAD --format github
      kb guard --path src/new.py < draft.py
      kb guard --command "git push --force"
    """
    reads_input = "-" in args.files or args.path is not None
    files = [file for file in args.files if file != "-"]
    if sum([reads_input, bool(files), args.staged, args.range is not None, args.command is not None]) > 1:
        args.usage_error("choose one of files, standard input, --staged, --range and --command")
    args.dir = folder_to_read(args.dir)
    client, here = checks.connect(args), os.path.realpath(os.getcwd())

    def rules_in(folder: str) -> list[Rule]:
        asked = client if folder == client.folder else Client(folder).starting_no_daemon()
        if not (rules := msgspec.convert(asked.read("rules"), list[Rule])):
            warn("no memory has a `forbid` pattern, so there is no rule to check")
        return rules

    # The code is read here and not in the daemon: only this process has the index that a git hook was given.
    top = working_top(project_top(client.folder), here)
    rules = Jurisdiction(client.folder, top, rules_in)
    if len(files) == 1 and _is_range(files[0]):
        args.range = files[0]
    with showing_notices():
        if args.command is not None:
            in_force = rules_in(client.folder)
            findings = [*check_command(in_force, args.command), *faults(in_force)]
        elif args.staged or args.range is not None:
            findings = rules.repository(here, lambda code: code.changes(args.range))
        elif reads_input:
            findings = _check_input(rules, args.path, here)
        elif files:
            findings = rules.files(os.path.join(here, file) for file in files)
        else:
            findings = rules.repository(here, lambda code: code.files([""]))
    return checks.report(msgspec.to_builtins(findings), args.format, top, top)


def _is_range(word: str) -> bool:
    return any(".." in part and part != ".." for part in word.split("/")) and not os.path.lexists(word)


def _check_input(rules: Jurisdiction, path: str | None, here: str) -> list[Finding]:
    if (text := as_text(options.input_bytes(MAX_CODE_BYTES))) is None:
        raise InvalidInputError("standard input is binary, so it was not checked")
    if path is None and is_patch(text):
        return rules.repository(here, lambda code: code.patch(text.encode()))
    return rules.text(text, path and os.path.join(here, path))
