"""Reading a YAML header so that every value stays as it was typed, and one bad line costs only that line."""

import math
import re
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

MAX_HEADER_BYTES = 64 * 1024
MAX_NESTING = 20

_TOO_DEEP = f"it is nested more than {MAX_NESTING} deep"
_HANDLER = YAMLHandler(fm_boundary=re.compile(r"^(?:-{3,}|\.{3})[ \t\r]*$", re.MULTILINE))
_OPENING = re.compile(r"\s*^-{3,}[ \t\r]*\n", re.MULTILINE)
_KEY = re.compile(r"""([ ]*)("[^"]*"|'[^']*'|[^\s#:"'\[\]{}-][^:]{0,200}?)[ \t]*:(?!//)[ \t]*(.*)""")
_NUMBER = re.compile(r"-?\d{1,19}|-?\d{1,20}(?:\.\d{1,25}(?:e[-+]\d{1,3})?|e[-+]\d{1,3})")
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}


class Fault(NamedTuple):
    line: int
    """Counted from 0, which is the line of the opening `---`."""
    code: str
    message: str


class Block(NamedTuple):
    """A top-level key and the lines that its value takes."""

    key: str
    start: int
    end: int


class _RefusedError(Exception):
    pass


def split_file(text: str) -> tuple[str | None, str]:
    """The header, if there is one, and the body. The header runs from the end of one `---` to the start of the next."""
    if not _OPENING.match(text):
        return None, text
    try:
        header, body = _HANDLER.split(text)
    except ValueError:
        return None, text
    if header.strip() and not _starts_with_key(header):
        return None, text  # Prose between two horizontal rules.
    return header, body.removeprefix("\n")


def is_unclosed(text: str) -> bool:
    """Whether a text that `split_file` found no header in begins like one."""
    opening = _OPENING.match(text)
    return bool(opening and _starts_with_key(text[opening.end() : opening.end() + 1000]))


def _starts_with_key(header: str) -> bool:
    lines = (line.strip() for line in header[:MAX_HEADER_BYTES].split("\n"))
    first = next((line for line in lines if line and not line.startswith("#")), "")
    return bool(_KEY.match(first)) or first.startswith("{")


def read_header(header: str) -> tuple[dict[str, Any], list[Fault]]:
    """`true`, `false`, `null` and numbers that print back the same are typed. `0123`, `NO` and `1.10` stay text."""
    faults: list[Fault] = []
    try:
        return _load(header, 0, faults), faults
    except (yaml.YAMLError, _RefusedError):
        return _salvage(header.split("\n"))


def blocks(lines: list[str]) -> list[Block]:
    """Found by indentation alone, so that it works on a header that is not valid YAML too."""
    found: list[Block] = []
    margin = None
    for number, line in enumerate(lines):
        content = line.strip()
        if not content or (content.startswith("#") and len(line) - len(line.lstrip()) <= (margin or 0)):
            continue
        key = _KEY.match(line)
        if key and (margin is None or len(key[1]) <= margin):
            margin = len(key[1])
            found.append(Block(key[2].strip("\"'"), number, number + 1))
        elif found and (line[0].isspace() or content[0] in "-]}"):
            found[-1] = found[-1]._replace(end=number + 1)
    return found


def typed_after_colon(line: str) -> str:
    key = _KEY.match(line)
    return key[3].strip() if key else ""


def _salvage(lines: list[str]) -> tuple[dict[str, Any], list[Fault]]:
    values: dict[str, Any] = {}
    faults: list[Fault] = []
    stray = {number for number, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#")}
    for key, start, end in blocks(lines):
        stray.difference_update(range(start, end))
        try:
            values |= _load("\n".join(lines[start:end]).expandtabs(2), start, faults)
        except _RefusedError as refusal:
            faults.append(Fault(start, "refused", f"{key} is not read: {refusal}"))
        except yaml.YAMLError as error:
            if "nest" in str(getattr(error, "problem", "")):  # libyaml's scanner has a limit of its own.
                faults.append(Fault(start, "refused", f"{key} is not read: {_TOO_DEEP}"))
                continue
            first, rest = typed_after_colon(lines[start]), [line.strip() for line in lines[start + 1 : end]]
            is_list = rest and not first and all(line.startswith("-") for line in rest)
            values[key] = [line[1:].strip() for line in rest] if is_list else " ".join([first, *rest]).strip()
            cause = getattr(error, "problem", None) or "it holds a character that YAML forbids"
            faults.append(Fault(start, "bad-header", f"{key} is not valid YAML ({cause}) and is read as plain text"))
    if stray:
        faults.append(Fault(min(stray), "bad-header", "this line is not `key: value`; is the closing --- missing?"))
    elif not faults:
        faults.append(Fault(1, "bad-header", "the header is not valid YAML; check its indentation, and use no tabs"))
    return values, faults


def _load(text: str, first_line: int, faults: list[Fault]) -> dict[str, Any]:
    parser: Any = yaml.CBaseLoader(text)
    parser.get_event()
    if parser.check_event(yaml.StreamEndEvent):
        return {}
    parser.get_event()
    values = _build(parser, parser.get_event(), 0, first_line, faults)
    parser.get_event()
    if not isinstance(values, dict) or not parser.check_event(yaml.StreamEndEvent):
        raise yaml.MarkedYAMLError(problem="a space must follow the colon")
    return values


def _build(parser: Any, event: Any, depth: int, first_line: int, faults: list[Fault]) -> Any:
    kind = type(event)
    if kind is yaml.AliasEvent:
        raise _RefusedError("YAML aliases are not allowed; quote a value that starts with *")
    if event.tag and not event.tag.startswith("tag:yaml.org"):
        raise yaml.MarkedYAMLError(problem="quote a value that starts with !")
    if kind is yaml.ScalarEvent:
        return event.value if event.style or event.tag else plain_value(event.value)
    if depth > MAX_NESTING:
        raise _RefusedError(_TOO_DEEP)
    if kind is yaml.SequenceStartEvent:
        items = []
        while type(event := parser.get_event()) is not yaml.SequenceEndEvent:
            items.append(_build(parser, event, depth + 1, first_line, faults))
        return items
    mapping = {}
    while type(key := parser.get_event()) is not yaml.MappingEndEvent:
        if type(key) is not yaml.ScalarEvent:
            _build(parser, key, depth + 1, first_line, faults)
            raise yaml.MarkedYAMLError(problem="quote a value that starts with {{")
        if key.value in mapping:
            line = first_line + (key.start_mark.line if key.start_mark else 0)
            faults.append(Fault(line, "duplicate-key", f"{key.value} is given twice; the last value is used"))
        mapping[key.value] = _build(parser, parser.get_event(), depth + 1, first_line, faults)
    return mapping


def plain_value(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _NUMBER.fullmatch(text):
        number = int(text) if text.lstrip("-").isdecimal() else float(text)
        if repr(number) == text and math.isfinite(number) and (isinstance(number, float) or abs(number) < 2**63):
            return number
    return text
