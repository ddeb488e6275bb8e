"""From the command line to one command, and from its failure to a message and an exit status."""

import argparse
import io
import os
import sys

from kb import __version__
from kb.cli.commands import COMMANDS, GROUPS
from kb.cli.output import warn
from kb.errors import KbError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EXAMPLES = """
Examples:
  kb init
  kb save "Amounts are stored in cents" --type invariant
  kb search "how is money stored?"
  kb context "add a refund endpoint"

`kb COMMAND --help` explains a command."""


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # Without a width, argparse imports shutil to ask for one, even when no help is printed.
        super().__init__(prog, max_help_position=30, width=100)


_STYLE: "dict[str, Any]" = {"formatter_class": _Formatter, "allow_abbrev": False}


def dispatch(folder: str | None, arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if not arguments or arguments[0] not in COMMANDS or "_ARGCOMPLETE" in os.environ:
        return _without_command(arguments)
    parser = argparse.ArgumentParser(f"kb {arguments[0]}", **_STYLE)
    _define(parser, arguments[0])
    args, rest = parser.parse_known_args(arguments[1:])
    # Words may stand on both sides of an option, and a query may be just `--force`.
    if rest:
        has_options = any(word.startswith("-") and word != "-" and " " not in word for word in rest)
        if not hasattr(args, "words") or (has_options and (args.words or not hasattr(args, "dashes_are_words"))):
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        args.words = [*args.words, *rest]
    args.dir = args.dir or folder
    try:
        status: int = args.run(args) or 0
        sys.stdout.flush()
    except KbError as error:
        warn(str(error))
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        is_adrift = isinstance(error, FileNotFoundError) and not error.filename
        warn("the working directory no longer exists" if is_adrift else str(error))
        return 1
    except KeyboardInterrupt as interruption:
        if str(interruption):
            warn(str(interruption))
        return 130
    return status


def _define(parser: argparse.ArgumentParser, name: str) -> None:
    module = __import__(f"kb.cli.{COMMANDS[name][0]}", fromlist=["*"])
    run = getattr(module, f"run_{name}")
    parser.description, _, examples = (run.__doc__ or "").replace("\n    ", "\n").partition("Examples:")
    parser.epilog = f"Examples:{examples}" if examples else None
    getattr(module, f"define_{name}")(parser)
    parser.add_argument("--dir", help=argparse.SUPPRESS)
    parser.set_defaults(run=run, usage_error=parser.error)


def _without_command(arguments: list[str]) -> int:
    listing = "".join(
        f"\n{title}:\n" + "".join(f"  {name:<12}{summary}\n" for name, (_, summary) in group.items())
        for title, group in GROUPS.items()
    )
    parser = argparse.ArgumentParser(
        "kb",
        usage="kb [--dir FOLDER] COMMAND ...",
        description="A team's memory for coding agents and people: Markdown files in git, searched in milliseconds.",
        epilog=listing + _EXAMPLES,
        **_STYLE,
    )
    parser.add_argument(
        "--dir", metavar="FOLDER", help="the memory folder (default: $KB_DIR, else the nearest memories/)"
    )
    parser.add_argument("--version", action="version", version=f"kb {__version__}")
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        commands = parser.add_subparsers()
        typed = os.environ.get("COMP_LINE", "").split()
        for name, (_, summary) in COMMANDS.items():
            command = commands.add_parser(name, help=summary, **_STYLE)
            if name in typed:
                _define(command, name)
        argcomplete.autocomplete(parser, always_complete_options=False)
    if arguments and not arguments[0].startswith("-") and arguments[0] != "help":
        from difflib import get_close_matches

        near = get_close_matches(arguments[0], COMMANDS, 1)
        hint = f"did you mean {near[0]}?" if near else "`kb --help` lists them"
        parser.error(f"there is no command {arguments[0]!r}; {hint}")
    if arguments[:1] == ["help"]:
        return dispatch(None, [*arguments[1:2], "--help"])
    parser.parse_args(arguments)
    parser.print_help()
    return 0
