"""Checking the memory files. Only `fix` writes, or takes the lock; nothing here downloads a model."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from indexer.watch.scan import is_markdown
from kb.base.core import as_list
from kb.base.curating import Curating
from kb.base.matching import DUPLICATE, Effort
from kb.base.operations import operation
from kb.base.withholding import holds_secret
from kb.errors import InvalidInputError, NotFoundError
from kb.model.memory import Memory
from kb.model.problem import Problem
from kb.notices import notify
from kb.store.entry import Entry, read_file
from kb.store.reader import parse
from kb.store.team import SETTINGS_NAME

if TYPE_CHECKING:
    from kb.curate.lint import MemoryFile

_ENOUGH_TO_JUDGE_TAGS = 20
_GENERAL_SHARE = 0.8


class Linting(Curating):
    @operation
    def lint(
        self, files: str | Sequence[str] | None = None, *, fix: bool = False, commit: bool | None = None
    ) -> list[Problem]:
        """The problems of these files or folders, or of all. `fix` first stores missing ids and dates, in one commit.

        The paths of the problems are relative to the memory folder.
        """
        self._catch_up(patient=True)
        is_chosen = self._chosen(as_list(files))
        if fix:
            self._fill_in(is_chosen, commit)
            self._catch_up(patient=True)
        catalog = self._home.catalog
        entries = [entry for entry in catalog.entries() if is_chosen(entry.path)]
        # Of a file that is refused, only the cause matters.
        moot = {problem for entry in entries if not entry.usable for problem in entry.problems[:-1]}
        found = [p for p in catalog.problems() if p.code != "duplicate-id" and is_chosen(p.path) and p not in moot]
        resolves = self._link_resolver()
        for entry in entries:
            file = self._file(entry)
            found += file.problems(self.settings.types, resolves)
            # The original is a file that was not asked about, or else the first.
            _, original = min((is_chosen(other.path), other.path) for other in catalog.by_id.get(entry.id, [entry]))
            if original != entry.path:
                message = f"{original} has the id {entry.id} too; delete the id from whichever is the copy"
                found.append(file.problem("id", "error", "duplicate-id", message))
        found += self._pair_problems(entries, is_chosen)
        found += () if files else self._tags_on_everything(entries)
        return sorted(set(found))

    def _chosen(self, files: list[str]) -> Callable[[str], bool]:
        """Whether a path is one of these, or inside one."""
        paths = set()
        for file in files:
            inside = (path for path in self._spellings_of_path(self._home, file) if not path.startswith(("/", "../")))
            path = "." if os.path.normpath(file) == str(self.folder) else None
            path = path or next((path for path in inside if os.path.lexists(self.folder / path)), None)
            if path is None:
                raise NotFoundError(f"{file} is not a file of the memory folder, {self.folder}")
            if not is_markdown(path) and path != SETTINGS_NAME and os.path.isfile(self.folder / path):
                notify(f"{path} was not checked: only Markdown files are memories")
            paths.add(path)
        if not paths or "." in paths:
            return lambda path: True
        folders = tuple(f"{path}/" for path in paths if path not in self._home.catalog.by_path)
        return lambda path: path in paths or path.startswith(folders)

    def _file(self, entry: Entry) -> "MemoryFile":
        from kb.curate.lint import MemoryFile

        try:
            data = read_file(f"{self.folder}/{entry.path}")[0]
        except OSError:
            data = None  # The reader has reported it, or the file has just gone.
        return MemoryFile(entry, parse(data or b"", entry.path).text)

    def _link_resolver(self) -> Callable[[str, str], bool]:
        catalog = self._home.catalog

        @cache
        def aliases() -> set[str]:
            return {alias.casefold() for entry in catalog.entries() for alias in entry.aliases}

        def resolves(relation: str, name: str) -> bool:
            if name in catalog.by_id or name in catalog.by_path:
                return True
            if relation == "supersedes":  # Fewer spellings retire a memory than lead to it.
                return any(map(catalog.supersedes, catalog.named(name)))
            if catalog.named(name) or catalog.named(name.rpartition("/")[2]):
                return True
            suffix = os.path.splitext(name)[1][1:]
            is_attachment = suffix.isalnum() and len(suffix) <= 6 and not suffix.isdigit() and not is_markdown(name)
            return is_attachment or "://" in name or name.casefold() in aliases()

        return resolves

    def _pair_problems(self, entries: list[Entry], is_chosen: Callable[[str], bool]) -> Iterator[Problem]:
        catalog, is_active = self._home.catalog, self._filter(scope=self._home.name)
        declared: set[frozenset[str | None]] = set()
        for entry in filter(is_active, entries):
            for rival in (rival for name in entry.contradicts for rival in catalog.named(name)):
                if (
                    rival is not entry
                    and is_active(rival)
                    and (paths := frozenset((entry.path, rival.path))) not in declared
                ):
                    declared.add(paths)
                    message = f"contradicts {rival.path}, and both are recalled; resolve or supersede one"
                    yield self._file(entry).problem("contradicts", "warning", "contradiction", message)
        for pair in self._pairs(list(filter(is_active, entries)), is_active, Effort(fetch=False)):
            here, other = (pair.newer, pair.older) if is_chosen(str(pair.newer.path)) else (pair.older, pair.newer)
            if frozenset((here.path, other.path)) not in declared and (found := catalog.by_path.get(str(here.path))):
                # The reason quotes the words that differ, which may be two passwords.
                sides = filter(None, (found, catalog.by_path.get(str(other.path))))
                reason = "" if any(map(holds_secret, sides)) else f" ({pair.reason})"
                code, message = "contradiction", f"contradicts {other.path}{reason}; resolve or supersede one"
                if pair.relation == DUPLICATE:
                    code, message = "duplicate", f"repeats {other.path}; `kb merge {other.id} {here.id}` joins them"
                yield self._file(found).problem("content", "warning", code, message)

    def _tags_on_everything(self, entries: list[Entry]) -> Iterator[Problem]:
        """Said once for each tag, not in every file."""
        counts = Counter(tag for entry in entries for tag in entry.tags)
        for tag, number in counts.items():
            if number >= max(_ENOUGH_TO_JUDGE_TAGS, _GENERAL_SHARE * len(entries)):
                first = min((entry for entry in entries if tag in entry.tags), key=lambda entry: entry.path)
                message = f"{tag}: on {number} of {len(entries)} memories, so it sets none apart"
                yield self._file(first).problem("tags", "advice", "general-tag", message)

    def _fill_in(self, is_chosen: Callable[[str], bool], commit: bool | None) -> None:
        """Store the id and dates that each memory already goes by, so that nothing about it changes."""
        from kb.store.writer import rewrite

        is_shallow = bool(self._home.repository and self._home.repository.shallow_commits())
        if is_shallow:
            notify("this clone is shallow, so the dates are unknown and stay unset; run `git fetch --unshallow`")
        keys = ("id",) if is_shallow else ("id", "created_at", "updated_at")
        filled = 0
        with self._writing(self._home.name, commit) as change:
            wanted: list[tuple[Memory, dict[str, Any]]] = []
            for entry in sorted(self._home.catalog.entries(), key=lambda entry: entry.path):
                if is_chosen(entry.path) and (missing := [key for key in keys if key not in entry.fields()]):
                    if entry.problems:
                        notify(f"{entry.path} was left as it is; mend its errors first")
                    else:
                        memory = self._memory(entry)
                        wanted.append((memory, {key: getattr(memory, key) for key in missing}))
            change.preserve(memory for memory, _ in wanted)
            for memory, values in wanted:
                try:
                    filled += change.replace(memory, rewrite(change.read(memory), values))
                except InvalidInputError:
                    notify(f"{memory.path} was left as it is; mend its errors first")
            files = f"{filled} {'memory' if filled == 1 else 'memories'}"
            if filled:
                change.note(f"Fill in the ids and dates of {files}")
        if filled:
            receipt = change.receipt
            made = f"committed {str(receipt.commit)[:8]} on {receipt.branch}"
            notify(f"filled in {files}; {made if receipt.committed else f'not committed: {receipt.note}'}")
