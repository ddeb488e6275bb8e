"""`kb search`, `list` and `show`."""

import re
from argparse import ArgumentParser, Namespace

from kb.cli import options
from kb.cli.output import (
    Styled,
    has_colour,
    marks,
    plain,
    score_parts,
    show,
    show_json,
    show_row,
    style,
    warn,
    width,
    with_title,
)
from kb.model.titles import place_of
from kb.text.shortening import shorten

_PASSAGE_LINES = 3
_NOT_IN_HEADER = ("content", "extra", "version")


def define_search(parser: ArgumentParser) -> None:
    options.add_words(parser, "QUERY", "words or a question")
    parser.set_defaults(dashes_are_words=True)
    parser.add_argument("-n", "--limit", type=int, default=10, metavar="N", help="the number of hits (default: 10)")
    options.add_filters(parser, sources=True)
    options.add_as_of(parser)
    parser.add_argument("--all", action="store_true", help="resolved and superseded memories too")
    parser.add_argument("--fast", action="store_true", help="skip the sentence encoder")
    parser.add_argument("--explain", action="store_true", help="show the parts of each score")
    options.add_json(parser)


def run_search(args: Namespace) -> None:
    """Search by meaning and by keyword. The query is plain text: no character in it is special.

    Examples:
      kb search "why did we drop Redis?"
      kb search deploy --type golden_path --since 90d
      kb search retry -n 3 --json
    """
    if not args.words:
        args.usage_error("give a query")
    hits = options.connect(args).read(
        "search",
        query=options.text(args),
        retired=args.all,
        highlight=not args.json,
        withhold=True,
        **options.values(args, "limit", "fast", "explain", "as_of"),
        **options.filters(args),
    )
    if args.json:
        show_json(hits)
        return
    if not hits:
        warn("no memory matches")
    for number, hit in enumerate(hits):
        details = f"  {hit['type']}  {hit['score']:.2f}  "
        lead = "\n" if number else ""
        show(
            lead,
            style(hit["id"], "cyan"),
            style(details, "dim"),
            style(place_of(hit), "bold"),
            style(marks(hit), "yellow"),
        )
        if with_title(hit, hit["passage"]) != hit["passage"]:
            show("  ", style(shorten(hit["title"], 600) + ":", "bold"))
        for line in _excerpt(hit["passage"], hit["highlights"]):
            show("  ", line)
        if "caution" in hit:
            show("  ", style(hit["caution"], "yellow"))
        if args.explain:
            show(style(f"  {hit['explanation']['tier']}: {score_parts(hit['explanation']['parts'])}", "dim"))


def _excerpt(passage: str, highlights: list[list[int]]) -> list[Styled]:
    """The passage flowed into lines, cut to the few that hold the most matches."""
    room = min(width(), 120) - 4
    pattern = rf"\S.{{0,{room - 1}}}(?=\s|$)|\S{{1,{room}}}"
    lines = [found.span() for found in re.finditer(pattern, re.sub(r"\s", " ", passage))]
    matches = [sum(start <= first < end for first, _ in highlights) for start, end in lines]
    top = max(range(max(1, len(lines) - _PASSAGE_LINES + 1)), key=lambda n: sum(matches[n : n + _PASSAGE_LINES]))
    shown: list[str] = []
    for start, end in lines[top : top + _PASSAGE_LINES]:
        pieces = ["… "] if top and not shown else []
        for first, last in highlights if has_colour() else ():
            if first < end and last > start:
                pieces += [
                    passage[start : max(first, start)],
                    style(passage[max(first, start) : min(last, end)], "match"),
                ]
                start = min(last, end)
        pieces.append(passage[start:end])
        shown.append(re.sub(r"\s+", " ", "".join(map(plain, pieces))))
    if top + _PASSAGE_LINES < len(lines):
        shown[-1] += " …"
    return [Styled(line) for line in shown]


def define_list(parser: ArgumentParser) -> None:
    parser.add_argument("-n", "--limit", type=int, metavar="N", help="only the N most recently updated")
    options.add_filters(parser)
    options.add_as_of(parser)
    parser.add_argument("--status", help="only active, resolved or superseded memories")
    options.add_json(parser)


def run_list(args: Namespace) -> None:
    """List the memories, the most recently updated first.

    Examples:
      kb list --type invariant
      kb list --tag billing --since 2027-01-01 --json
    """
    filters = options.filters(args) | options.values(args, "status", "as_of")
    memories = options.connect(args).read("list", limit=args.limit, **filters)
    if args.json:
        show_json(memories)
        return
    if not memories:
        warn("no memory matches" if any(filters.values()) else "no memories; `kb save TEXT` adds one")
    for memory in memories:
        show_row(memory)


def define_show(parser: ArgumentParser) -> None:
    options.add_id(parser)
    options.add_version(parser)
    options.add_json(parser)


def run_show(args: Namespace) -> None:
    """Show one memory, as it is or as it was.

    Examples:
      kb show 7k2m
      kb show memories/decision/queue.md --at v1.4
    """
    memory = options.connect(args).read("show", id=args.id, at=args.at, number=args.number)
    if args.json:
        show_json(memory)
        return
    header = memory.get("extra", {}) | {key: value for key, value in memory.items() if key not in _NOT_IN_HEADER}
    for key in [*(key for key in memory if key in header), *(key for key in header if key not in memory)]:
        if header[key] not in ([], None):
            show(style(f"{key + ':':<14} ", "dim"), _value(header[key]).replace("\n", "\n" + " " * 15))
    show("\n", memory["content"])


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_value(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_value, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
