"""The memories that an action calls for: opening or editing a file, running a command, or meeting an error."""

from kb.recall.candidates import Candidate
from kb.recall.search import priors_of
from kb.recall.situation import Situation
from kb.text.globs import applies_to
from kb.workspace import Workspace
from kb.workspace.filters import Filter


def for_action(workspace: Workspace, situation: Situation, accept: Filter) -> list[Candidate]:
    paths = situation.files
    found = []
    for namespace in workspace.namespaces.values() if paths else ():
        for entry in filter(accept, list(namespace.catalog.with_paths)):
            if path := next((path for path in paths if applies_to(entry.paths, path)), None):
                found.append(Candidate(entry, f"its paths match {path}", priors_of(workspace, entry)))
    return found
