"""Reading a YAML header so that every value stays as it was typed, and one bad line costs only that line."""

import math
import re
from typing import Any, NamedTuple

import yaml
from frontmatter.default_handlers import YAMLHandler

from kb.model.header_values import field_name

MAX_HEADER_BYTES = 64 * 1024
MAX_NESTING = 20

_TOO_DEEP = f"it is nested more than {MAX_NESTING} deep"
_HANDLER = YAMLHandler(fm_boundary=re.compile(r"^(?:-{3,}|\.{3})[ \t\r]*$", re.MULTILINE))
_OPENING = re.compile(r"\s*^-{3,}[ \t\r]*\n", re.MULTILINE)
_KEY = re.compile(r"""([ ]*)("[^"]*"|'[^']*'|[^\s#:"'\[\]{}-][^:]{0,200}?)[ \t]*:(?!//)[ \t]*(.*)""")
_FIRST_LINE = re.compile(r"(?:[ \t\r]*(?:#.*)?\n)*.*")
_PLAIN_KEY = re.compile(r"[a-z_][\w.-]*[ \t]*:")
_WORDS_OF_A_KEY = 3
_HASHED_TEXT = re.compile(r"[ \t]+#[^\s#](?:(?![ \t]#\s)[^\n])*")
_TAG_LIST = re.compile(r"""(?im)^tags?:[ \t]++\[[^\]\n]*+\]""")
_HASH_TAG = re.compile(r"""([\[,][ \t]*+)(#[^\s,\]"'\\]++)(?=[ \t]*+[,\]])""")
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
    if header.strip() and not _is_keys(header):
        return None, text  # Prose between two horizontal rules.
    return header, body.removeprefix("\n")


def is_unclosed(text: str) -> bool:
    """Whether a text that `split_file` found no header in begins like one."""
    opening = _OPENING.match(text)
    first = opening and _FIRST_LINE.match(text, opening.end(), opening.end() + 1000)
    return bool(first and _is_keys("\n" + first[0]))


def _is_keys(header: str) -> bool:
    """A sentence can hold a colon too. Keys in lower case are a header's even if other lines are broken."""
    lines = header[:MAX_HEADER_BYTES].split("\n")
    first = next((line for line in map(str.strip, lines) if line and not line.startswith("#")), "")
    if not _KEY.match(first):
        return first.startswith("{")
    if _PLAIN_KEY.match(first):
        return True
    found = blocks(lines)
    if any(_PLAIN_KEY.match(lines[block.start]) and field_name(block.key) for block in found):
        return True
    is_set_off = not lines[1].strip() if len(lines) > 1 else False
    if _stray(lines, found):
        return not is_set_off and bool(field_name(found[0].key))
    has_sentence = any(lines[block.end - 1].rstrip().endswith((".", "!", "?", "。")) for block in found)
    return len(found[0].key.split()) <= _WORDS_OF_A_KEY and not (is_set_off and has_sentence)


def read_header(header: str, keep_hashes: bool = True) -> tuple[dict[str, Any], list[Fault]]:
    """`true`, `false`, `null` and numbers that print back the same are typed. `0123`, `NO` and `1.10` stay text.

    To YAML, `#infra` and `#812` start a comment. With `keep_hashes`, only a `#` with a space after it does.
    """
    faults: list[Fault] = []
    if "#" in header:
        header = _TAG_LIST.sub(lambda line: _HASH_TAG.sub(r'\1"\2"', line[0]), header)
    try:
        return _Loader(header, 0, faults, keep_hashes).load(), faults
    except (yaml.YAMLError, _RefusedError):
        return _salvage(header.split("\n"), keep_hashes)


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


def _stray(lines: list[str], found: list[Block]) -> set[int]:
    """The lines that belong to no key."""
    written = {number for number, line in enumerate(lines) if line.strip() and not line.lstrip().startswith("#")}
    return written.difference(*(range(block.start, block.end) for block in found))


def _salvage(lines: list[str], keep_hashes: bool) -> tuple[dict[str, Any], list[Fault]]:
    values: dict[str, Any] = {}
    faults: list[Fault] = []
    found = blocks(lines)
    for key, start, end in found:
        try:
            values |= _Loader("\n".join(lines[start:end]).expandtabs(2), start, faults, keep_hashes).load()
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
    if stray := _stray(lines, found):
        faults.append(Fault(min(stray), "bad-header", "this line is not `key: value`; is the closing --- missing?"))
    elif not faults:
        faults.append(Fault(1, "bad-header", "the header is not valid YAML; check its indentation, and use no tabs"))
    return values, faults


class _Loader:
    def __init__(self, text: str, first_line: int, faults: list[Fault], keep_hashes: bool) -> None:
        self._parser: Any = yaml.CBaseLoader(text)
        self._first_line, self._faults = first_line, faults
        self._text = text if keep_hashes and "#" in text else ""

    def load(self) -> dict[str, Any]:
        parser = self._parser
        parser.get_event()
        if parser.check_event(yaml.StreamEndEvent):
            return {}
        parser.get_event()
        values = self._build(parser.get_event(), 0)
        parser.get_event()
        if not isinstance(values, dict) or not parser.check_event(yaml.StreamEndEvent):
            raise yaml.MarkedYAMLError(problem="a space must follow the colon")
        return values

    def _build(self, event: Any, depth: int) -> Any:
        parser, kind = self._parser, type(event)
        if kind is yaml.AliasEvent:
            raise _RefusedError("YAML aliases are not allowed; quote a value that starts with *")
        if event.tag and not event.tag.startswith("tag:yaml.org"):
            raise yaml.MarkedYAMLError(problem="quote a value that starts with !")
        if kind is yaml.ScalarEvent:
            if event.style or event.tag:
                return event.value
            rest = self._text and _HASHED_TEXT.match(self._text, event.end_mark.index)
            return (event.value + rest[0]).strip() if rest else plain_value(event.value)
        if depth > MAX_NESTING:
            raise _RefusedError(_TOO_DEEP)
        if kind is yaml.SequenceStartEvent:
            items = []
            while type(event := parser.get_event()) is not yaml.SequenceEndEvent:
                items.append(self._build(event, depth + 1))
            return items
        mapping = {}
        while type(key := parser.get_event()) is not yaml.MappingEndEvent:
            if type(key) is not yaml.ScalarEvent:
                self._build(key, depth + 1)
                raise yaml.MarkedYAMLError(problem="quote a value that starts with {{")
            if key.value in mapping:
                line = self._first_line + (key.start_mark.line if key.start_mark else 0)
                self._faults.append(Fault(line, "duplicate-key", f"{key.value} is given twice; the last value is used"))
            mapping[key.value] = self._build(parser.get_event(), depth + 1)
        return mapping


def plain_value(text: str) -> Any:
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    if _NUMBER.fullmatch(text):
        number = int(text) if text.lstrip("-").isdecimal() else float(text)
        if repr(number) == text and math.isfinite(number) and (isinstance(number, float) or abs(number) < 2**63):
            return number
    return text
