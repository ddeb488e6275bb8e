"""Printing. Everything passes through `plain`, so that no memory can send the terminal a control code."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from kb.model.titles import titled
from kb.text.shortening import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]
else:
    Json = dict

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36, "match": "1;33"}


class Styled(str):
    """Text that has been made safe and then given colour."""

    __slots__ = ()


def plain(text: str) -> str:
    return text if isinstance(text, Styled) else _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def style(text: str, name: str) -> Styled:
    return Styled(f"\x1b[{_STYLES[name]}m{plain(text)}\x1b[0m" if text and has_colour() else plain(text))


def show(*pieces: str) -> None:
    """Print the pieces as one line of results."""
    print("".join(map(plain, pieces)))


def warn(message: str) -> None:
    print(f"kb: {plain(message)}", file=sys.stderr)


@contextmanager
def showing_notices() -> Iterator[list[str]]:
    """For work that is done in this process: warn of whatever the block has noted, when it ends."""
    from kb import notices

    said: list[str] = []
    notices.collected.set(said)
    try:
        yield said
    finally:
        for notice in said:
            warn(notice)


def show_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    print(_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text))


def width() -> int:
    try:
        return max(40, os.get_terminal_size().columns) if sys.stdout.isatty() else 160
    except OSError:
        return 160


def count(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def score_parts(parts: dict[str, float]) -> str:
    return "  ".join(f"{name} {value:+.3f}" for name, value in parts.items())


def marks(memory: Json) -> str:
    """What sets a memory apart from an ordinary active one of the project."""
    found = ["global"] * (memory["namespace_id"] == "global") + [memory["status"]] * (memory["status"] != "active")
    found += [flag for flag in ("pinned", "muted") if memory.get(flag)]
    found += ["outdated"] * ("caution" in memory)
    return "".join(f" [{mark}]" for mark in found)


def with_title(memory: Json, text: str) -> str:
    return titled(memory.get("title"), text)


def show_row(memory: Json, lead: str = "") -> None:
    """One line for a memory: id, type and title."""
    title = with_title(memory, memory.get("summary") or memory["content"].lstrip("# \n")) or memory["path"] or ""
    kind, marked = f"  {shorten(memory['type'], 20):<12}", marks(memory)
    room = width() - len(lead + memory["id"] + kind + marked) - 2
    show(
        lead,
        style(memory["id"], "cyan"),
        style(kind, "dim"),
        " ",
        shorten(title, max(room, 20)),
        style(marked, "yellow"),
    )


def show_receipt(result: Json, as_json: bool = False) -> None:
    """Say where a write was committed, unless the JSON has, or in one line why it was not."""
    if not result["committed"] and result["note"] != "nothing changed":
        warn(f"not committed: {result['note']}")
    elif result["committed"] and not as_json:
        show(style(f"Committed {result['commit'][:8]} on {result['branch']}", "dim"))


def show_written(result: Json, as_json: bool, verb: str) -> None:
    memory = result["memory"]
    if as_json:
        show_json(result)
    else:
        said = "Nothing to change in" if result["outcome"] == "unchanged" else verb
        show(said, " ", style(memory["id"], "cyan"), f"  {memory['path']}", style(marks(memory), "yellow"))
    show_receipt(result, as_json)


def show_problem(problem: Json, prefix: str = "") -> None:
    """As `path:line: level code message`, which editors can jump to."""
    colour = {"error": "red", "warning": "yellow"}.get(problem["level"], "dim")
    place = " ".join(f"{os.path.join(prefix, problem['path'])}:{problem['line']}:".splitlines())
    show(place, " ", style(problem["level"], colour), f" {problem['code']} ", " ".join(problem["message"].split()))
