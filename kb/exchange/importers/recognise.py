"""Finds the files that an import is about, and hands each to the reader of its format."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from kb.config.checkouts import main_folder
from kb.errors import InvalidInputError, NotFoundError
from kb.exchange.importers.privacy import Privacy
from kb.exchange.importers.reading import AGENT_FOLDERS, Alias, Destination, Found, Notice, Skipped, Source
from kb.exchange.importers.registry import FORMATS
from kb.exchange.importers.rule_files import included_by, read_included
from kb.hosts import reader_of
from kb.model.locality import EVERYWHERE, RECALLED_IN, is_local_name
from kb.model.memory import RELATIONS, Memory, stable_id
from kb.model.types import MemoryType
from kb.store.namespace import GLOBAL, REPO
from kb.text.encoding import decode

_MARKDOWN = (".md", ".markdown", ".mdc")
_OTHERS_CODE = ("node_modules", "site-packages", "vendor", "third_party", "__pycache__")
_IGNORED = "ignored by git; import it by name to keep it among your own memories"
_KNOWN = (
    "kb reads agents' rule files, decision records, Markdown notes, the MCP memory server's file, "
    "a ContextFS database, a Chorum export and its own JSON Lines"
)


@dataclass
class Reading:
    privacy: Privacy
    memories: list[Memory] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    files: dict[str, int] = field(default_factory=dict)
    """How many of each format were read."""
    source_ids: dict[str, str] = field(default_factory=dict)
    """For a memory that was given another id than its reader's, that one."""
    aliases: dict[str, str] = field(default_factory=dict)
    """By the readers' ids, those of 0.1.0."""

    def add(self, format: str, sources: list[Source], found: Found) -> None:
        memories = []
        for item in list(found):
            if isinstance(item, Memory):
                memories.append(item)
            elif isinstance(item, Skipped):
                self.skipped.append(item)
            elif isinstance(item, Alias):
                self.aliases[item.id] = item.earlier
            else:
                self.notices.append(item)
        self._place(memories, sources, format)
        self.memories += memories
        self.files[format] = self.files.get(format, 0) + len(sources)

    def _place(self, memories: list[Memory], sources: list[Source], format: str) -> None:
        projects = {source.name: self.privacy.project_of(source, format) for source in sources}
        by_name = {name: source for source in sources for name in (source.name, source.id)}
        new_ids = {}
        for memory in memories:
            id, source = memory.id, by_name.get(memory.id) or by_name.get(memory.source_file or "", sources[0])
            _place_one(memory, source, format, projects[source.name])
            if memory.id != id:
                new_ids[id], self.source_ids[memory.id] = memory.id, id
        for memory in memories if new_ids else ():
            for relation in RELATIONS:
                setattr(memory, relation, [new_ids.get(id, id) for id in getattr(memory, relation)])


def _place_one(memory: Memory, source: Source, format: str, project: str | None) -> None:
    """Give it its scope, and an id that is the same wherever it should be. Only a personal source has a `project`."""
    scope = source.into.scope
    is_for_all = memory.type == MemoryType.USER or memory.namespace_id == GLOBAL
    memory.namespace_id = scope or (GLOBAL if project or is_for_all else REPO)
    if memory.namespace_id == REPO:
        memory.metadata.pop(RECALLED_IN, None)
        if FORMATS[format].is_markdown and not source.in_project:  # Each teammate has the file in another place.
            memory.id = stable_id("text", source.name, memory.context or "", memory.content, *memory.paths)
        return
    is_own_rule = format == "rules" and source.in_project
    if not is_for_all and (project or is_own_rule):
        memory.metadata[RECALLED_IN] = EVERYWHERE if scope or not project else project
    if FORMATS[format].is_markdown and source.in_project:  # Other projects have files of the same name.
        memory.id = stable_id(memory.id, main_folder(source.into.root))
    elif project and not is_for_all and format != "auto-memory" and project != EVERYWHERE:
        memory.id = stable_id(memory.id, project)


