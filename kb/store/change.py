"""Writing to one folder: under its lock, with nothing lost, ending in one commit."""

import os
import re
import time
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kb.environment import COMMITTING
from kb.errors import ChangedError, KbError, SecretError
from kb.model.memory import Memory
from kb.store import commits
from kb.store.commits import Receipt
from kb.store.drafts import Draft
from kb.store.entry import read_file
from kb.store.files import write_atomically
from kb.store.git import GitError, caller_environment
from kb.store.namespace import GLOBAL, Namespace
from kb.store.reader import MAX_FILE_BYTES, blob_hash, parse
from kb.store.setup import start_personal_repository
from kb.store.writer import render, rewrite, stored_fields

LOCK_SECONDS = 120
_DRAFT_NAME = ".kb-write.tmp"
_SLUG_BYTES = 48


class Change:
    """Each method acts at once, on the disk. `finish` commits whatever was written."""

    def __init__(self, namespace: Namespace, refuse_secrets: Callable[[str], None], message: str | None = None) -> None:
        self.namespace = namespace
        self.receipt = Receipt(note="the batch is still open")
        """Filled in by `finish`."""
        self.may_commit = True
        self.reasons: set[str | None] = set()
        self._refuse_secrets, self._subject = refuse_secrets, message
        if message:
            refuse_secrets(message)
        self._subjects: list[str] = []
        self._written: dict[str, bool] = {}
        """Each path, and whether it is to be committed."""
        self._only_new_names = True
        self._safe: set[tuple[str, str | None]] = set()
        if COMMITTING in caller_environment.get():
            raise KbError("kb cannot write from a git hook of its own commit")
        try:
            namespace.state_folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._lock = FileLock(namespace.state_folder / "write.lock")
            self._lock.acquire(LOCK_SECONDS, poll_interval=0.005)
        except Timeout:
            raise KbError(f"another kb has been writing to {namespace.root} for two minutes; try again") from None
        except OSError as error:
            raise KbError(f"cannot take the write lock in {namespace.state_folder}: {error.strerror}") from None

    def describe(self, verb: str, memory: Memory) -> None:
        """Add a line to the commit message. A memory that is allowed a secret is named by its id alone."""
        title = memory.id if self._holds_secret(memory.title) else memory.title
        self.note(f"{verb} {memory.type}: {title if len(title) <= 60 else title[:59] + '…'}")

    def note(self, subject: str) -> None:
        self._subjects.append("".join(filter(str.isprintable, subject)))

    def create(self, memory: Memory, data: bytes | None = None) -> str:
        """Write a new file, at the memory's own path if it has one that is free. Returns the path."""
        data = render(memory) if data is None else data
        self.check(data)
        if self.namespace.name == GLOBAL:
            start_personal_repository(self.namespace.root)
        path = (
            memory.path if memory.path and not os.path.lexists(self._locate(memory.path)) else self._free_path(memory)
        )
        self._only_new_names &= path != memory.path
        self._write(path, data, None)
        return path

    def update(self, memory: Memory, changes: Mapping[str, Any]) -> bool:
        """Change these fields of a stored memory, and store its id. False if the file already says so."""
        data = self.read(memory)
        stated = stored_fields(Memory(content="", type=memory.type)) | parse(data, "").fields
        changes = {name: value for name, value in changes.items() if value != stated[name] or name.endswith("_at")}
        return bool(changes) and self.replace(memory, rewrite(data, changes))

    def replace(self, memory: Memory, data: bytes) -> bool:
        """Give a stored memory's file these bytes, and store its id."""
        assert memory.path
        if "id" not in parse(data, "").fields:
            data = rewrite(data, {"id": memory.id})
        if data == self.read(memory):
            return False
        self.check(data)
        self.preserve([memory])
        self._write(memory.path, data, memory)
        return True

    def remove(self, memory: Memory) -> None:
        assert memory.path
        self.preserve([memory])
        data = self.read(memory)
        try:
            if not self.may_commit or not self.namespace.repository or self.namespace.repository.obstacle():
                self.namespace.drafts.keep(Draft(memory.id, memory.path, data, time.time(), deleted=True))
            self._locate(memory.path).unlink()
        except OSError as error:
            raise KbError(f"cannot remove {memory.path}: {error.strerror}") from None
        self._wrote(memory.path)

    def check(self, data: bytes) -> None:
        parsed = parse(data, "")
        if not parsed.fields.get("allow_secret"):
            # The content goes first, so that the line in the message is one of the user's own.
            self._refuse_secrets(parsed.fields["content"])
            self._refuse_secrets(parsed.text.removesuffix(parsed.fields["content"] + "\n"))

    def preserve(self, memories: Iterable[Memory]) -> None:
        """Keep the versions that git does not hold: in a commit of their own if possible, else as drafts."""
        namespace, repository = self.namespace, self.namespace.repository
        self._only_new_names = False
        files = {namespace.prefix + str(m.path): m for m in memories if (str(m.path), m.version) not in self._safe}
        if not files:
            return
        states = dict.fromkeys(files, "??")
        with suppress(GitError):
            states = commits.status(repository, files) if repository else states
        unsaved = {path: self.read(files[path]) for path in states}
        try:
            for path, letters in states.items():
                if repository and letters in ("MM", "AM"):  # The staged version is neither HEAD's nor the file's.
                    for data in repository.blobs([f":0:{path}"], MAX_FILE_BYTES).values():
                        self._keep(files[path], data, seconds_earlier=0.001)
            fit = [
                path
                for path, data in unsaved.items()
                if files[path].path not in self._written and parse(data, "").usable and not self._fails_check(data)
            ]
            if repository and self.may_commit and fit:
                subject = (
                    f"Keep a hand edit of {fit[0]}" if len(fit) == 1 else f"Keep hand edits of {len(fit)} memories"
                )
                if commits.commit(repository, fit, subject).committed:
                    unsaved = {path: data for path, data in unsaved.items() if path not in fit}
            for path, data in unsaved.items():
                self._keep(files[path], data)
        except OSError as error:
            raise KbError(f"cannot keep a copy of the present version, so it stays: {error.strerror}") from None
        self._safe.update((str(memory.path), memory.version) for memory in files.values())

    def finish(self) -> None:
        try:
            repository = self.namespace.repository
            paths = [self.namespace.prefix + path for path, commit in self._written.items() if commit]
            if not self._written:
                outcome = Receipt(note="nothing changed")
            elif not repository:
                outcome = Receipt(note="the folder is not in a git repository")
            elif not paths:
                outcome = Receipt(note="committing is turned off")
            else:
                reason = next(iter(self.reasons)) if len(self.reasons) == 1 else None
                outcome = commits.commit(repository, paths, self._message(), reason, self._only_new_names)
            for name in outcome.__struct_fields__:
                setattr(self.receipt, name, getattr(outcome, name))
        finally:
            self._lock.release()

    def _message(self) -> str:
        if len(self._subjects) == 1 and not self._subject:
            return self._subjects[0]
        listed = [f"- {subject}" for subject in self._subjects[:100]] + ["- …"] * (len(self._subjects) > 100)
        count = f"{len(self._written)} {'memories' if len(self._written) > 1 else 'memory'}"
        return "\n".join([self._subject or f"Change {count}", "", *listed])

    def _fails_check(self, data: bytes) -> bool:
        try:
            self.check(data)
        except SecretError:
            return True
        return False

    def _holds_secret(self, text: str) -> bool:
        return self._fails_check(text[:2000].encode(errors="replace"))

    def _keep(self, memory: Memory, data: bytes, seconds_earlier: float = 0) -> None:
        written = self._locate(str(memory.path)).stat().st_mtime - seconds_earlier
        self.namespace.drafts.keep(Draft(memory.id, str(memory.path), data, written))

    def read(self, memory: Memory) -> bytes:
        """The file's bytes, provided that they are still the ones that the memory was read from."""
        try:
            data = read_file(self._locate(str(memory.path)))[0]
        except OSError as error:
            raise ChangedError(f"{memory.path} can no longer be read: {error.strerror}") from None
        if data is None or blob_hash(data) != memory.version:
            raise ChangedError(f"{memory.path} has changed since it was read, so it was left as it is")
        return data

    def _write(self, path: str, data: bytes, replaced: Memory | None) -> None:
        try:
            write_atomically(
                self._locate(path),
                data,
                last_check=lambda: replaced and self.read(replaced),
                draft=self.namespace.root / _DRAFT_NAME,
            )
        except OSError as error:
            raise KbError(f"cannot write {path}: {error.strerror}") from None
        self._wrote(path)

    def _wrote(self, path: str) -> None:
        self._written[path] = self.may_commit
        self.namespace.files.announce(path)

    def _locate(self, path: str) -> Path:
        location = self.namespace.root / path
        if not location.is_relative_to(self.namespace.root) or location.parent.resolve() != location.parent:
            raise KbError(f"{path} leads through a link or out of the memory folder, so kb does not write there")
        return location

    def _free_path(self, memory: Memory) -> str:
        """Part of the id is in the name, so that two branches which save alike do not collide."""
        folder = re.sub(r"\W", "_", memory.type)[:64] or "fact"
        slug = "" if self._holds_secret(memory.title) else _slug(memory.title)
        suffix = _slug(memory.id)[:4]
        while True:
            path = f"{folder}/{'-'.join(filter(None, [slug, suffix])) or 'memory'}.md"
            if not os.path.lexists(self._locate(path)) and path not in self.namespace.lineage.at_path:
                return path
            suffix = os.urandom(3).hex()


def _slug(title: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", title[:200].lower()) if not "\u0300" <= c <= "\u036f")
    slug = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", plain)))
    cut = slug.encode()[:_SLUG_BYTES].decode(errors="ignore")
    return cut if cut == slug else cut.rpartition("-")[0] or cut
