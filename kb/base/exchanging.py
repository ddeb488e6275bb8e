"""Importing and exporting."""

import os
from pathlib import Path

from kb.base.importing import Importing, items_of
from kb.base.operations import operation
from kb.base.reimporting import EarlierImports
from kb.base.withholding import holds_secret, notify_withheld
from kb.discovery import no_folder
from kb.errors import InvalidInputError
from kb.exchange.exporters.report import Exported
from kb.exchange.importers.report import Imported, Item
from kb.model.memory import Memory
from kb.model.status import RETIRED
from kb.notices import notify
from kb.store.namespace import GLOBAL, REPO

EXPORT_FORMATS = ("jsonl", "cursor", "agents-md")
_MOST_NOTICES = 50


class Exchanging(Importing):
    @operation
    def import_(
        self,
        path: str | Path | None = None,
        *,
        format: str | None = None,
        scope: str | None = None,
        repo: str | None = None,
        dry_run: bool = False,
        allow_secret: bool = False,
        forgotten: bool = False,
        commit: bool | None = None,
    ) -> Imported:
        """Bring in a file or a folder, by default the project's own rules and decision records.

        What was imported before and has been forgotten stays away, unless `forgotten` is set.
        """
        from kb.exchange.importers.reading import Destination
        from kb.exchange.importers.recognise import read

        self._catch_up(patient=True)
        if path is None and self._home.name != REPO:
            raise no_folder()
        into = Destination(
            self._home.top,
            self.folder,
            self.settings.types,
            repo,
            scope and self._scope(scope),
            self._home.name == REPO,
        )
        source = into.root if path is None else Path(os.path.abspath(path))
        reading = read(source, into, format)
        scopes = sorted({memory.namespace_id for memory in reading.memories}, reverse=True)
        if not set(scopes) <= self._namespaces.keys():
            raise no_folder()

        # In these two formats each row names a source of its own.
        from_outside = not (source.resolve().is_relative_to(into.root) or reading.files.keys() & {"jsonl", "contextfs"})
        result = Imported(dry_run=dry_run, files=reading.files)
        subject = "the project's rules and decisions" if source == into.root else _safe(source.name) or "memories"
        with self.batch(f"Import {subject}", commit=commit):
            changes = {}
            # The locks come first, so that two imports at once cannot both find a rule new.
            for name in () if dry_run else scopes:
                with self._writing(name, commit) as change:
                    changes[name] = change
            # Whoever asks for the project's scope means to share what they may have as their own already.
            earlier = EarlierImports(
                {REPO: self._home} if scope == REPO else self._namespaces, reading, self.state_folder
            )
            # kb's own export is a backup, whose purpose is to bring things back.
            steps = self._plan_import(reading.memories, earlier, allow_secret, forgotten or "jsonl" in reading.files)
            self._relink(steps, keep_unknown="jsonl" in reading.files)
            for name, change in changes.items():
                if own := [step for step in steps if step.memory.namespace_id == name and not step.refusal]:
                    self._write_import(change, own, from_outside)
                    result.commits[name] = change.receipt
                    earlier.remember([step.memory for step in own if not step.holder])
        result.items = list(items_of(steps, source.name, _safe))
        for skipped in reading.skipped:
            place, reason = _safe(skipped.source) or source.name, _safe(skipped.reason) or "cannot be read"
            text = skipped.text and (_safe(skipped.text) or "(not shown: it holds a secret)")
            result.items.append(Item("skipped", place, reason, text=text))
        for notice in reading.notices[:_MOST_NOTICES]:
            notify(_safe(f"{notice.source}: {notice.message}") or "a header that holds a secret is malformed")
        if len(reading.notices) > _MOST_NOTICES:
            notify(f"and {len(reading.notices) - _MOST_NOTICES:,} more such warnings")
        return result

    @operation
    def export(
        self, format: str, *, file: str | Path | None = None, scope: str | None = None, dry_run: bool = False
    ) -> Exported:
        """`jsonl` is returned as text. `cursor` and `agents-md` are written into the project, and not committed."""
        from kb.exchange.exporters.files import export_agents_md, export_cursor
        from kb.exchange.exporters.jsonl import to_jsonl

        if format not in EXPORT_FORMATS:
            raise InvalidInputError(f"unknown format {format!r}; choose from {', '.join(EXPORT_FORMATS)}")
        if file is not None and format != "agents-md":
            raise InvalidInputError(f"the files of the {format} format cannot be named")
        scope = self._scope(scope or (self._home.name if format == "jsonl" else REPO))
        if scope not in self._namespaces:
            raise no_folder()
        if scope == GLOBAL and format != "jsonl":
            raise InvalidInputError("global memories stay out of a project's files; export them as jsonl")
        memories = self._as_the_team_sees(scope, for_agents=format != "jsonl")
        if format == "jsonl":
            return Exported(memories=len(memories), text=to_jsonl(memories))
        root = self._home.top
        if format == "cursor":
            return export_cursor(root, memories, dry_run)
        return export_agents_md(root, memories, None if file is None else root / file, dry_run)

    def _as_the_team_sees(self, scope: str, for_agents: bool) -> list[Memory]:
        """A personal memory that supersedes one of the project's does so for its owner alone."""
        self._catch_up(patient=True)
        catalog = self._namespaces[scope].catalog
        memories = []
        for entry in sorted(catalog.entries(), key=lambda entry: entry.path):
            if not entry.usable:
                notify(f"{entry.path} is left out: {entry.problems[-1].message}")
                continue
            memory = self._memory(entry)
            memory.status = "superseded" if catalog.supersedes(entry) else entry.status
            if for_agents and memory.status not in RETIRED and holds_secret(entry):
                notify_withheld(entry)
                continue
            if entry.salvage:
                memory.metadata["original_header"] = entry.salvage.strip()
            memories.append(memory)
        return memories


def _safe(text: str) -> str | None:
    """The text, unless it holds a secret: a report ends up in logs and in agents' transcripts."""
    from kb.curate.secrets import find_secrets

    return None if find_secrets(text) else text
