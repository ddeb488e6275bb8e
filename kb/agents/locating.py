"""Finding the memory folder from wherever an agent runs kb."""

import os

from kb.config.discovery import folder_to_read, inside, repository_top


def locate(named: str | None, places: list[str]) -> str | None:
    """Committed settings name a folder relative to the repository, while the agent may be anywhere inside it."""
    for place in map(os.path.realpath, places):
        if named and not os.path.isabs(named) and not named.startswith(("~", "..")):
            for start in _starts(place):
                if os.path.isdir(candidate := os.path.join(start, named)):
                    boundary = repository_top(start) or start
                    return boundary if os.path.normpath(candidate) == boundary else inside(candidate, boundary)
        elif (folder := folder_to_read(named, place)) and os.path.isdir(folder):
            return folder
    return None


def _starts(place: str) -> list[str]:
    from kb.config.checkouts import main_checkout, with_superprojects

    tops = with_superprojects(repository_top(place)) or [place]
    return [os.getcwd(), *tops, *filter(None, map(main_checkout, tops))]


def placed(path: str, folder: str, here: str, named: str | None) -> str:
    """A path that an agent gives, absolute or from the top of its checkout, as the folder's daemon can follow it."""
    may_be_apart = named or os.environ.get("KB_DIR")
    if "\0" in path or (os.path.isabs(path) and not may_be_apart):
        return path
    from kb.config.checkouts import checkout_of, name_in, project_top, working_top

    home, here = project_top(folder), os.path.realpath(here)
    if own := checkout_of(here, home):
        return path if own == home else os.path.join(own, path)
    # A folder that is named may be kept apart from the code, of which the daemon knows nothing.
    real = os.path.realpath(path)
    is_apart = os.path.isabs(path) and not checkout_of(real, home)
    top = checkout_of(real, working_top(home, here)) if is_apart else None
    return name_in(top, real) if top else path
