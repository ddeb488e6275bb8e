"""`kb extract`."""

import signal
import sys
from argparse import ArgumentParser, Namespace

from kb import notices
from kb.base.extracting import Extracted
from kb.base.knowledge_base import KnowledgeBase
from kb.cli import common
from kb.cli.output import count, show, show_json, show_row, style, warn


def define_extract(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a conversation; - reads standard input")
    parser.add_argument("--rules", action="store_true", help="do without the language model of your personal settings")
    common.add_json(parser)


def run_extract(args: Namespace) -> None:
    """Propose the learnings in a conversation. Nothing becomes a memory until you approve it.

    FILE is plain text, Markdown, a session of Claude Code, Codex or Gemini CLI, or the conversations.json of a
    ChatGPT or Claude export.

    Examples:
      kb extract design-meeting.md
      kb extract ~/Downloads/conversations.json --json
      pbpaste | kb extract -
    """
    # Not in the daemon: a model's command needs this shell's environment, and must end when this process is ended.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    warnings: list[str] = []
    notices.collected.set(warnings)
    with KnowledgeBase(common.connect(args).folder) as base:
        extracted = base.extract("/dev/stdin" if args.file == "-" else args.file, rules=args.rules)
    for warning in warnings:
        warn(warning)
    if args.json:
        show_json([proposal.to_json() for proposal in extracted])
        warn(_account(extracted))
        return
    for proposal in extracted:
        show_row(proposal.to_json() | {"status": "active"})
    show(style(_account(extracted), "dim"))
    known = f" ({extracted.known:,} already remembered, waiting or denied)" if extracted.known else ""
    show(f"{count(len(extracted), 'new proposal')}{known}.", " `kb review` goes through them." * bool(extracted))


def _account(extracted: Extracted) -> str:
    domains = f"; domain: {', '.join(extracted.domains)}" if extracted.domains else ""
    return (
        f"Read {count(extracted.turns, 'turn')} (format: {extracted.format}{domains}; extractor: {extracted.extractor})"
    )
