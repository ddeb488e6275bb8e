"""A memory's past: showing it, and bringing a version back."""

from contextlib import suppress

from kb.base.editing import Editing
from kb.base.operations import operation
from kb.base.past import point_in_time
from kb.base.transactions import Written
from kb.errors import InvalidInputError, KbError, NotFoundError
from kb.model.memory import Memory, Revision
from kb.notices import notify
from kb.personal import decode
from kb.store import history
from kb.store.entry import Entry, path_id
from kb.store.namespace import Namespace


class History(Editing):
    @operation
    def get(self, id: str | Memory, *, at: str | None = None, number: int | None = None) -> Memory:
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
    def restore(
        self,
        id: str | Memory,
        *,
        at: str | None = None,
        number: int | None = None,
        allow_secret: bool = False,
        commit: bool | None = None,
    ) -> Written:
        """Bring back a forgotten memory, or the chosen version of any memory; by default the one before this."""
        from kb.store.writer import encode_like, rewrite

        self._catch_up()
        with self._writing(self._trace(id)[0].name, commit) as change:
            namespace, name, entry = self._trace(id)
            wanted = self._revision(namespace, name, entry, at, number)
            data = rewrite(wanted.data, {"id": name, **({"allow_secret": True} if allow_secret else {})})
            if entry:
                memory = self._memory(entry)
                # The team's count belongs to no one version.
                data = rewrite(data, {"usage_count": entry.usage_count}) if entry.usage_count else data
                old = change.read(memory)
                if not change.replace(memory, encode_like(old, decode(data))):
                    return Written(outcome="unchanged", memory=memory, receipt=change.receipt)
            restored = self._reread(change, entry.path if entry else change.create(wanted.memory, data))
            change.describe("Restore", restored)
            return Written(outcome="restored", memory=restored, receipt=change.receipt)

    def _trace(self, reference: str | Memory) -> tuple[Namespace, str, Entry | None]:
        """The namespace and id of a memory, and its entry unless it has been forgotten."""
        text = reference.id if isinstance(reference, Memory) else reference
        with suppress(NotFoundError):
            entry = self._find(reference)
            return self._namespaces[entry.namespace], entry.id, entry
        gone = [(ns, id, path) for ns in self._namespaces.values() for id, path in history.forgotten(ns).items()]
        found = [(ns, id) for ns, id, _ in gone if id == text]
        found = found or [(ns, id) for ns, id, path in gone if path in self._spellings_of_path(ns, text)][-1:]
        found = found or [(ns, id) for ns, id, _ in gone if text and id.startswith(text)]
        if len(found) > 1:
            raise InvalidInputError(
                f"{text!r} fits several forgotten memories: {', '.join(id for _, id in found[:10])}"
            )
        if not found:
            raise NotFoundError(f"no memory has or had the id or path {text!r}; `kb list` and `kb search` show them")
        return *found[0], None

    def _revision(
        self, namespace: Namespace, id: str, entry: Entry | None, at: str | None, number: int | None
    ) -> Revision:
        revisions = history.revisions(namespace, id, entry)
        if number is not None:
            if not 1 <= number <= len(revisions):
                raise NotFoundError(f"{id} has versions 1 to {len(revisions)}; `kb history {id}` shows them")
            return revisions[number - 1]
        if at:
            earlier = self._revisions_until(namespace, id, revisions, at)
            if not earlier or earlier[-1].deleted:
                raise NotFoundError(f"{id} did not exist at {at}")
            return earlier[-1]
        candidates = [r for r in revisions if not entry or r.text != revisions[-1].text]
        if not candidates:
            raise NotFoundError(f"{id} has no earlier version")
        return candidates[-1]

    def _revisions_until(self, namespace: Namespace, id: str, revisions: list[Revision], at: str) -> list[Revision]:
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