def read(path: Path, into: Destination, format: str | None = None) -> Reading:
    """A file that cannot be read is an error when it is named, and is skipped when it is one of a folder's."""
    if format is not None and format not in FORMATS:
        raise InvalidInputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    if not (path.is_file() or path.is_dir()):
        raise NotFoundError(f"{path}: no such file or folder")
    reading = Reading(Privacy(into.root, path))
    # A file keeps the name it was given, which tells its format, even if it is a link.
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    if path.is_relative_to(into.folder) and path.suffix.lower() in ("", *_MARKDOWN):
        raise InvalidInputError(f"{path} is in the memory folder, so kb reads it already")
    is_folder = path.is_dir()
    sources = list(_walk(path, into, reading)) if is_folder else [Source(path, path.parent, into)]
    vault = next((folder for folder in (path, *path.parents) if os.path.isdir(folder / ".obsidian")), None)
    groups: dict[str | None, list[Source]] = defaultdict(list)
    rule_files: list[Source] = []
    for source in sources:
        try:
            found = format or _format_of(source)
            if found and not FORMATS[found].is_linked:
                reading.add(found, [source], FORMATS[found].read(source))
                rule_files += [source] * bool(source.reader)
            else:
                source.parts()
                groups[found].append(source)
        except (InvalidInputError, OSError) as error:
            reason = error.strerror or str(error) if isinstance(error, OSError) else str(error)
            if not is_folder:
                raise InvalidInputError(f"{path}: {reason}") from None
            reading.skipped.append(source.skip(reason))

    # Beside rules or decision records, other Markdown is a project's documentation.
    is_project = is_folder and not vault and (path == into.root or "rules" in reading.files or "adr" in groups)
    templates = _templates(vault) if vault and is_folder else None
    includers = included_by(rule_files, groups[None])
    for source in groups.pop(None, []):
        if includer := includers.get(source.name):
            reading.add("rules", [source], read_included(source, includer))
        elif is_project:
            reading.skipped.append(source.skip("neither a rule file nor a decision record; import it by name"))
        elif templates and source.path.is_relative_to(templates):
            reading.skipped.append(source.skip("a template of the vault"))
        else:
            groups["notes"].append(source)
    for name, known in FORMATS.items():
        if groups[name]:
            reading.add(name, groups[name], known.read(groups[name]))
    if not reading.files:
        why = "".join(f" ({skipped.source}: {skipped.reason})" for skipped in reading.skipped[:1])
        raise InvalidInputError(f"{path}: found nothing to import{why}. {_KNOWN}")
    return reading


def _walk(top: Path, into: Destination, reading: Reading) -> Iterator[Source]:
    def skip(path: Path, reason: str) -> None:
        reading.skipped.append(Source(path, top, into).skip(reason))

    for here, folders, files in os.walk(top, onerror=lambda error: skip(Path(error.filename), str(error.strerror))):
        visible = (name for name in folders if not name.startswith(".") or name in AGENT_FOLDERS)
        folders[:] = sorted(name for name in visible if Path(here, name) != into.folder)
        for path in [Path(here, name) for name in folders]:
            is_checkout = top.is_relative_to(into.root) and os.path.exists(path / ".git")
            if path.name in _OTHERS_CODE or is_checkout or os.path.exists(path / "pyvenv.cfg"):
                skip(path, "another project's files")
                folders.remove(path.name)
            elif reading.privacy.keeps_out(path):
                skip(path, _IGNORED)
                folders.remove(path.name)
            elif path.is_symlink():
                skip(path, "a link; import it by name")
        for path in (Path(here, name) for name in sorted(files)):
            if reader_of(path.as_posix()) or path.suffix.lower() in _MARKDOWN:
                if path.is_symlink() or not path.is_file():
                    skip(path, "a link; import it by name")
                elif path.name.startswith("._"):
                    continue
                elif reading.privacy.keeps_out(path) and (into.scope or not _is_local_rules(path)):
                    skip(path, _IGNORED)
                else:
                    yield Source(path, top, into)


def _is_local_rules(path: Path) -> bool:
    """Such a file is meant to be ignored, and is personal however it is found."""
    return is_local_name(path.name) and bool(reader_of(path.as_posix()))


def _format_of(source: Source) -> str | None:
    """None for Markdown of no particular kind."""
    if source.reader:
        return "rules"
    is_markdown = source.path.suffix.lower() in _MARKDOWN
    for name, known in FORMATS.items():
        if known.is_markdown == is_markdown and known.recognises(source):
            return name
    if is_markdown:
        return None
    if not source.may_be_json:
        raise InvalidInputError(f"not a known format. {_KNOWN}. For plain text, pass --format rules or --format notes")
    try:
        msgspec.json.decode(source.text)
    except (msgspec.DecodeError, RecursionError) as error:
        if not source.first_rows:
            raise InvalidInputError(f"not valid JSON: {error}") from None
    raise InvalidInputError(f"JSON of an unknown shape. {_KNOWN}. For a conversation, use `kb extract`")


def _templates(vault: Path) -> Path | None:
    try:
        settings = msgspec.json.decode(decode((vault / ".obsidian/templates.json").read_bytes()), type=dict[str, Any])
    except (OSError, ValueError, msgspec.DecodeError):
        return None
    folder = str(settings.get("folder") or "").strip("/")
    return vault / folder if folder else None
