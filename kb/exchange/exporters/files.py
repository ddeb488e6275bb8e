"""Writing an export into the project."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from indexer.watch.scan import is_markdown
from kb.errors import InvalidInputError
from kb.exchange.exporters.agents_md import with_block
from kb.exchange.exporters.cursor_rules import cursor_rules
from kb.exchange.exporters.list_items import shared
from kb.exchange.project_files import ProjectFile, within
from kb.hosts.cursor import Cursor
from kb.model.memory import Memory
from kb.text.own_marks import is_generated

_MOST_MEGABYTES = 20


class Exported(Struct, kw_only=True):
    """What an export did, or would do."""

    memories: int
    omitted: int = 0
    """Standing rules for which the managed block had no room."""
    files: dict[str, Literal["written", "unchanged", "removed"]] = {}
    """Relative to the project."""
    text: str | None = None
    """The JSON Lines, which kb leaves to the caller to write."""


def export_cursor(root: Path, memories: list[Memory], dry_run: bool) -> Exported:
    folder, rules = within(root, root / Cursor.rule_folder), cursor_rules(memories)
    files = []
    for path in dict.fromkeys([*(folder / name for name in rules), *sorted(folder.glob("kb-*.mdc"))]):
        file = None if path.is_symlink() else _open(root, path)
        if file and (file.old is None or is_generated(file.old.decode(errors="replace"))):
            file.new = rules[path.name].encode() if path.name in rules else None
            files.append(file)
        elif path.name in rules:
            raise InvalidInputError(f"{path} was not written by kb, so nothing was changed; rename it")
    return _write(files, Exported(memories=len(shared(memories))), dry_run)


def export_agents_md(root: Path, memories: list[Memory], path: Path | None, dry_run: bool) -> Exported:
    if path is None:
        path = next((root / name for name in ("AGENTS.md", "CLAUDE.md") if (root / name).exists()), root / "AGENTS.md")
    # CLAUDE.md is often a link to AGENTS.md, and must stay one.
    path = within(root, path)
    if not is_markdown(path.name):
        raise InvalidInputError(f"{path} is not a Markdown file")
    file = _open(root, path)
    try:
        file.new, listed, omitted = with_block(file.old or b"", memories, file.name)
    except InvalidInputError as error:
        raise InvalidInputError(f"{path} was left as it is: {error}") from None
    return _write([file], Exported(memories=listed, omitted=omitted), dry_run)


def _open(root: Path, path: Path) -> ProjectFile:
    return ProjectFile(path.relative_to(root).as_posix(), path, _MOST_MEGABYTES)


def _write(files: list[ProjectFile], result: Exported, dry_run: bool) -> Exported:
    for file in files:
        result.files[file.name] = "removed" if file.new is None else "unchanged" if file.new == file.old else "written"
        if not dry_run:
            file.write()
    return result
