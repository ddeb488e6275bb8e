"""Checking code against the team's rules. It needs no model, and loads no more of the store than it must."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import count
from typing import Any

import msgspec

from kb.checks.guard.forbidden import Finding, Rule, check_command
from kb.checks.guard.jurisdiction import Edit, Jurisdiction
from kb.checks.guard.rulebook import Rulebook
from kb.checks.guard.skimming import skim
from kb.errors import InvalidInputError
from kb.model.arguments import as_list
from kb.store.catalog import Catalog
from kb.store.namespace import Namespace
from kb.workspace import Workspace


def guard(
    workspace: Workspace,
    content: str | None = None,
    path: str | None = None,
    *,
    files: str | Sequence[str] | None = None,
    staged: bool = False,
    range: str | None = None,
) -> list[Finding]:
    if content is None and path:
        files, path = [*as_list(files), path], None
    if sum([content is not None, bool(files), staged, range is not None]) > 1:
        raise InvalidInputError("guard checks one of a text, files, the staged changes or a range")
    in_force = _jurisdiction(workspace)
    if content is not None:
        return in_force.text(content, path)
    if staged or range is not None:
        return in_force.repository(str(workspace.home.top), lambda code: code.changes(range))
    return in_force.files(as_list(files) or ["."])


def guard_edits(workspace: Workspace, edits: list[dict[str, Any]]) -> list[Finding]:

    try:
        checked = msgspec.convert(edits, list[Edit])
    except msgspec.ValidationError as error:
        raise InvalidInputError(f"edits: {error}") from None
    in_force = _jurisdiction(workspace)
    return [finding for edit in checked for finding in in_force.edit(edit)]


def guard_command(workspace: Workspace, command: str) -> list[Finding]:
    return check_command(rules(workspace), command)


def rules(workspace: Workspace) -> list[Rule]:

    books = (Rulebook(namespace, catalog, workspace.here.recalls) for namespace, catalog in _rule_catalogs(workspace))
    return [rule for book in books for rule in book]


def _jurisdiction(workspace: Workspace) -> Jurisdiction:

    def rules_in(folder: str) -> list[Rule]:
        if folder == str(workspace.folder):
            return rules(workspace)
        with closing(Workspace.open(folder)) as other:
            return rules(other)

    return Jurisdiction(str(workspace.folder), str(workspace.home.top), rules_in)


def _rule_catalogs(workspace: Workspace) -> list[tuple[Namespace, Catalog]]:
    """A single check is quicker without loading the store. Whoever asks again is likely to go on asking."""
    namespaces = workspace.namespaces.values()
    if not (workspace.upkeep.loaded or workspace.upkeep.closed or next(workspace.kept(_checks_made))):
        return [(namespace, skim(namespace.root, namespace.name)) for namespace in namespaces]
    with suppress(InvalidInputError):  # Of the settings, which the catalog keeps, and on which no rule depends.
        workspace.catch_up(patient=True)
    return [(namespace, namespace.catalog) for namespace in namespaces]


def _checks_made(workspace: Workspace) -> Iterator[int]:
    return count()
