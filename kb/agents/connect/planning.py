"""Connecting an agent to a project, and undoing it. Every file is read and checked before the first is written."""

import json
import os
from contextlib import suppress
from pathlib import Path

from kb.agents.connect.entries import edit_hooks, edit_json_server, edit_toml_server
from kb.config.discovery import FOLDER_NAME, find_folder, repository_top
from kb.errors import InvalidInputError
from kb.exchange.project_files import ProjectFile, within
from kb.hosts.host import Host
from kb.notices import notify
from kb.store.format.writer import encode_like
from kb.text.encoding import decode
from kb.text.json_text import JsonText

_MOST_MEGABYTES = 2


def project_of(named: str | None) -> tuple[Path, list[str]]:
    """The folder that takes the settings, and the options with which kb finds the memories from there."""
    here = os.path.realpath(os.getcwd())
    root = Path(repository_top(here) or here)
    found = find_folder(named)
    if not found or not os.path.isdir(found):
        notify("there are no memories here yet, so agents get nothing until you run `kb init`")
    if not found:
        return root, []
    for folder in (Path(here), *Path(here).parents):
        if (folder / FOLDER_NAME).resolve() == Path(found) and os.path.exists(os.path.join(found, "kb.toml")):
            return folder, []
        if folder == root and (named or os.environ.get("KB_DIR")):
            break
    if Path(found).is_relative_to(root):
        return root, ["--dir", Path(found).relative_to(root).as_posix()]
    notify(f"the settings name {found}, which is outside the project and may not exist on your teammates' machines")
    return root, ["--dir", found]


def plan(agent: Host, root: Path, options: list[str] | None) -> list[ProjectFile]:
    """What it takes to connect the agent, running kb with these options; or, with None, to disconnect it."""
    files: dict[Path, ProjectFile] = {}
    for name in dict.fromkeys((agent.server_file, agent.hook_file)):
        target = within(root, root / name)
        file = files.setdefault(target, ProjectFile(name, target, _MOST_MEGABYTES))
        try:
            file.new = _edited(agent, name, file.new, options, may_remove=not (root / name).is_symlink())
        except json.JSONDecodeError as error:
            usual = "a trailing comma" if agent.allows_comments else "a comment or a trailing comma"
            raise InvalidInputError(f"{name} is not JSON: {error}. Look for {usual}; nothing was changed") from None
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"{name}: {error}. Repair it and try again; nothing was changed") from None
    return list(files.values())


def apply(files: list[ProjectFile], root: Path) -> None:
    for file in files:
        file.write()
        if file.outcome == "removed" and (folder := (root / file.name).parent) != root:
            with suppress(OSError):  # Only an empty folder goes, and no link to one.
                folder.rmdir()


def _edited(agent: Host, name: str, data: bytes | None, options: list[str] | None, may_remove: bool) -> bytes | None:
    old = decode(data or b"")
    if name.endswith(".toml"):
        new = edit_toml_server(old, agent, options)
        is_empty = not new.strip()
    else:
        old = old if old.strip() else "{}\n"
        document = JsonText(old, agent.allows_comments)
        if name == agent.server_file:
            edit_json_server(document, agent, options)
        if name == agent.hook_file:
            edit_hooks(document, agent, options)
            if options is not None and document.value.get("disableAllHooks"):
                notify(f"{name} sets disableAllHooks, so kb's hooks will not run")
        new = document.text
        is_empty = "".join(new.split()) in ("{}", json.dumps(agent.file_header, separators=(",", ":")))
    if new == old:
        return data
    return None if is_empty and may_remove else encode_like(data or b"", new)
