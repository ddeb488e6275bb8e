"""Checking code against the team's rules. It needs no model, and loads no more of the store than it must."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec

from kb.base.core import Core, as_list
from kb.base.operations import operation
from kb.errors import InvalidInputError
from kb.store.catalog import Catalog
from kb.store.namespace import Namespace
from kb.store.skimming import skim

if TYPE_CHECKING:
    from kb.curate.guard import Finding, Rule
    from kb.curate.jurisdiction import Jurisdiction


class Guarding(Core):
    _has_skimmed = False

    @operation
    def guard(
        self,
        content: str | None = None,
        path: str | None = None,
        *,
        files: str | Sequence[str] | None = None,
        staged: bool = False,
        range: str | None = None,
    ) -> "list[Finding]":
        """Check `content` as if it were the file at `path`; or else files, the staged lines or a range's added lines.

        Paths are absolute or relative to the repository. With no argument, every file is checked.
        """
        if content is None and path:
            files, path = [*as_list(files), path], None
        if sum([content is not None, bool(files), staged, range is not None]) > 1:
            raise InvalidInputError("guard checks one of a text, files, the staged changes or a range")
        rules = self._jurisdiction()
        if content is not None:
            return rules.text(content, path)
        if staged or range is not None:
            return rules.repository(str(self._home.top), lambda code: code.changes(range))
        return rules.files(as_list(files) or ["."])

    @operation
    def guard_edits(self, edits: list[dict[str, Any]]) -> "list[Finding]":
        """What edits, each a `path` and its text `before` and `after`, newly break."""
        from kb.curate.jurisdiction import Edit

        try:
            checked = msgspec.convert(edits, list[Edit])
        except msgspec.ValidationError as error:
            raise InvalidInputError(f"edits: {error}") from None
        rules = self._jurisdiction()
        return [finding for edit in checked for finding in rules.edit(edit)]

    @operation
    def rules(self) -> "list[Rule]":
        """The memories in force that forbid a pattern. Nothing personal, such as a mute, lifts one of the team's.

        One that cannot be read has a `fault`, and is given as it was last committed.
        """
        from kb.base.rulebook import Rulebook

        books = (Rulebook(namespace, catalog, self._here.recalls) for namespace, catalog in self._rule_catalogs())
        return [rule for book in books for rule in book]

    def _jurisdiction(self) -> "Jurisdiction":
        from kb.curate.jurisdiction import Jurisdiction

        def rules_in(folder: str) -> "list[Rule]":
            if folder == str(self.folder):
                return self.rules()
            with Guarding(folder) as other:
                return other.rules()

        return Jurisdiction(str(self.folder), str(self._home.top), rules_in)

    def _rule_catalogs(self) -> list[tuple[Namespace, Catalog]]:
        """A single check is quicker without loading the store. Whoever asks again is likely to go on asking."""
        namespaces = self._namespaces.values()
        if not (self._loaded or self._has_skimmed or self._closed):
            self._has_skimmed = True
            return [(namespace, skim(namespace.root, namespace.name)) for namespace in namespaces]
        with suppress(InvalidInputError):  # Of the settings, which the catalog keeps, and on which no rule depends.
            self._catch_up(patient=True)
        return [(namespace, namespace.catalog) for namespace in namespaces]
