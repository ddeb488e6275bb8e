"""From a command, an activity or an identifier to the memories that speak of it, kept in step with the catalogs."""

import threading
import time
from collections.abc import Callable, Iterable
from itertools import islice

from kb.config.caller import calling_tool
from kb.model.memory import strings_in
from kb.model.types import RULE_TYPES
from kb.store.entry import Entry
from kb.text.identifiers import named_identifiers
from kb.text.shell.activities import activities_in
from kb.text.shell.command_names import mentioned_commands
from kb.workspace import Workspace

_READ_CHARACTERS = 4_000
_HOOK_SECONDS = 0.2
"""For reading texts on a hook's deadline. The rules come first, and the rest is read in the background."""
_BATCH = 20


class InvertedMap:
    def __init__(self, keys_in: Callable[[str], Iterable[str]]) -> None:
        self._keys_in = keys_in
        self._holders: dict[str, set[Entry]] = {}
        self._unread: dict[Entry, None] = {}
        self._gone: dict[Entry, None] = {}
        self._lock = threading.Lock()
        self._reading = threading.Lock()
        """Held by the thread that reads in the background."""

    def update(self, added: Iterable[Entry], removed: Iterable[Entry]) -> None:
        """Only takes note, so that a map which is never asked costs next to nothing."""
        with self._lock:
            for entry in removed:
                if self._unread.pop(entry, True):
                    self._gone[entry] = None
            self._unread.update({entry: None for entry in added if self._gone.pop(entry, True)})

    def holders(self, keys: Iterable[str]) -> dict[str, set[Entry]]:
        if not (keys := list(keys)):
            return {}
        if calling_tool.get() != "hook":
            self._read()
        elif not self._reading.locked():
            deadline = time.monotonic() + _HOOK_SECONDS
            if not self._read(until=deadline) and self._reading.acquire(blocking=False):
                threading.Thread(target=self._read_gently, name="kb-cues", daemon=True).start()
        with self._lock:
            return {key: set(self._holders[key]) for key in keys if key in self._holders}

    def _read_gently(self) -> None:
        try:
            while not self._read(until=0):
                time.sleep(0.002)
        finally:
            self._reading.release()

    def _read(self, until: float = float("inf")) -> bool:
        """Whether all has been read. The entries that came last are read first."""
        while self._unread or self._gone:
            with self._lock:
                for _ in range(min(_BATCH, len(self._gone))):
                    entry = self._gone.popitem()[0]
                    for key in self._keys_of(entry):
                        self._holders[key].discard(entry)
                        if not self._holders[key]:
                            del self._holders[key]
                for _ in range(min(_BATCH, len(self._unread))):
                    entry = self._unread.popitem()[0]
                    for key in self._keys_of(entry):
                        self._holders.setdefault(key, set()).add(entry)
            if time.monotonic() > until:
                break
        return not (self._unread or self._gone)

    def _keys_of(self, entry: Entry) -> set[str]:
        fields = entry.fields()
        said = strings_in([fields.get(name) for name in ("title", "summary", "content", "applies_when")])
        steps = strings_in(fields.get("structured_data", {}).get("steps"))
        return set(self._keys_in("\n".join([*said, *islice(steps, 50)])[:_READ_CHARACTERS]))


class Cues:
    """Made by `Workspace.kept`."""

    def __init__(self, workspace: Workspace) -> None:
        self.by_command = InvertedMap(_commands_and_activities)
        self.by_identifier = InvertedMap(named_identifiers)
        self.with_commands: set[Entry] = set()
        """Those with `commands` or `forbid_command`."""
        with workspace.upkeep.lock:
            catalogs = [namespace.catalog for namespace in workspace.namespaces.values()]
            entries = [entry for catalog in catalogs for entry in catalog.entries()]
            self._update(sorted(entries, key=lambda entry: entry.type in RULE_TYPES), [])
            for catalog in catalogs if workspace.clock is None else ():  # The past does not change.
                catalog.listeners.append(self._update)

    def _update(self, added: list[Entry], removed: list[Entry]) -> None:
        self.by_command.update(added, removed)
        self.by_identifier.update(added, removed)
        self.with_commands.difference_update(removed)
        self.with_commands.update(entry for entry in added if entry.commands or entry.forbid_command)


def activity_key(words: str) -> str:
    """No command has such a name."""
    return f"({words})"


def _commands_and_activities(text: str) -> set[str]:
    return mentioned_commands(text) | {activity_key(activity.words) for activity in activities_in(text)}
