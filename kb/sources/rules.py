"""A source's rules as entries that can be searched and recalled."""

import hashlib
from typing import Any

from msgspec import Struct

from indexer.documents import Wording
from kb.errors import InvalidInputError
from kb.model.memory import stable_id
from kb.model.types import MemoryType
from kb.sources.finding import Kind, Source
from kb.sources.pages import Page
from kb.sources.traits import Topic, Traits, topics_in, traits_of
from kb.store.entry import Entry, make_entry
from kb.store.format.reader import Parsed
from kb.store.namespace import SOURCE

_LONGEST_SUBJECT = 200
SHORT_FILE = 2_400
"""In characters. The rules of so short a file keep their examples."""


class WholeRule(Struct, array_like=True):
    """As `kb import` would copy it."""

    text: str
    line: int
    ids: list[str]
    """Of its entries. A withdrawn rule has none."""
    headings: str = ""


class Cut(Struct):
    entries: list[Entry] = []
    """In the author's order. The first may be a card: the source's description, which is searched but never given."""
    rules: list[WholeRule] = []
    traits: dict[str, Traits] = {}
    """By id."""
    topics: list[Topic] = []
    """What the whole guide is about, by its name and title."""
    relations: str = ""
    """What a decision record says of others."""
    problem: str = ""


def cut(source: Source, page: Page) -> Cut:
    from kb.sources.cutting.guide import read_guide
    from kb.sources.cutting.wording import type_of

    try:
        guide = read_guide(page.name, page.text)
    except InvalidInputError as error:
        return Cut(problem=str(error))
    entries: dict[str, Entry] = {}
    if source.description and not source.is_standing:
        card = _entry(source, page, f"{guide.title}: {source.description}", (), "", 1, MemoryType.FACT)
        card.usable = False
        entries[card.id] = card
    rules, traits, is_project_wide = [], {}, source.is_standing and not source.paths
    for rule in guide.rules:
        ids = []
        for piece in [rule] if len(page.text) <= SHORT_FILE or is_project_wide else rule.pieces():
            headings = piece.unsaid_headings
            kind = type_of(piece.text, "".join(piece.headings[-1:]), steps=piece.steps)
            kind = MemoryType.DECISION if source.kind == Kind.DECISION else kind
            entry = _entry(source, page, piece.text, headings, guide.title, piece.line, kind)
            ids.append(entries.setdefault(entry.id, entry).id)
            traits[entry.id] = traits_of(piece.text, headings)
        rules.append(WholeRule(rule.text, rule.line, ids, " > ".join(rule.unsaid_headings)))
    rules += [WholeRule(rule.text, rule.line, []) for rule in guide.withdrawn]
    folder, _, file = source.name.rpartition("/")
    name = folder.rpartition("/")[2] if source.kind == Kind.SKILL else file.rpartition(".")[0]
    return Cut(list(entries.values()), rules, traits, topics_in(f"{name} | {guide.title}"), guide.relations)


def _entry(source: Source, page: Page, text: str, headings: tuple[str, ...], title: str, line: int, kind: str) -> Entry:
    id = stable_id(SOURCE, source.name, *headings, " ".join(text.split()))
    fields: dict[str, Any] = {"id": id, "type": str(kind), "content": text, "source_file": source.name, "line": line}
    fields |= {"paths": list(source.paths)} if source.paths else {}
    fields |= {"title": " > ".join(headings)} if headings else {}
    subject = " > ".join(dict.fromkeys(filter(None, (title, *headings))))[-_LONGEST_SUBJECT:]
    version = hashlib.sha1(repr(fields).encode(), usedforsecurity=False).hexdigest()
    parsed = Parsed(f"{source.name}#{id}", fields=fields)
    return make_entry(parsed, SOURCE, version, 0, page.modified, Wording(f"{text}\n\n{subject}".strip(), subject))
