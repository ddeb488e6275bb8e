"""Telling whether a personal memory that belongs to one project belongs to this one."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from kb.config.caller import caller_environment
from kb.config.checkouts import main_folder
from kb.hosts.claude import Claude
from kb.model.locality import UNTOLD, is_local_name, source_name
from kb.model.memory import stable_id
from kb.model.titles import words
from kb.store.entry import Entry
from kb.store.namespace import GLOBAL, Namespace
from kb.text.encoding import decode


def claude_folder() -> Path:
    return Path(caller_environment.get().get(Claude.settings_variable) or Path.home() / Claude.folders[0]).resolve()


def is_named(folder: Path | str, name: str) -> bool:
    """By its path, or by the slug under which Claude Code keeps its auto memory."""
    return name == str(folder) or name[: Claude.longest_slug] == Claude.slug(folder)


def folder_named(slug: str, start: Path = Path("/")) -> Path | None:
    if is_named(start, slug):
        return start
    with suppress(OSError):
        for folder in sorted(start.iterdir()):
            is_on_the_way = f"{slug}-".startswith(f"{Claude.slug(folder)}-") or is_named(folder, slug)
            if is_on_the_way and folder.is_dir() and (found := folder_named(slug, folder)):
                return found
    return None


class ThisProject:
    """The project that a knowledge base serves."""

    def __init__(self, home: Namespace) -> None:
        self._home = home
        self._verdicts: dict[str, bool] = {}

    def recalls(self, entry: Entry) -> bool:
        if entry.recalled_in is None:
            return True
        key = entry.version if entry.recalled_in == UNTOLD else entry.recalled_in
        if key not in self._verdicts:
            self._verdicts[key] = self._has_source_of(entry) if entry.recalled_in == UNTOLD else self._is(key)
        return self._verdicts[key]

    def _is(self, name: str) -> bool:
        folders = () if self._home.name == GLOBAL else (self._home.top, main_folder(self._home.top))
        return any(is_named(folder, os.path.expanduser(name)) for folder in folders)

    def _has_source_of(self, entry: Entry) -> bool:
        """An auto memory's id was made from its file's path. A rule is this project's if its file here says it."""
        fields = entry.fields()
        name = source_name(fields)
        file = name.rpartition("/")[2]
        if is_local_name(file):
            sources = [Path(top, name) for top in (self._home.top, main_folder(self._home.top))]
        elif file.lower() == Claude.auto_memory_index:
            sources = [folder / file for folder in self._auto_memories if self._is(folder.parent.name)]
        else:
            owners = (folder for folder in self._auto_memories if stable_id("file", f"{folder}/{file}") == entry.id)
            return all(self._is(folder.parent.name) for folder in owners)
        return any(_says(source, fields["content"]) for source in sources)

    @cached_property
    def _auto_memories(self) -> list[Path]:
        return [folder.resolve() for folder in claude_folder().glob(Claude.auto_memories)]


def _says(file: Path, rule: str) -> bool:
    """A rule may open with a lead-in that stands further up in its file."""
    try:
        text = " ".join(words(decode(file.read_bytes()))) if file.is_file() else ""
    except (OSError, ValueError):
        return False
    return all(f" {' '.join(part)} " in f" {text} " for part in map(words, re.split(r"[:：\n]", rule)) if part)
