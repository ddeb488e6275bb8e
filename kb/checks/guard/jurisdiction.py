"""Whose rules govern a file: those of its own checkout, with paths from that checkout's top."""

import os
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct, structs

from kb.checks.guard.codebase import Codebase, excerpt_of
from kb.checks.guard.forbidden import Excerpt, Finding, Rule, check, check_edit, faults, in_order
from kb.config.checkouts import (
    checkout_around,
    checkout_of,
    is_within,
    name_in,
    places,
    project_top,
    with_superprojects,
)
from kb.config.discovery import find_nearest, is_memory_folder
from kb.errors import InvalidInputError, NotFoundError

Reader = Callable[[Codebase], Iterable[Excerpt]]


class Edit(Struct):
    """The whole text of a file before and after, or the part that changes."""

    path: str
    before: str = ""
    after: str = ""
    moved_from: str | None = None


class _Scope(NamedTuple):
    folder: str
    """Holds the rules."""
    top: str
    """Where their paths start."""
    repository: str
    """The top, or the submodule of it that holds the code."""

    def code(self) -> Codebase:
        return Codebase(Path(self.repository), Path(self.folder), name_in(self.top, os.path.join(self.repository, "")))


class Jurisdiction:
    """Paths are absolute or start from `top`, and so do those of the findings."""

    def __init__(self, folder: str, top: str, rules_in: Callable[[str], list[Rule]]) -> None:
        self._folder, self._top = folder, top
        self._home = _Scope(folder, top, top)
        self._rules_in = cache(rules_in)
        self._scopes = cache(self._find_scopes)

    def text(self, text: str, path: str | None) -> list[Finding]:
        """A project's rules do not reach a path outside it."""
        if not path:
            return self._code(self._home, lambda code: [excerpt_of(None, 1, text)])
        name, scopes = self._locate(path)
        return in_order(found for scope in scopes for found in self._code(scope, lambda code: code.text(text, name)))

    def edit(self, edit: Edit) -> list[Finding]:
        """What the edit newly breaks. A rule that cannot be read is not its fault."""
        name, scopes = self._locate(edit.path)
        old_name, old_scopes = self._locate(edit.moved_from) if edit.moved_from else (name, scopes)
        found = []
        for scope in scopes:
            if not (in_force := self._rules_in(scope.folder)):
                continue
            before = list(scope.code().text(edit.before, old_name)) if scope in old_scopes else []
            after = list(scope.code().text(edit.after, name))
            found += self._placed(check_edit(in_force, before, after), scope.top)
        return in_order(found)

    def files(self, paths: Iterable[str]) -> list[Finding]:
        governed: dict[_Scope, list[str]] = {}
        for path in paths:
            name, scopes = self._locate(path)
            if not scopes:
                raise InvalidInputError(f"{path} is outside the project at {self._top}, so its rules do not apply")
            if not os.path.lexists(os.path.join(self._top, path)):
                raise NotFoundError(f"there is no file {path}")
            for scope in scopes:
                governed.setdefault(scope, []).append(name)
        checked = (self._code(scope, partial(Codebase.files, names=names)) for scope, names in governed.items())
        return in_order(found for findings in checked for found in findings)

    def repository(self, place: str, read: Reader) -> list[Finding]:
        """Check what is read from the innermost repository at this place."""
        scopes = self._scopes(place) or [self._home]
        return in_order(found for scope in scopes for found in self._code(scope, read))

    def _code(self, scope: _Scope, read: Reader) -> list[Finding]:
        rules = self._rules_in(scope.folder)
        broken = self._placed(check(rules, read(scope.code())), scope.top)
        return in_order([*broken, *self._placed(faults(rules), project_top(scope.folder))])

    def _placed(self, findings: list[Finding], start: str) -> list[Finding]:
        def shown(path: str) -> str:
            location = os.path.join(start, path)
            return name_in(self._top, location) if is_within(location, self._top) else location

        return findings if start == self._top else [structs.replace(f, path=shown(f.path)) for f in findings]

    def _locate(self, path: str) -> tuple[str, list[_Scope]]:
        """The file's name in its repository, and what governs it. A link stands for its target."""
        if "\0" in path:
            raise InvalidInputError("a path cannot hold a null character")
        for place in places(os.path.join(self._top, path)):
            if scopes := self._scopes(place if os.path.isdir(place) else os.path.dirname(place)):
                return name_in(scopes[0].repository, place), scopes
        return path, []

    def _find_scopes(self, place: str) -> list[_Scope]:
        """A submodule that has rules of its own is under the project's too."""
        checkout, repository = checkout_of(place, self._top), checkout_around(place)
        if checkout and checkout not in with_superprojects(repository):  # The project is not under git.
            repository = checkout
        scopes = [_Scope(self._folder_in(checkout), checkout, repository)] if checkout and repository else []
        own = find_nearest(repository) if repository and repository != checkout else None
        if own and repository and own not in (scope.folder for scope in scopes):
            scopes.append(_Scope(own, project_top(own), repository))
        return scopes

    def _folder_in(self, checkout: str) -> str:
        """A branch that has no memories is held to ours."""
        if checkout == self._top or not is_within(self._folder, self._top):
            return self._folder
        own = os.path.realpath(os.path.join(checkout, name_in(self._top, self._folder)))
        return own if is_within(own, checkout) and is_memory_folder(own) else find_nearest(checkout) or self._folder
