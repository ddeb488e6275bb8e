"""Cutting a command line into its simple commands, and those into words."""

import re
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""(?P<space>(?:[ \t\r]|\\\r?\n)++|\#[^\n]*+)
      | (?P<redirection>\d{0,2}(?:<<<|<<-?|[<>]&|>[>|]|[<>](?!\())|&>>?)
      | (?P<joint>&&|\|[|&]?|[;&\n()])""",
    re.VERBOSE,
)
_BARE = re.compile(r"""(?:[^ \t\r\n;&|()<>'"`\\$]|\$(?![('"]))++""")
_EXPANDED = re.compile(r"""(?:[^"`\\$]|\$(?!\())++""")
_SINGLE_QUOTED = re.compile(r"""'([^']*+)'|\$'((?:[^'\\]|\\.)*+)'""", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.DOTALL)
_ARITHMETIC = re.compile(r"\$?\(\((?:[^()$`]|\$(?!\()|\([^()$`]*+\))*+\)\)")
_LOOSE_JOINT = re.compile(r"(&&|\|\|?|[;&\n()`])")
_DEEPEST = 30
SUBSTITUTION = "$(…)"


class Quoted(str):
    """A word of which some part stood in quotes."""

    __slots__ = ()


@dataclass
class Piece:
    joint: str = ""
    """The operator before it."""
    words: list[str] = field(default_factory=list)
    redirections: list[str] = field(default_factory=list)
    """Operators and their targets, by turns."""
    inputs: list[str] = field(default_factory=list)
    """Its here-documents and here-strings."""


class _MalformedError(Exception):
    pass


def pieces(line: str) -> list[Piece]:
    """In order, with those of a substitution after the line's own. A malformed line is read as if it had no quotes."""
    inner: list[Piece] = []
    try:
        found = _Reader(line, inner, 0).script() + inner
    except _MalformedError:
        found = loose_pieces(line)
    return [piece for piece in found if piece.words or piece.redirections]


def loose_pieces(line: str) -> list[Piece]:
    parts = ["", *_LOOSE_JOINT.split(re.sub(r"""\\\n|['"\\]""", "", line))]
    return [Piece(joint, text.split()) for joint, text in zip(parts[::2], parts[1::2], strict=True)]


class _Reader:
    def __init__(self, text: str, inner: list[Piece], depth: int) -> None:
        self._text, self._inner, self._depth = text, inner, depth
        self._at = 0

    def script(self, is_nested: bool = False) -> list[Piece]:
        """To the end of the text or, in a substitution, to its closing bracket."""
        found = [Piece()]
        documents: list[tuple[Piece, str]] = []
        open_brackets = open_cases = 0
        while self._at < len(self._text):
            if self._take(_ARITHMETIC):
                continue
            if not (token := self._take(_TOKEN)):
                found[-1].words.append(self._word())
                open_cases += (found[-1].words == ["case"]) - (found[-1].words == ["esac"])
            elif operator := token["redirection"]:
                self._redirect(found[-1], operator, documents)
            elif joint := token["joint"]:
                open_brackets += (joint == "(") - (joint == ")")
                if is_nested and open_brackets < 0:
                    if not open_cases:
                        return found
                    open_brackets = 0  # It closed a pattern of the `case`.
                if joint == "\n":
                    for piece, delimiter in documents:
                        piece.inputs.append(self._document(delimiter))
                    documents.clear()
                if found[-1].words or found[-1].redirections:
                    found.append(Piece(joint))
        if is_nested:
            raise _MalformedError
        return found

    def _redirect(self, piece: Piece, operator: str, documents: list[tuple[Piece, str]]) -> None:
        while self._text.startswith((" ", "\t"), self._at):
            self._at += 1
        target = self._word()
        if operator.endswith("<<<"):
            piece.inputs.append(target)
        elif "<<" in operator:
            documents.append((piece, target))
        piece.redirections += [operator, target]

    def _document(self, delimiter: str) -> str:
        start, end = (
            self._at,
            re.compile(rf"(?m)^\t*{re.escape(delimiter)}(?:\r?$|(?=\)))").search(self._text, self._at),
        )
        if not end:
            raise _MalformedError
        self._at, body = end.end(), self._text[start : end.start()]
        if not isinstance(delimiter, Quoted):
            self._within(body).expanded(is_quoted=False)
        return body

    def _word(self) -> str:
        parts: list[str] = []
        is_quoted = False
        while self._at < len(self._text):
            if found := self._take(_BARE):
                parts.append(found[0])
            elif found := self._take(_SINGLE_QUOTED):
                parts.append(found[1] or (found[2] or "").replace("\\n", "\n"))
                is_quoted = True
            elif self._skip('"', '$"'):
                parts.append(self.expanded(is_quoted=True))
                is_quoted = True
            elif self._skip("\\"):
                parts.append(self._escaped())
                is_quoted = True
            elif self._substitution("$(", "<(", ">("):
                parts.append(SUBSTITUTION)
            elif self._text[self._at] in "'$`":
                raise _MalformedError
            else:
                break
        return Quoted("".join(parts)) if is_quoted else "".join(parts)

    def expanded(self, is_quoted: bool) -> str:
        """Text in which only substitutions are run: up to the closing double quote, or a whole here-document."""
        parts = []
        while self._at < len(self._text):
            if found := self._take(_EXPANDED):
                parts.append(found[0])
            elif self._skip("\\"):
                escaped = self._escaped()
                parts.append(escaped if escaped in '$`"\\' else f"\\{escaped}")
            elif self._substitution("$("):
                parts.append(SUBSTITUTION)
            elif not self._skip('"'):
                raise _MalformedError
            elif is_quoted:
                return "".join(parts)
        if is_quoted:
            raise _MalformedError
        return "".join(parts)

    def _substitution(self, *openings: str) -> bool:
        if self._text.startswith("$((", self._at) and self._take(_ARITHMETIC):
            return True
        if found := self._take(_BACKQUOTED):
            commands = self._within(re.sub(r"\\([`\\$])", r"\1", found[1])).script()
        elif self._skip(*openings):
            reader = self._within(self._text)
            reader._at = self._at
            commands, self._at = reader.script(is_nested=True), reader._at
        else:
            return False
        self._inner += commands
        return True

    def _within(self, text: str) -> "_Reader":
        if self._depth > _DEEPEST:
            raise _MalformedError
        return _Reader(text, self._inner, self._depth + 1)

    def _escaped(self) -> str:
        self._at += 1
        return self._text[self._at - 1 : self._at].replace("\n", "")

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _skip(self, *marks: str) -> bool:
        mark = next((mark for mark in marks if self._text.startswith(mark, self._at)), "")
        self._at += len(mark)
        return bool(mark)
