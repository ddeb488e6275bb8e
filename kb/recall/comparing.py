"""Comparing one imported copy with one source's file. Each side keeps what has been worked out from its text."""

from collections.abc import Iterable
from functools import cached_property

from kb.hosts.cursor import Cursor
from kb.model.copied import RECORD_TOOL
from kb.model.titles import HEADINGS_KEY, INCLUDER_KEY, LINE_KEY, is_heading_path
from kb.recall.already import clauses
from kb.sources.finding import Kind, Source
from kb.sources.rules import Cut, WholeRule
from kb.store.entry import Entry

_REWRITTEN = 0.5
"""A new rule that shares this much of its words with one that is gone has taken its place."""
_ON_REQUEST = ("manual", "model_decision", "auto")


class _Text:
    def __init__(self, text: str) -> None:
        self.text, self.spaced = text, _spaced(text)

    @cached_property
    def clauses(self) -> set[str]:
        return clauses(self.text)

    @cached_property
    def roots(self) -> set[str]:
        from kb.dedup.overlap import roots

        return roots(self.text)


class Copy(_Text):
    def __init__(self, entry: Entry, kind: Kind | None) -> None:
        fields = entry.fields()
        super().__init__(fields["content"])
        metadata, context = fields.get("metadata", {}), fields.get("context", "")
        self.entry, self.kind, self.name = entry, kind, entry.source_file or ""
        self.is_record = entry.source_tool == RECORD_TOOL
        self.is_edited = "change_reason" in fields or entry.updated_at != entry.created_at
        self.wordings = dict.fromkeys([self.spaced, *map(_spaced, fields.get("also_said", ()))])
        self.headings = [str(metadata.get(HEADINGS_KEY, ""))]
        """Each path of headings that it stood under. 0.1.0 kept a repeated rule once, with all of them."""
        if is_heading_path(context, metadata):
            self.headings += context.split("; ")
        self.line: float = line if isinstance(line := metadata.get(LINE_KEY), int | float) else 0
        is_called = self.name.endswith(Cursor.rule_suffix) and not (entry.paths or entry.pinned)
        is_called = is_called or metadata.get("trigger", metadata.get("inclusion")) in _ON_REQUEST
        self.was_standing = not is_called and (kind == Kind.INSTRUCTIONS or INCLUDER_KEY in metadata)
        """By the copy's own marks, for when its file is gone."""


class Rule(_Text):
    def __init__(self, source: Source, rule: WholeRule) -> None:
        super().__init__(rule.text)
        self.source, self.line, self.ids, self.headings = source, rule.line, rule.ids, rule.headings


class File(_Text):
    def __init__(self, source: Source, text: str, cut: Cut) -> None:
        super().__init__(text)
        self.source, self.cut = source, cut
        self.rules = [Rule(source, rule) for rule in cut.rules]
        self.in_force: dict[str, list[Rule]] = {}
        """By their words."""
        for rule in filter(lambda rule: rule.ids, self.rules):
            self.in_force.setdefault(rule.spaced, []).append(rule)

    def saying(self, copy: Copy) -> list[Rule]:
        """The rules in force that have the copy's words. A record's copy holds the whole file, its rule among it."""
        if not copy.is_record:
            return [rule for wording in copy.wordings for rule in self.in_force.get(wording, ())]
        is_unchanged = self.spaced.endswith(copy.spaced)
        return [rule for rule in self.rules if rule.ids and (is_unchanged or rule.clauses <= copy.clauses)]

    def has_moved(self, copy: Copy, rule: Rule) -> bool:
        """Whether the rule is under other headings than when it was copied."""
        if copy.is_record or rule.headings in copy.headings:
            return False
        # 0.1.0, which dated its copies, saw headings in other places. There only one that is gone tells.
        return not (copy.entry.created_at and clauses(copy.headings[0].replace(" > ", "\n\n")) <= self.clauses)

    @cached_property
    def clauses_in_force(self) -> set[str]:
        return {clause for rule in self.rules if rule.ids for clause in rule.clauses}

    def place_of(self, copy: Copy) -> int:
        return self.text.count("\n", 0, max(0, self.text.find(copy.text.partition("\n")[0]))) + 1


def rewording(copy: Copy, rules: Iterable[Rule]) -> Rule | None:
    """The rule that is most like the copy, if it is alike enough to have taken its place."""
    from kb.dedup.overlap import share

    nearest = max(rules, key=lambda rule: share(copy.roots, rule.roots), default=None)
    return nearest if nearest and not copy.is_record and share(copy.roots, nearest.roots) >= _REWRITTEN else None


def _spaced(text: str) -> str:
    return " ".join(text.split())
