"""The code that rules are checked against: a text, files, the staged changes or a range."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import webencodings

from indexer.watch.scan import is_hidden, is_markdown
from kb.checks.guard.forbidden import Excerpt
from kb.checks.guard.patches import Lines, added_lines, runs
from kb.config.discovery import FOLDER_NAME
from kb.config.team import SETTINGS_NAME
from kb.errors import InvalidInputError
from kb.store.git.ranges import resolve_range
from kb.store.git.repository import GitError, Repository, literal

MAX_CODE_BYTES = 50 * 1024 * 1024
_TOO_LARGE = "it is larger than 50 MB"
_BINARY = "it is a binary file"
# Spelled out, so that no setting of the user's or the repository's changes the form or runs a program.
_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--ignore-submodules", "-M")
_PATCH = ("-U0", "--src-prefix=a/", "--dst-prefix=b/", "--ignore-cr-at-eol", "--diff-filter=d")
_SUBMODULES = ("diff", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative", "--ignore-submodules=untracked")
_SUBMODULE_MODE = "160000"


def as_text(data: bytes) -> str | None:
    """None for a binary file. Old code is often in some other encoding, whose ASCII is still worth checking."""
    text: str = webencodings.decode(data, "utf-8", errors="replace")[0]
    return None if "\0" in text else text


class Codebase:
    def __init__(self, top: Path, memories: Path, prefix: str = "") -> None:
        """Names start from `top`. In a submodule the excerpts' paths have a `prefix`, its place in the project."""
        self.top, self._prefix = top, prefix
        self._memories: tuple[str, ...] = (os.path.join(memories, ""),)

    @cached_property
    def repository(self) -> Repository | None:
        return Repository.at(self.top)

    def text(self, text: str, name: str) -> Iterator[Excerpt]:
        return self._placed([] if self._is_memory(name) else [excerpt_of(name, 1, text)])

    def patch(self, patch: bytes) -> Iterator[Excerpt]:
        return self._placed(self._excerpts(added_lines(patch)))

    def files(self, names: Iterable[str]) -> Iterator[Excerpt]:
        """A folder stands for the files in it that git does not ignore, those of its submodules too."""
        for name in names:
            if os.path.isdir(self.top / name):
                yield from self._folder(name)
            else:
                yield from self._placed(self._read(name))

    def changes(self, range: str | None) -> Iterator[Excerpt]:
        """What a range adds; with none, what is staged."""
        span = resolve_range(self._git(), range) if range is not None else None
        sides = [span.start, *filter(None, [span.end])] if span else ["--cached"]
        yield from self._placed(self._between(*sides) if span else self._staged())
        if span and not span.end:
            yield from self._placed(excerpt for name in self._listed("--others") for excerpt in self._read(name))
        yield from self._submodule_changes(*sides)

    def _folder(self, folder: str) -> Iterator[Excerpt]:
        for name in self.listing(folder):
            if not self._is_submodule(name):
                yield from self._placed(excerpt for excerpt in self._read(name) if excerpt.skipped != _BINARY)
            elif (inner := self._inner(name)).repository:
                yield from inner._folder("")
            else:
                yield from self._placed([_unread_submodule(name, "it is a submodule that is not checked out")])

    def _is_submodule(self, name: str) -> bool:
        """Git lists no other folder, but for an untracked repository, whose name ends in a slash."""
        location = self.top / name
        return not name.endswith("/") and os.path.isdir(location) and not os.path.islink(location)

    def _inner(self, name: str) -> "Codebase":
        inner = Codebase(self.top / name, Path(self._memories[0]), f"{self._prefix}{name}/")
        if os.path.exists(inner.top / FOLDER_NAME / SETTINGS_NAME):
            inner._memories += (os.path.join(inner.top, FOLDER_NAME, ""),)
        return inner

    def _submodule_changes(self, *sides: str) -> Iterator[Excerpt]:
        """What the commits add that a submodule is moved across."""
        if not os.path.exists(self.top / ".gitmodules"):
            return
        raw = self._git().run(*_SUBMODULES, *sides, "--", environment=_index_in_use() if "--cached" in sides else {})
        fields = os.fsdecode(raw).split("\0")[:-1]
        for record, name in zip(fields[::2], fields[1::2], strict=True):
            old_mode, mode, old, new, _ = record[1:].split()
            if mode == _SUBMODULE_MODE:
                yield from self._moved_submodule(name, old if old_mode == mode else None, new.strip("0") and new)

    def _moved_submodule(self, name: str, old: str | None, new: str) -> list[Excerpt]:
        """With no `old` it is added, and with no `new` its work tree stands in."""
        inner = self._inner(name)
        with suppress(GitError):
            if inner.repository:
                sides = [old or inner.repository.text("hash-object", "-t", "tree", os.devnull), *filter(None, [new])]
                return [*inner._placed(inner._between(*sides)), *inner._submodule_changes(*sides)]
        return list(self._placed([_unread_submodule(name, "it is a submodule whose commits are not here")]))

    def _placed(self, excerpts: Iterable[Excerpt]) -> Iterator[Excerpt]:
        for excerpt in excerpts:
            moved_from = excerpt.moved_from and self._prefix + excerpt.moved_from
            yield excerpt._replace(path=f"{self._prefix}{excerpt.path}", moved_from=moved_from)

    def _staged(self) -> Iterator[Excerpt]:
        """In a merge, only the lines that neither side had."""
        added, moved = self._changes("--cached")
        if (self._git().git_dir / "MERGE_HEAD").exists():
            theirs = self._changes("--cached", "MERGE_HEAD")[0]
            added = {path: {n: s for n, s in added[path].items() if n in theirs.get(path, ())} for path in added}
            moved = []
        yield from self._excerpts(added)
        yield from moved

    def _between(self, *sides: str) -> Iterator[Excerpt]:
        added, others = self._changes(*sides)
        yield from self._excerpts(added)
        yield from others

    def listing(self, folder: str = "") -> list[str]:
        """The files that git tracks or would add; without git, those that are not hidden."""
        if self.repository:
            return self._listed("--cached", "--others", "--", literal(folder))
        found = []
        for parent, folders, names in os.walk(self.top / folder):
            folders[:] = [name for name in folders if not is_hidden(name)]
            found += [Path(parent, name).relative_to(self.top).as_posix() for name in names]
        return found

    def _listed(self, *options: str) -> list[str]:
        output = self._git().run("ls-files", "-z", "--exclude-standard", *options)
        return list(dict.fromkeys(os.fsdecode(output).split("\0")[:-1]))

    def _git(self) -> Repository:
        if not self.repository:
            raise InvalidInputError(f"{self.top} is not a git repository; name the files to check")
        return self.repository.for_a_glance()

    def _changes(self, *sides: str) -> tuple[dict[str, Lines], list[Excerpt]]:
        """The added lines, and what a patch does not show: files that were moved, or that git takes for binary."""
        index = _index_in_use() if "--cached" in sides else {}
        patch = self._git().run(*_DIFF, *_PATCH, *sides, "--", environment=index)
        added = added_lines(patch)
        if b"\nrename to " not in patch and b"\nBinary files " not in patch:
            return added, []
        raw = self._git().run(
            *_DIFF, "--raw", "-z", "--no-abbrev", "--diff-filter=AMR", *sides, "--", environment=index
        )
        fields = iter(os.fsdecode(raw).split("\0")[:-1])
        unseen = []
        for record in fields:
            _, _, old_blob, blob, status = record.split()
            old_path = next(fields)
            path = next(fields) if status[0] == "R" else old_path
            if (path != old_path or _shown(path) not in added) and not self._is_memory(path):
                unseen.append((old_path, old_blob, path, blob))
        blobs = self._git().blobs((blob for row in unseen for blob in row[1::2]), MAX_CODE_BYTES)
        others = []
        for old_path, old_blob, path, blob in unseen:
            # A file of the work tree has no blob yet.
            whole = next(self._read(path), None) if not blob.strip("0") else _whole(path, blobs.get(blob))
            if whole and (whole.skipped or path != old_path):
                others.append(whole._replace(moved_from=old_path if path != old_path else None))
            if whole and _shown(path) not in added:
                added[_shown(path)] = _new_lines(_whole(old_path, blobs.get(old_blob, b"")).text, whole.text)
        return added, others

    def _excerpts(self, added: dict[str, Lines]) -> Iterator[Excerpt]:
        for path, lines in added.items():
            if not self._is_memory(path):
                yield from (excerpt_of(path, first, text + "\n") for first, text in runs(lines))

    def _read(self, name: str) -> Iterator[Excerpt]:
        location = self.top / name
        if self._is_memory(name) or os.path.islink(location) or not os.path.isfile(location):
            return
        try:
            yield _whole(name, location.read_bytes() if location.stat().st_size <= MAX_CODE_BYTES else None)
        except OSError as error:
            yield Excerpt(_shown(name), 1, "", skipped=f"it cannot be read ({error.strerror})")

    def _is_memory(self, name: str) -> bool:
        """A rule has to be able to name what it forbids."""
        return is_markdown(name) and os.path.join(self.top, name).startswith(self._memories)


def _index_in_use() -> dict[str, str]:
    """During `git commit -a` or `--only`, what is about to be committed is in an index of its own."""
    return {name: os.environ[name] for name in ("GIT_INDEX_FILE",) if name in os.environ}


def _unread_submodule(name: str, reason: str) -> Excerpt:
    return Excerpt(f"{_shown(name)}/", 1, "", skipped=reason)


def _shown(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def excerpt_of(path: str | None, line: int, text: str) -> Excerpt:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return Excerpt(path, line, unicodedata.normalize("NFC", text))


def _whole(name: str, data: bytes | None) -> Excerpt:
    if data is None or (text := as_text(data)) is None:
        return Excerpt(_shown(name), 1, "", skipped=_TOO_LARGE if data is None else _BINARY)
    return excerpt_of(_shown(name), 1, text)


def _new_lines(old: str, new: str) -> Lines:
    spare = Counter(old.split("\n"))
    lines = {}
    for number, line in enumerate(new.removesuffix("\n").split("\n") if new else (), 1):
        spare[line] -= 1
        if spare[line] < 0:
            lines[number] = line
    return lines
