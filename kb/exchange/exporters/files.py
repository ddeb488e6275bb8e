"""Writing an export into the project, and nowhere else."""

import os
from pathlib import Path

from kb.errors import InvalidInputError, KbError
from kb.exchange.exporters.agents_md import with_block
from kb.exchange.exporters.cursor import cursor_rules
from kb.exchange.exporters.report import Exported
from kb.exchange.exporters.text import shared
from kb.exchange.managed import is_generated
from kb.model.memory import Memory
from kb.store.files import write_atomically

MAX_FILE_BYTES = 20_000_000


def export_cursor(root: Path, memories: list[Memory], dry_run: bool) -> Exported:
    folder = _inside(root, root / ".cursor" / "rules")
    wanted: dict[Path, bytes | None] = {folder / name: text.encode() for name, text in cursor_rules(memories).items()}
    for path in sorted(folder.glob("kb-*.mdc")):
        if not path.is_symlink() and is_generated(_read(path).decode(errors="replace")):
            wanted.setdefault(path, None)
        elif path in wanted:
            raise InvalidInputError(f"{path} was not written by kb, so nothing was changed; rename it")
    return _apply(root, wanted, Exported(memories=len(shared(memories))), dry_run)


def export_agents_md(root: Path, memories: list[Memory], file: Path | None, dry_run: bool) -> Exported:
    if file is None:
        file = next((root / name for name in ("AGENTS.md", "CLAUDE.md") if (root / name).exists()), root / "AGENTS.md")
    # CLAUDE.md is often a link to AGENTS.md, and must stay one.
    path = _inside(root, file)
    if path.suffix.lower() not in (".md", ".markdown"):
        raise InvalidInputError(f"{path} is not a Markdown file")
    try:
        data, listed, omitted = with_block(_read(path), memories, path.relative_to(root).as_posix())
    except InvalidInputError as error:
        raise InvalidInputError(f"{path} was left as it is: {error}") from None
    return _apply(root, {path: data}, Exported(memories=listed, omitted=omitted), dry_run)


def _inside(root: Path, path: Path) -> Path:
    """A cloned repository can hold a link to anywhere."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root) or ".git" in real.relative_to(root).parts:
        raise InvalidInputError(f"{path} leads out of the project's files, so kb does not write there")
    return real


def _read(path: Path) -> bytes:
    try:
        if path.exists() and (not path.is_file() or path.stat().st_size > MAX_FILE_BYTES):
            raise InvalidInputError(f"{path.name} is not an ordinary file of at most 20 MB")
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise KbError(f"cannot read {path}: {error.strerror}") from None


def _apply(root: Path, wanted: dict[Path, bytes | None], result: Exported, dry_run: bool) -> Exported:
    for path, data in wanted.items():
        name = path.relative_to(root).as_posix()
        result.files[name] = "removed" if data is None else "unchanged" if data == _read(path) else "written"
        if dry_run or result.files[name] == "unchanged":
            continue
        try:
            if data is None:
                path.unlink()
            else:
                write_atomically(path, data)
        except OSError as error:
            raise KbError(f"cannot write {path}: {error.strerror}") from None
    return result
