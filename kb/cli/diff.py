"""`kb diff`."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from kb.cli import checks
from kb.cli.output import Json, count, plain, show, show_json, style

Line = list[tuple[str, str]]
"""Pieces of text, each `same`, `removed` or `added`."""
Item = tuple[str, list[Line]]
"""A heading that holds no text of a memory's, and the lines under it, which do."""

_KEPT_AROUND = 160
_MOST_SHOWN = 3000
_MOST_MARKDOWN = 60_000
"""A comment on GitHub holds 65,536 characters."""
_WRAP = 100
_SECTIONS = {"added": "Added", "changed": "Changed", "moved": "Moved", "removed": "Removed"}


def define_diff(parser: ArgumentParser) -> None:
    parser.add_argument("range", nargs="?", metavar="RANGE", help="such as main...HEAD (default: all since main)")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--json", dest="format", action="store_const", const="json", help="print JSON")
    choice.add_argument("--markdown", dest="format", action="store_const", const="markdown", help="for a pull request")
    choice.add_argument("--format", choices=("text", "json", "markdown"), help="the same choice, by name")
    parser.add_argument("--check", action="store_true", help="exit 1 if a rule is weakened or removed")


def run_diff(args: Namespace) -> int:
    """Show what a branch does to the team's memory: weakened rules first, then new contradictions and duplicates.

    A..B and A...B are what B has done since it parted from A. One revision alone includes uncommitted edits.

    Examples:
      kb diff
      kb diff v1.4..v1.5
      kb diff origin/main...HEAD --markdown
    """
    report = checks.connect(args).read("diff", range=args.range)
    if args.format == "json":
        show_json(report)
    elif args.format == "markdown":
        show(_markdown(report))
    else:
        _show_text(report)
    return int(args.check and any(change["weakened"] for change in report["changes"]))


def _summary(report: Json) -> str:
    kinds = [change["change"] for change in report["changes"]]
    parts = [f"{kinds.count(kind):,} {kind}" for kind in _SECTIONS if kind in kinds]
    parts += ["kb.toml changed"] * bool(report["settings"])
    concerns = {
        ("rule weakened or removed", "rules weakened or removed"): [c for c in report["changes"] if c["weakened"]],
        ("new contradiction", "new contradictions"): report["conflicts"],
        ("new duplicate", "new duplicates"): report["duplicates"],
    }
    found = [count(len(items), *names) for names, items in concerns.items() if items]
    return "; ".join(filter(None, [", ".join(parts), ", ".join(found)])) + "." if parts else "No memory changes."


def _sections(report: Json) -> Iterator[tuple[str, list[Item]]]:
    yield "Rules weakened or removed", [_change(change) for change in report["changes"] if change["weakened"]]
    yield "New contradictions", [_clash(clash) for clash in report["conflicts"]]
    yield "New duplicates", [_clash(clash) for clash in report["duplicates"]]
    for kind, title in _SECTIONS.items():
        yield title, [_change(c) for c in report["changes"] if c["change"] == kind and not c["weakened"]]
    yield "Settings", [("", [[("same", "kb.toml")], _words(report["settings"])])] if report["settings"] else []


def _change(change: Json) -> Item:
    place = f"{change['old_path']} → {change['path']}" if change["old_path"] else change["path"]
    reason = f", reason: {change['reason']}" if change["reason"] else ""
    lines: list[Line] = [[("same", " ".join(f"{place} ({change['type']} {change['id']}{reason})".split()))]]
    is_edit = change["change"] == "changed"
    words = _words(change["words"])
    lines.append(words if is_edit else [("same", text) for _, text in words])
    for field in change["fields"]:
        values = [(kind, field[key]) for kind, key in (("removed", "old"), ("added", "new")) if field[key] is not None]
        lines.append([("same", f"{field['name']}: "), *((k if is_edit else "same", _cut(v)) for k, v in values)])
    why = "; ".join(change["weakened"])
    return why and f"{why[0].upper()}{why[1:]}.", lines


def _clash(clash: Json) -> Item:
    heading = " ".join(f"{clash['path']} and {clash['other_path']}: {clash['reason']}".split())
    texts = (f"{label}: {_cut(clash[key], 400)}" for label, key in (("this", "content"), ("other", "other_content")))
    return "", [[("same", text)] for text in (heading, *texts)]


def _words(pieces: list[dict[str, str]]) -> Line:
    """Of the text that has not changed, only what is near a change."""
    line = []
    for number, piece in enumerate(pieces):
        text = piece["text"]
        if piece["change"] == "same" and len(text) > 2 * _KEPT_AROUND:
            start = text[:_KEPT_AROUND] if number or len(pieces) == 1 else ""
            text = f"{start}…{text[-_KEPT_AROUND:] if number < len(pieces) - 1 else ''}"
        line.append((piece["change"], _cut(text)))
    return line


def _cut(text: str, length: int = _MOST_SHOWN) -> str:
    return text if len(text) <= length else f"{text[:length]}… ({len(text) - length:,} more characters)"


def _show_text(report: Json) -> None:
    marks = {"same": ("", "", ""), "removed": ("[-", "-]", "red"), "added": ("{+", "+}", "green")}
    show(style(f"{report['range']}: ", "dim"), _summary(report))
    for title, items in _sections(report):
        if items:
            show("\n", style(title, "bold"))
        for heading, (first, *lines) in items:
            show("  ", style(first[0][1], "cyan"))
            if heading:
                show("    ", style(heading, "yellow"))
            for line in filter(None, lines):
                pieces = []
                for kind, text in line:
                    opening, closing, colour = marks[kind]
                    marked = opening + text.replace("\n", "\n    ") + closing
                    pieces.append(style(marked, colour) if colour else marked)
                show("    ", *pieces)


def _markdown(report: Json) -> str:
    """Whatever comes from a memory, its path included, is escaped inside <pre>, where nothing links or notifies."""
    blocks = ["## Team memory", _summary(report)]
    room, left_out = _MOST_MARKDOWN, 0
    for title, items in _sections(report):
        opening = f"### {title}"
        for heading, (first, *lines) in items:
            body = "\n".join([f"<b>{_html(first)}</b>", *(_html(line) for line in lines if line)])
            block = "\n\n".join(filter(None, [opening, heading, f"<pre>{body}</pre>"]))
            if len(block) > room:
                left_out += 1
            else:
                blocks.append(block)
                opening, room = "", room - len(block) - 2
    return "\n\n".join(blocks + [f"{left_out:,} more did not fit; `kb diff` shows all."] * bool(left_out))


def _html(line: Line) -> str:
    tags = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}
    pieces, column = [], 0
    for kind, text in line:
        words = []
        for word in re.findall(r"\n|[^\S\n]+|\S+", plain(text)):  # A <pre> does not wrap by itself.
            column = 0 if word == "\n" else column + len(word)
            if column > _WRAP and word == " ":
                word, column = "\n", 0
            words.append(word)
        # Bots read the raw text, so @ and a line's first / are escaped too. No line is left blank or like a heading.
        escaped = re.sub(r"[&<>@`\[]|(?<=\n)[\n/#]|^/", lambda char: f"&#{ord(char[0])};", "".join(words))
        pieces.append(tags[kind].format(escaped))
    return "".join(pieces)
