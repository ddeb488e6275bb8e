"""How work trees belong together: linked worktrees, submodules, and repositories that only share a folder.

It runs no git, and every path is a real one.
"""

import os
import re

from kb.config.discovery import FOLDER_NAME, repository_top

_SUBMODULE_PATH = r"""(?im)^[ \t]*path[ \t]*=[ \t]*(?:"(.*)"|([^#;\n]*))"""


def checkout_around(path: str) -> str | None:
    """The top of the innermost work tree. A `.git` that git would not accept does not make one."""
    top = repository_top(path)
    if top and not git_folders(top):
        return checkout_around(os.path.dirname(top)) if top != os.path.dirname(top) else None
    return top


def superproject(top: str) -> str | None:
    """The work tree that lists this one as a submodule."""
    outer = checkout_around(os.path.dirname(top))
    listed = re.findall(_SUBMODULE_PATH, _read(outer, ".gitmodules")) if outer else ()
    paths = (os.path.normpath(os.path.join(outer or "", quoted or bare.strip())) for quoted, bare in listed)
    return outer if outer != top and top in paths else None


def with_superprojects(top: str | None) -> list[str]:
    """From the innermost outwards."""
    return [top, *with_superprojects(superproject(top))] if top else []


def main_checkout(top: str) -> str | None:
    """The work tree that a linked one was added to."""
    shared = _shared_folder(top)
    main = shared and repository_folder(shared)
    return None if main in (top, shared) else main


def main_folder(top: "os.PathLike[str]") -> str:
    """What stands for a project in all of its worktrees."""
    own, shared = git_folders(os.fspath(top)) or ("", "")
    return os.fspath(top) if own == shared else repository_folder(shared)


def repository_folder(shared: "str | os.PathLike[str]") -> str:
    """The main work tree of a shared git folder, or that folder itself if it lies in none."""
    parent, name = os.path.split(shared)
    return parent if name == ".git" else os.fspath(shared)


def project_top(folder: str) -> str:
    """What the `paths` of this folder's memories start from. `memories/` may be a repository of its own."""
    top = checkout_around(folder)
    if top == folder and os.path.basename(folder) == FOLDER_NAME:
        return checkout_around(os.path.dirname(folder)) or folder
    return top or os.path.dirname(folder)


def checkout_of(path: str, top: str) -> str | None:
    """The work tree of the project at `top` that holds the path, be it in a submodule. None if it is another's."""
    around = checkout_around(path)
    if around == top:
        return top
    if not (shared := _shared_folder(top)):
        return top if is_within(path, top) else None
    return next((tree for tree in with_superprojects(around) if _shared_folder(tree) == shared), None)


def working_top(top: str, here: str) -> str:
    """Where the code is for someone who works `here`: in the project at `top`, unless its memories are kept apart."""
    if own := checkout_of(here, top):
        return own
    return checkout_around(here) or (top if is_within(top, here) else here)


def places(path: str) -> list[str]:
    """Where a file is: first a link's target, then the link itself."""
    parent, name = os.path.split(path)
    itself = os.path.normpath(os.path.join(os.path.realpath(parent), name))
    return list(dict.fromkeys([os.path.realpath(path), itself]))


def is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def name_in(top: str, path: str) -> str:
    """As git writes it. Empty for the top itself."""
    return path[len(os.path.join(top, "")) :].replace(os.sep, "/")


def git_folders(top: str) -> tuple[str, str] | None:
    """A work tree's own git folder, and the one that all work trees of its repository share."""
    own = os.path.join(top, ".git")
    if os.path.isfile(own):
        own = os.path.realpath(os.path.join(top, _read(top, ".git").removeprefix("gitdir:").strip()))
    if not os.path.isfile(os.path.join(own, "HEAD")):
        return None
    return own, os.path.realpath(os.path.join(own, _read(own, "commondir")))


def _shared_folder(top: str) -> str | None:
    return folders[1] if (folders := git_folders(top)) else None


def _read(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return ""
    with open(path, "rb") as file:
        return os.fsdecode(file.read(1 << 20)).strip()
