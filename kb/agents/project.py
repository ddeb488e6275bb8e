"""Finding the memory folder from wherever an agent runs kb."""

import os

from kb.discovery import find_folder, inside, repository_top


def locate(named: str | None, places: list[str]) -> str | None:
    """Committed settings name a folder relative to the repository, while the agent may be anywhere inside it."""
    for place in map(os.path.realpath, places):
        if named and not os.path.isabs(named) and not named.startswith(("~", "..")):
            for start in (os.getcwd(), repository_top(place) or place):
                if os.path.isdir(candidate := os.path.join(start, named)):
                    boundary = repository_top(start) or start
                    return boundary if os.path.normpath(candidate) == boundary else inside(candidate, boundary)
        elif (folder := find_folder(named, place)) and os.path.isdir(folder):
            return folder
    return None
