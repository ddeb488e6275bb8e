"""Telling whether a personal memory that belongs to one project belongs to this one."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from kb.config.caller import caller_environment
from kb.model.locality import UNTOLD, is_local_name, source_name
from kb.model.memory import stable_id
from kb.model.titles import words
from kb.store.entry import Entry
from kb.store.git.repository import Repository
from kb.store.namespace import GLOBAL, Namespace
from kb.text.encoding import decode

AUTO_MEMORY_INDEX = "memory.md"
_LONGEST_SLUG = 200
"""Claude Code cuts a longer name there, and adds a hash."""


def main_folder(top: Path) -> Path:
    """What a project's worktrees have in common."""
    repository = Repository.at(top)
    if not repository or repository.git_dir == repository.common_dir:
        return top
    return repository.common_dir.parent if repository.common_dir.name == ".git" else repository.common_dir


def claude_folder() -> Path:
    return Path(caller_environment.get().get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").resolve()


def is_named(folder: Path, name: str) -> bool:
    """By its path, or by the slug under which Claude Code keeps its auto memory."""
    return name == str(folder) or name[:_LONGEST_SLUG] == _slug(folder)


def folder_named(slug: str, start: Path = Path("/")) -> Path | None:
    if is_named(start, slug):
        return start
    with suppress(OSError):
        for folder in sorted(start.iterdir()):
            is_on_the_way = f"{slug}-".startswith(f"{_slug(folder)}-") or is_named(folder, slug)
            if is_on_the_way and folder.is_dir() and (found := folder_named(slug, folder)):
                return found
    return None


def _slug(folder: Path) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))[:_LONGEST_SLUG]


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
            sources = [top / name for top in (self._home.top, main_folder(self._home.top))]
        elif file.lower() == AUTO_MEMORY_INDEX:
            sources = [folder / file for folder in self._auto_memories if self._is(folder.parent.name)]
        else:
            owners = (folder for folder in self._auto_memories if stable_id("file", f"{folder}/{file}") == entry.id)
            return all(self._is(folder.parent.name) for folder in owners)
        return any(_says(source, fields["content"]) for source in sources)

    @cached_property
    def _auto_memories(self) -> list[Path]:
        return [folder.resolve() for folder in claude_folder().glob("projects/*/memory")]


def _says(file: Path, rule: str) -> bool:
    """A rule may open with a lead-in that stands further up in its file."""
    try:
        text = " ".join(words(decode(file.read_bytes()))) if file.is_file() else ""
    except (OSError, ValueError):
        return False
    return all(f" {' '.join(part)} " in f" {text} " for part in map(words, re.split(r"[:：\n]", rule)) if part)
