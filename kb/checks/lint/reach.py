"""Problems with what reaches an agent: too much that is always on, outdated copies, and sources that are not read."""

from collections.abc import Iterator

from kb.config.team import SETTINGS_NAME
from kb.model.problem import Problem
from kb.recall.already import Already
from kb.recall.block import LONGEST_WHOLE
from kb.recall.copies import copies_in
from kb.recall.situation import Situation
from kb.recall.standing import CEILING, Standing, tokens_of
from kb.recall.task import Task
from kb.sources.shelf import Shelf
from kb.store.namespace import GLOBAL
from kb.store.withholding import holds_secret
from kb.workspace import Workspace


def reach_problems(workspace: Workspace) -> Iterator[Problem]:
    if workspace.settings.sources:
        yield from _source_problems(workspace.shelf)
    copies = copies_in(workspace)
    for entry in filter(workspace.select(), list(workspace.home.catalog.copies)):
        if caution := copies.cautions.get(entry):
            message = f"{caution.rstrip('.')}; `kb forget {entry.id}` removes the copy"
            yield Problem(entry.path, 1, "warning", "outdated-copy", message)
    accept = workspace.select(without=copies.hidden, sources=True)
    anyone = Already(workspace, Situation(Task((), "none", "moderate")), copies.said_by)
    always_on = {c.entry: tokens_of(c.entry) for c in Standing(workspace, accept, copies, anyone).everywhere()}
    for entry, size in always_on.items():
        if entry.namespace == workspace.home.name and size * 4 > LONGEST_WHOLE:
            message = f"it is always on, but agents get only its first {LONGEST_WHOLE:,} bytes; split it"
            yield Problem(entry.path, 1, "warning", "too-much-always-on", message)
    tokens = sum(
        size for entry, size in always_on.items() if entry.namespace != GLOBAL or workspace.home.name == GLOBAL
    )
    if tokens > CEILING:
        message = (
            f"pinned memories and project-wide rules take about {tokens:,} tokens, and agents are given {CEILING:,} "
            "of them unasked; unpin some, or give them `paths`"
        )
        yield Problem(SETTINGS_NAME, 1, "warning", "too-much-always-on", message)


def _source_problems(shelf: Shelf) -> Iterator[Problem]:
    from kb.text.secrets import has_secret

    shelf.refresh()
    pages = {name: shelf.pages[name] for name, source in shelf.sources.items() if source.is_offered}
    for name, page in pages.items():
        for line in page.conflicts:
            message = f"{name}:{line} has a merge conflict; its lines are held back until it is resolved"
            yield Problem(SETTINGS_NAME, 1, "warning", "source-conflict", message)
    suspect = {name for name, page in pages.items() if has_secret(page.text)}
    for name, cut in shelf.cut(lambda source: source.name in suspect).items():
        for entry in cut.entries:
            if entry.usable and holds_secret(entry):
                message = f"{name}:{entry.fields()['line']} appears to hold a secret, so rule {entry.id} is withheld"
                yield Problem(SETTINGS_NAME, 1, "warning", "source-secret", message)
    for name, cause in shelf.skipped.items():
        yield Problem(SETTINGS_NAME, 1, "warning", "source-skipped", f"{name} is not read: {cause}")
