"""Writing to one folder: under its lock, with nothing lost, ending in one commit."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from kb.errors import ChangedError, KbError, SecretError
from kb.model.memory import Memory, strings_in
from kb.model.titles import titled
from kb.store import commits, preserving
from kb.store.commits import Receipt
from kb.store.entry import read_file
from kb.store.files import write_atomically
from kb.store.lock import WriteLock
from kb.store.namespace import GLOBAL, Namespace
from kb.store.naming import names_for
from kb.store.reader import TOO_LARGE, blob_hash, parse
from kb.store.setup import start_personal_repository
from kb.store.writer import is_editable, render, rewrite, stored_fields

_DRAFT_NAME = ".kb-write.tmp"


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
        self._left: set[str] = set()
        """The earlier paths of files that were renamed by hand."""
        self._only_new_names = True
        self._safe: set[tuple[str, str | None]] = set()
        self._lock = WriteLock(namespace)

    def describe(self, verb: str, memory: Memory) -> None:
        """Add a line to the commit message. A memory that is allowed a secret is named by its id alone."""
        title = memory.id if self._holds_secret(memory.headline) else memory.headline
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
        if "id" not in (parsed := parse(data, "")).fields and is_editable(parsed):
            data = rewrite(data, {"id": memory.id})
        if data == self.read(memory):
            return False
        self.check(data)
        self.preserve([memory])
        self._write(memory.path, data, memory)
        return True

    def remove(self, memory: Memory) -> None:
        assert memory.path
        was_held = preserving.is_held(self.namespace, memory)
        self.preserve([memory])
        data = self.read(memory)
        try:
            repository = self.namespace.repository
            if not (self.may_commit and was_held and repository and not repository.obstacle()):
                preserving.keep(self.namespace, memory, data, deleted=True)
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
            # In the header, YAML's escapes can hide the quotes around a key.
            self._refuse_secrets("\n".join(strings_in({**parsed.fields, "content": None})))

    def preserve(self, memories: Iterable[Memory]) -> None:
        """Keep the versions that git does not hold: in a commit of their own if possible, else as drafts."""
        self._only_new_names = False
        files = {str(m.path): (m, self.read(m)) for m in memories if (str(m.path), m.version) not in self._safe}
        if not files:
            return
        former = [old for memory, _ in files.values() if (old := preserving.moved_from(self.namespace, memory))]
        committable = {
            path
            for path, (_, data) in files.items()
            if self.may_commit and path not in self._written and parse(data, "").usable and not self._fails_check(data)
        }
        try:
            preserving.preserve(self.namespace, files, committable)
        except OSError as error:
            raise KbError(f"cannot keep a copy of the present version, so it stays: {error.strerror}") from None
        self._left.update(former if self.may_commit else ())
        self._safe.update((path, memory.version) for path, (memory, _) in files.items())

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
                paths += [self.namespace.prefix + path for path in self._left]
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

    def read(self, memory: Memory) -> bytes:
        """The file's bytes, provided that they are still the ones that the memory was read from."""
        try:
            data = read_file(self._locate(str(memory.path)))[0]
        except OSError as error:
            raise ChangedError(f"{memory.path} can no longer be read: {error.strerror}") from None
        if data is None:
            raise KbError(f"{memory.path}: {TOO_LARGE}, and kb leaves it alone")
        if blob_hash(data) != memory.version:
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
        name = titled(memory.title, memory.opening)
        names = names_for(memory, "" if self._holds_secret(name) else name)
        used = self.namespace.lineage.at_path
        return next(path for path in names if path not in used and not os.path.lexists(self._locate(path)))
