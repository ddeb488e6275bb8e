"""Memories as items of a Markdown list in a file that an agent reads."""

import re
from collections.abc import Iterable

from kb.model.memory import Memory
from kb.model.status import RETIRED
from kb.model.titles import titled
from kb.model.types import RULE_TYPES
from kb.text.fences import fence_after
from kb.text.inert import inert

# Outside code, agents take `@name` as an order to load that file.
_CODE_OR_INCLUDE = re.compile(r"(`[^`\n]+`)|(?<![\w\\])@(?=[\w~./])")


def shared(memories: Iterable[Memory]) -> list[Memory]:
    """The live memories, in an order that is the same on every machine."""
    return sorted(
        (memory for memory in memories if memory.status not in RETIRED and memory.content.strip()),
        key=lambda memory: (not memory.pinned, memory.type not in RULE_TYPES, memory.severity != "error", memory.id),
    )


def is_standing(memory: Memory) -> bool:
    """Whether an agent should know it whatever its task."""
    return memory.pinned or memory.type in RULE_TYPES


def list_item(memory: Memory, *, with_paths: bool = False) -> str:
    doubt = "only proposed" if memory.status == "proposed" else None
    files = "Files: " + ", ".join(f"`{path}`" for path in memory.paths) if with_paths and memory.paths else None
    note = "; ".join(" ".join(part.split()) for part in (doubt, memory.reason, files, f"kb {memory.id}") if part)
    content = titled(memory.title, memory.content.strip())
    separator = "\n\n" if "\n" in content else " "
    first, *rest = _defused(f"{content}{separator}({note})")
    return "\n".join([f"- {first}", *(f"  {line}" if line else "" for line in rest)])


def _defused(text: str) -> list[str]:
    lines, fence = [], ""
    for line in inert("\n".join(text.splitlines())).split("\n"):
        fence = fence_after(line, fence)
        lines.append(line if fence else _CODE_OR_INCLUDE.sub(lambda found: found[1] or "\\@", line))
    return lines
