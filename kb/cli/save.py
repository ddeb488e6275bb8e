"""`kb save`."""

import os
from argparse import ArgumentParser, Namespace

from kb.cli import common
from kb.cli.output import show_written


def define_save(parser: ArgumentParser) -> None:
    common.add_words(parser, "TEXT", "the learning, worded to stand alone")
    common.add_fields(parser)
    common.add_scope(parser, "the project's memories (default), or your own (default for the type user)")
    parser.add_argument("--pin", action="store_true", default=None, help="put it in every opening brief")
    parser.add_argument("--supersedes", action="append", metavar="ID", help="a memory that this one replaces")
    parser.add_argument("--source-file", metavar="FILE", help="the file that it is about or came from")
    parser.add_argument("--project", help="default: the repository's name")
    parser.add_argument("--source-tool", metavar="TOOL", help="default: the agent that runs this, else cli")
    parser.add_argument("--session", "--session-id", dest="session_id", metavar="ID", help="default: $KB_SESSION_ID")
    common.add_commit(parser)


def run_save(args: Namespace) -> None:
    """Save a new memory as a Markdown file, and commit that file alone. The default type is fact.

    Examples:
      kb save "The queue holds 20 jobs" --tag queue
      kb save "Never log e-mail addresses" --type invariant --severity error --path "src/**"
      kb save "Chose SQS over Kafka" --type decision --context "Nobody has to run it"
      kb save - --type golden_path < release-steps.md
    """
    if not args.words:
        args.usage_error("give the text to save, or - to read it from standard input")
    personal = args.scope == "global" or (args.scope is None and (args.type or "").lower() == "user")
    source = args.source_file
    result = common.connect(args, creates_global=personal).write(
        "save",
        content=common.text(args),
        source_file=os.path.abspath(source) if source and os.path.exists(source) else source,
        pinned=args.pin,
        **{
            name: getattr(args, name)
            for name in ("scope", "supersedes", "project", "source_tool", "session_id", "commit")
        },
        **common.fields(args),
    )
    show_written(result, args.json, "Saved")
