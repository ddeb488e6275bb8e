"""Giving each memory that was read its scope, its project, and an id that is the same wherever it should be."""

from kb.config.checkouts import main_folder
from kb.exchange.importers.reading import Source
from kb.exchange.importers.registry import FORMATS
from kb.model.locality import EVERYWHERE, RECALLED_IN
from kb.model.memory import Memory, stable_id
from kb.model.types import MemoryType
from kb.store.namespace import GLOBAL, REPO


def place(memory: Memory, source: Source, format: str, project: str | None) -> None:
    """`project` is where the source's memories are recalled, if it is a personal one."""
    scope = source.into.scope
    is_for_all = memory.type == MemoryType.USER or memory.namespace_id == GLOBAL
    memory.namespace_id = scope or (GLOBAL if project or is_for_all else REPO)
    if memory.namespace_id == REPO:
        memory.metadata.pop(RECALLED_IN, None)
        if FORMATS[format].is_markdown and not source.in_project:  # Each teammate has the file in another place.
            memory.id = stable_id("text", source.name, memory.context or "", memory.content, *memory.paths)
        return
    is_own_rule = format == "rules" and source.in_project
    if not is_for_all and (project or is_own_rule):
        memory.metadata[RECALLED_IN] = EVERYWHERE if scope or not project else project
    if FORMATS[format].is_markdown and source.in_project:  # Other projects have files of the same name.
        memory.id = stable_id(memory.id, main_folder(source.into.root))
    elif project and not is_for_all and format != "auto-memory" and project != EVERYWHERE:
        memory.id = stable_id(memory.id, project)
