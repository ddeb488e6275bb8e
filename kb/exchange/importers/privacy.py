"""Which sources are the user's own, and which project each of those is about."""

import os
from itertools import takewhile
from pathlib import Path

from kb.config.checkouts import checkout_around, main_folder
from kb.config.discovery import FOLDER_NAME
from kb.exchange.importers.reading import Source
from kb.model.locality import EVERYWHERE, is_local_name
from kb.store.git.repository import Repository
from kb.store.this_project import folder_named, is_named

_LIST_IGNORED = ("status", "--porcelain", "-z", "--ignored=matching", "-unormal", "--no-renames", "--ignore-submodules")


class Privacy:
    """Git is asked once for each repository."""

    def __init__(self, root: Path, named: Path) -> None:
        """`named` is the path as it was given, with its links."""
        self._root = root
        self._ignored: dict[Path, set[Path]] = {}
        self._target = target = named.resolve()
        home = Path.home()
        is_hidden = named.parent.is_relative_to(home) and named.relative_to(home).parts[0].startswith(".")
        is_reached_from_project = any(folder.resolve().is_relative_to(root) for folder in named.parents)
        self._is_named_in_settings = is_hidden and not is_reached_from_project and not target.is_relative_to(root)
        self.is_private = (
            self.ignores(target)
            or self.ignores(named.parent.resolve() / named.name)
            or is_local_name(target.name)
            or (is_reached_from_project and not target.is_relative_to(root))
        )
        """Whether all that the path leads to is private."""

    def keeps_out(self, path: Path) -> bool:
        """For what is found by walking."""
        return self.ignores(path) and not self.ignores(self._target)

    def ignores(self, path: Path) -> bool:
        places = {path, *path.parents}
        return any(not places.isdisjoint(self._ignored_in(folder)) for folder in self._folders_above(path))

    def project_of(self, source: Source, format: str) -> str | None:
        """Where its memories are recalled. None for a source that the team may share."""
        if format == "auto-memory":
            return self._project_of_auto_memory(source)
        if format == "rules" and (source.in_home_settings or self._is_named_in_settings):
            return self._project_in_settings(source) or EVERYWHERE
        is_users = source.in_home_settings and (source.in_agents_home or _is_personal_in_settings(source, format))
        if self.is_private or is_users or is_local_name(source.path.name) or self._is_inherited(source, format):
            return self._project_around(source, format)
        return None

    def _project_in_settings(self, source: Source) -> str | None:
        """Tools keep checkouts there too, deeper down than a repository of settings would be."""
        settings = source.into.settings_folders
        for folder in takewhile(lambda folder: folder not in settings, source.path.parents):
            is_deep = folder.parent not in settings and not settings.isdisjoint(folder.parents)
            if is_deep and Repository.at(folder):
                return main_folder(folder)
        return None

    def _is_inherited(self, source: Source, format: str) -> bool:
        """Agents read the rule files of the folders above a project. In no checkout, nobody else has those."""
        folder = source.path.parent
        is_above = folder in self._root.parents and folder.is_relative_to(Path.home().resolve())
        return format == "rules" and is_above and not any(map(Repository.at, self._folders_above(source.path)))

    def _folders_above(self, path: Path) -> list[Path]:
        """A checkout that encloses the project has no say in it, nor has one of the whole home folder."""
        if path.is_relative_to(self._root):
            return [folder for folder in path.parents if folder.is_relative_to(self._root)]
        home = Path.home().resolve()
        return [folder for folder in path.parents if not home.is_relative_to(folder)]

    def _ignored_in(self, top: Path) -> set[Path]:
        if top not in self._ignored:
            repository = Repository.at(top)
            rows = os.fsdecode(repository.run(*_LIST_IGNORED)).split("\0") if repository else []
            self._ignored[top] = {top / ".git", *(top / row[3:] for row in rows if row.startswith("!! "))}
        return self._ignored[top]

    def _project_around(self, source: Source, format: str) -> str:
        """A file that lies in no project is for the one that it is imported into."""
        for folder in [] if source.in_project else self._folders_above(source.path):
            if (folder / FOLDER_NAME / "kb.toml").exists() or (format == "rules" and Repository.at(folder)):
                return main_folder(_top(folder))
        return main_folder(self._root) if source.into.is_project else EVERYWHERE

    def _project_of_auto_memory(self, source: Source) -> str:
        folder = source.path.parent
        if not source.in_auto_memory:
            return self._project_around(source, "auto-memory")
        slug, own = folder.parent.name, main_folder(self._root)
        if is_named(own, slug):
            return own
        if found := folder_named(slug):
            return main_folder(_top(found))
        # The project has moved, or the folder comes from another machine.
        is_named_alone = source.top in (folder, folder.parent)
        return own if is_named_alone and source.into.is_project else slug


def _is_personal_in_settings(source: Source, format: str) -> bool:
    """A database or an export says for itself whose its rows are. A note directly in the home folder is a stray."""
    return format in ("notes", "adr", "mcp-memory") and source.path.parent != Path.home().resolve()


def _top(folder: Path) -> Path:
    return Path(checkout_around(str(folder)) or folder)
