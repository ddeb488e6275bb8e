"""What is wrong with one memory file, beyond what the reader reports."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cached_property, lru_cache

from kb.checks.lint.advice import advice_on
from kb.errors import InvalidInputError
from kb.model.header_keys import in_role, of_kind
from kb.model.header_values import REGEXES, WIKILINK, field_name
from kb.model.memory import RELATIONS, strings_in
from kb.model.problem import Level, Problem
from kb.model.status import read_status
from kb.model.times import parse_time
from kb.model.titles import implied_title
from kb.model.types import TypeTable, snake_case
from kb.store.entry import Entry
from kb.store.format.reader import key_lines
from kb.store.format.yaml_header import split_file, typed_after_colon
from kb.text.fences import without_code
from kb.text.invisible import describe, hidden_runs
from kb.text.patterns import pattern_faults
from kb.text.secrets import find_secrets

_MOST_OF_A_KIND = 20
_DATES_IN_DATA = ("valid_until", "verified_at", "expires_at")
_HARMLESS_IF_MISSPELT = ("type", "title", "tags", "context", "related", "also_said", "structured_data")
_TELLING_KEYS = in_role("meaning", without=_HARMLESS_IF_MISSPELT)
_SENTENCES = [name for name in of_kind("title", "text", "regex") if name in in_role("meaning")]


class MemoryFile:
    def __init__(self, entry: Entry, text: str) -> None:
        """`text` is the whole file, as the reader normalises it."""
        self.entry, self._text, self._fields = entry, text, entry.fields()

    def problem(self, field: str, level: Level, code: str, message: str) -> Problem:
        """At the line of a header key, or of the body for `content`."""
        return Problem(self.entry.path, self._lines.get(field, 1), level, code, message)

    def problems(self, types: TypeTable, resolves: Callable[[str, str], bool]) -> Iterator[Problem]:
        """`resolves` is given a relation and a name, and says whether that link leads to a memory."""
        yield from self._secrets()
        yield from self._hidden_text()
        if not self.entry.usable:
            return
        yield from self._type(types)
        yield from self._keys()
        yield from self._cut_values()
        if not read_status(status := self.entry.status):
            message = f"kb does not know the status {status!r:.60}, so it is recalled; write active or resolved"
            yield self.problem("status", "warning", "unknown-status", message)
        yield from self._data()
        yield from self._pattern()
        yield from self._links(resolves)
        if not self._fields["content"].strip() and not self._fields.keys() & {"summary", "structured_data", "extra"}:
            yield self.problem("", "warning", "empty", "the memory has no text")
        for field, code, message in advice_on(
            self.entry.type, self._fields, implied_title(self._fields, self.entry.path)
        ):
            yield self.problem(field, "advice", code, message)

    @cached_property
    def _lines(self) -> dict[str, int]:
        start = len(self._text) - len(split_file(self._text)[1].lstrip())
        return key_lines(self._text) | {"content": self._text.count("\n", 0, min(start, len(self._text) - 1)) + 1}

    def _secrets(self) -> Iterator[Problem]:
        for secret in () if self._fields.get("allow_secret") else find_secrets(self._text)[:_MOST_OF_A_KIND]:
            message = f"this looks like a secret ({secret.kind}); remove and revoke it, or set `allow_secret: true`"
            yield Problem(self.entry.path, secret.line, "error", "secret", message)

    def _hidden_text(self) -> Iterator[Problem]:
        found: dict[int, str] = {}
        line, position = 1, 0
        for run in hidden_runs(self._text):
            line, position = line + self._text.count("\n", position, run.start()), run.start()
            found.setdefault(line, run[0])
            if len(found) == _MOST_OF_A_KIND:
                break
        if not found and "\\" in self._text:  # YAML's escapes can spell them too.
            for field in self._fields.keys() - {"content", *REGEXES}:
                for run in hidden_runs("\n".join(strings_in(self._fields[field]))):
                    found.setdefault(self._lines.get(field, 1), run[0])
        for line, characters in found.items():
            message = f"invisible text ({describe(characters)}) could hide an instruction; remove it"
            yield Problem(self.entry.path, line, "error", "invisible-text", message)

    def _type(self, types: TypeTable) -> Iterator[Problem]:
        if self.entry.type in types:
            return
        names, unknown = [spec.name for spec in types], f"there is no type {self.entry.declared_type!r:.60}"
        if near := get_close_matches(self.entry.type[:60], names, 1, cutoff=0.75):
            yield self.problem("type", "error", "unknown-type", f"{unknown}; did you mean {near[0]}?")
        else:
            nearest = get_close_matches(self.entry.type[:60], names, 1, cutoff=0)[0]
            remedy = f"the nearest is {nearest}. Choose from `kb types`, or declare it in kb.toml"
            yield self.problem("type", "warning", "unknown-type", f"{unknown}; {remedy}")

    def _keys(self) -> Iterator[Problem]:
        """Unknown keys are welcome, but a misspelt `severity` or `paths` silently changes a rule."""
        for key in self._fields.get("extra", ()):
            near = None if field_name(key) else _nearest_key(key[:100])
            if near and near not in self._fields:
                yield self.problem(key, "warning", "unknown-key", f"kb does not read {key}; did you mean {near}?")

    def _cut_values(self) -> Iterator[Problem]:
        """A comment that is set off by one space may as well be the rest of the sentence."""
        lines = self._text.split("\n") if "#" in self._text else []
        for key in _SENTENCES:
            if lines and key in self._lines and (value := self._fields.get(key)):
                typed = typed_after_colon(lines[self._lines[key] - 1])
                if typed.startswith(f"{value} #"):
                    message = f"{key} ends at the #; put the value in quotes, or two spaces before a comment"
                    yield self.problem(key, "warning", "cut-value", message)

    def _data(self) -> Iterator[Problem]:
        if not (data := self._fields.get("structured_data")):
            return
        from kb.model.typed import check_data

        try:
            check_data(self.entry.type, data)
        except InvalidInputError as error:
            yield self.problem("structured_data", "error", "bad-data", str(error))
        for key in _DATES_IN_DATA:
            try:
                if isinstance(data.get(key), str):
                    parse_time(data[key])
            except InvalidInputError as error:
                yield self.problem("structured_data", "error", "bad-date", f"{key}: {error}")

    def _pattern(self) -> Iterator[Problem]:
        for key, fault in pattern_faults(self.entry).items():
            yield self.problem(key, "error", "bad-pattern", fault)

    def _links(self, resolves: Callable[[str, str], bool]) -> Iterator[Problem]:
        for relation in RELATIONS:
            dangling = [name for name in getattr(self.entry, relation) if not resolves(relation, name)]
            for name in dangling[:_MOST_OF_A_KIND]:
                known_by = "id or path" if relation == "supersedes" else "id, path or name"
                message = f"{relation}: no memory has the {known_by} {name!r:.200}"
                line = self._wikilink_lines.get(name) if relation == "related" else None
                line = line or self._lines.get(relation, 1)
                yield Problem(self.entry.path, line, "warning", "dangling-link", message)

    @cached_property
    def _wikilink_lines(self) -> dict[str, int]:
        lines = reversed(list(enumerate(without_code(self._text).split("\n"), 1)))
        return {name.strip(): number for number, line in lines for name in WIKILINK.findall(line)}


@lru_cache(1024)
def _nearest_key(key: str) -> str | None:
    return next(iter(get_close_matches(snake_case(key)[:40], _TELLING_KEYS, 1, cutoff=0.82)), None)
