"""A memory's past: showing it, and bringing a version back."""

import re
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

from kb.base.editing import Editing
from kb.base.operations import operation
from kb.base.past import point_in_time
from kb.base.transactions import Written
from kb.errors import InvalidInputError, KbError, NotFoundError
from kb.model.memory import Memory, Revision
from kb.model.text import decode
from kb.notices import notify
from kb.store import history
from kb.store.entry import Entry, path_id
from kb.store.git import TOO_SHALLOW
from kb.store.namespace import Namespace
from kb.store.reader import parse

if TYPE_CHECKING:
    from kb.store.change import Change

_USAGE_LINE = re.compile(r"^usage_count:.*\n", re.MULTILINE)


class History(Editing):
    @operation
    def get(self, id: str | Memory, *, at: str | datetime | None = None, number: int | None = None) -> Memory:
        """A memory by id, id prefix or path: as it is, `at` a revision or date, or by its version `number`."""
        self._catch_up()
        if at or number is not None:
            return self._revision(*self._trace(id), at, number).memory
        entry = self._find(id)
        if not entry.usable:
            raise KbError(f"{entry.path}:{entry.problems[-1].line}: {entry.problems[-1].message}")
        return self._memory(entry)

    @operation
    def history(self, id: str | Memory) -> list[Revision]:
        """Every version, oldest first, also of a memory that has been forgotten."""
        self._catch_up(patient=True)
        revisions = history.revisions(*self._trace(id))
        if any(revision.partial for revision in revisions):
            notify("this history is partial, because the clone is shallow; `git fetch --unshallow` gets the rest")
        return revisions

    @operation
    def restorable(self, *, limit: int = 20) -> list[dict[str, Any]]:
        """What `restore` can bring back, newest first: forgotten memories, and uncommitted writes that were lost."""
        if limit < 1:
            raise InvalidInputError("the number of memories must be 1 or more")
        self._catch_up(patient=True)
        found = [revision for space in self._namespaces.values() for revision in history.restorable(space, limit)]
        found.sort(key=lambda revision: revision.date, reverse=True)
        return [{"id": revision.memory.id, **revision.to_json()} for revision in found[:limit]]

    @operation
    def restore(
        self,
        id: str | Memory,
        *,
        at: str | datetime | None = None,
        number: int | None = None,
        allow_secret: bool = False,
        commit: bool | None = None,
    ) -> Written:
        """Bring back a forgotten memory, or the chosen version of any memory; by default the one before this."""
        from kb.store.preserving import meant_for_git
        from kb.store.writer import encode_like, is_editable, rewrite

        self._catch_up()
        if copy := self._forgotten_copy(id):
            with self._writing(copy.memory.namespace_id, commit) as change:
                return self._restored(change, change.create(copy.memory, rewrite(copy.data, {"id": copy.memory.id})))
        with self._writing(self._trace(id)[0].name, commit) as change:
            namespace, name, entry = self._trace(id)
            wanted = self._revision(namespace, name, entry, at, number)
            data, present = wanted.data, entry and self._memory(entry)
            if entry and history.is_flattened(entry):
                stated = parse(data, "").fields.get("id", name)
                name = name if stated in namespace.catalog.by_id else stated
            if is_editable(parse(data, "")):
                data = rewrite(data, {"id": name} | ({"allow_secret": True} if allow_secret else {}))
                if entry and present:
                    # The team's count belongs to no one version.
                    data = rewrite(data, {"usage_count": entry.usage_count}) if entry.usage_count else data
                    data = encode_like(change.read(present), decode(data))
            if not present:
                for_git = meant_for_git(namespace, name, wanted.data)
                is_shared = wanted.commit or (name in namespace.lineage.by_id if for_git is None else for_git)
                return self._restored(change, change.create(wanted.memory, data, private=not is_shared))
            if change.replace(present, data):
                return self._restored(change, present.path)
            return Written(outcome="unchanged", memory=present, receipt=change.receipt)

    def _restored(self, change: "Change", path: str | None) -> Written:
        memory = self._reread(change, path)
        change.describe("Restore", memory)
        return Written(outcome="restored", memory=memory, receipt=change.receipt)

    def _forgotten_copy(self, reference: str | Memory) -> Revision | None:
        """A removed file whose id another still has. It can be named only by its path, and comes back with a new id."""
        for namespace in self._namespaces.values() if isinstance(reference, str) else ():
            for path in self._spellings_of_path(namespace, str(reference)):
                last = None if path in namespace.catalog.by_path else history.last_at(namespace, path)
                if last and last.deleted and parse(last.data, "").fields.get("id") in namespace.catalog.by_id:
                    return last
        return None

    def _trace(self, reference: str | Memory) -> tuple[Namespace, str, Entry | None]:
        """The namespace and id of a memory, and its entry unless it has been forgotten."""
        text = reference.id if isinstance(reference, Memory) else reference
        with suppress(NotFoundError):
            entry = self._find(reference)
            return self._namespaces[entry.namespace], entry.id, entry
        for namespace in self._namespaces.values():
            if flattened := history.flattened_file_of(namespace, text):
                return namespace, flattened.id, flattened
        gone = [(ns, id, path) for ns in self._namespaces.values() for id, path in history.forgotten(ns).items()]
        found = [(ns, id) for ns, id, _ in gone if id == text]
        found = found or [(ns, id) for ns, id, path in gone if path in self._spellings_of_path(ns, text)][-1:]
        found = found or [(ns, id) for ns, id, _ in gone if text and id.startswith(text)]
        if len(found) > 1:
            raise InvalidInputError(
                f"{text!r} fits several forgotten memories: {', '.join(id for _, id in found[:10])}"
            )
        if not found:
            raise NotFoundError(f"no memory has or had the id or path {text!r}; `kb restore` lists those that are gone")
        return *found[0], None

    def _revision(
        self, namespace: Namespace, id: str, entry: Entry | None, at: str | datetime | None, number: int | None
    ) -> Revision:
        revisions = history.revisions(namespace, id, entry)
        if number is not None:
            if not 1 <= number <= len(revisions):
                raise NotFoundError(f"{id} has versions 1 to {len(revisions)}; `kb history {id}` shows them")
            return revisions[number - 1]
        if at:
            earlier = self._revisions_until(namespace, id, revisions, at)
            if not earlier and revisions and revisions[0].partial:
                raise NotFoundError(TOO_SHALLOW)
            if not earlier or earlier[-1].deleted:
                raise NotFoundError(f"{id} did not exist at {at}")
            return earlier[-1]
        texts = [_USAGE_LINE.sub("", revision.text, 1) for revision in revisions]
        candidates = [
            revision for revision, text in zip(revisions, texts, strict=True) if not entry or text != texts[-1]
        ]
        if not candidates:
            raise NotFoundError(f"{id} has no earlier version")
        return candidates[-1]

    def _revisions_until(
        self, namespace: Namespace, id: str, revisions: list[Revision], at: str | datetime
    ) -> list[Revision]:
        point = point_in_time(namespace, at)
        if isinstance(point, float):
            return [revision for revision in revisions if revision.date.timestamp() <= point]
        assert namespace.log
        then = namespace.log.as_of(point)
        # A bare file went by another id under each earlier name.
        names = [id, *(path_id(namespace.name, str(r.memory.path)) for r in reversed(revisions))]
        own = {revision.commit for revision in revisions}
        for line in (then.lines[then.by_id[name]] for name in names if name in then.by_id):
            if line[-1].facts.id == id or then.commits[line[-1].commit].hash in own:
                return history.committed(namespace, then, line, id)
        return []
