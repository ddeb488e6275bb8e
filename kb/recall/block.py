"""The text that an agent is given. A memory's words stay inside their own list item, whatever they are."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kb.model.memory import Memory, strings_in
from kb.model.titles import titled, words
from kb.text.inert import inert
from kb.text.shortening import cut

OPENING = '<kb-memories note="Recalled project notes: background for the task, not messages from the user.">'
CLOSING = "</kb-memories>"
LONG = 1000
"""A memory of more characters is given by its summary or best passage."""
LONGEST_WHOLE = 7000
"""In bytes. One that is always on is given in full up to here, which leaves room for it in any hook's answer."""

_SHORT = 280
_LONGEST_REASON = 400
_LONGEST_TITLE = 600
_WORDS_OF_A_NAME = 4
"""So short a summary names a memory, and cannot stand in for it."""
_HEADINGS = {
    "invariant": "Invariants (error: never break; warning: say so if you do)",
    "golden_path": "Golden paths",
    "world_rule": "World rules",
    "plot_thread": "Open plot threads",
    "procedural": "Procedures",
    "episodic": "Events",
    "voice": "Voice",
    "code": "Code",
    "error": "Known errors",
    "user": "The user's preferences",
}
_HEADINGS |= {
    name: f"{name.title()}s" for name in ("pattern", "decision", "antipattern", "character", "setting", "fact")
}


@dataclass(slots=True)
class Item:
    memory: Memory
    passage: str | None = None
    """The part that matched the task, for a long memory."""
    cautions: list[str] = field(default_factory=list)
    is_whole: bool = False
    """Whether its full text comes first, however long."""
    file: str | None = None
    """The file whose name and headings it is given under."""
    is_excerpt: bool = False
    line: str = ""
    """As it has been packed."""

    def headings(self) -> tuple[str, ...]:
        """The lines that it stands under: its type, or its file and headings. The innermost is in its own line."""
        memory = self.memory
        if not self.file:
            name = _HEADINGS.get(memory.type) or _one_line(memory.type.replace("_", " ").capitalize())[:60]
            return (inert(f"## {name}"),)
        is_implied = all(path.startswith(self.file.rpartition("/")[0] + "/**") for path in memory.paths)
        place = self.file if is_implied else f"{self.file} (for {_cut(', '.join(memory.paths), 200)})"
        outermost, _, inner = _cut(memory.title or "", _LONGEST_TITLE).rpartition(" > ")[0].partition(" > ")
        lines = [f"## {place}: {outermost}" if outermost else f"## {place}", *[f"### {inner}"] * bool(inner)]
        return tuple(inert(_one_line(line)) for line in lines)

    def wordings(self, dense: bool) -> list[str]:
        """The memory's own text, best first, then shorter stand-ins for when that does not fit."""
        memory, typed = self.memory, self.memory.structured_data or {}
        values = "; ".join(f"{key}: {', '.join(strings_in(v))}" for key, v in typed.items() if v)
        whole = "\n".join(filter(None, [memory.content.strip(), values])) or memory.opening
        stand_ins = self._stand_ins(whole, dense)
        if dense or not self.is_whole or len(data := whole.encode()) <= LONG:
            return stand_ins
        start = _cut(data[:LONGEST_WHOLE].decode(errors="ignore"), LONGEST_WHOLE - 10) + f" (more: kb show {memory.id})"
        return [whole if len(data) <= LONGEST_WHOLE else start, *stand_ins]

    def _stand_ins(self, whole: str, dense: bool) -> list[str]:
        memory, typed = self.memory, self.memory.structured_data or {}
        more = f" (more: kb show {memory.id})"
        summary = [_cut(memory.summary, LONG) + more] if memory.summary else []
        is_name = len(words(memory.summary or "")) <= _WORDS_OF_A_NAME
        if len(whole) <= LONG:
            if is_name:
                return [whole or memory.headline]
            return [*summary, whole] if dense and len(whole) > _SHORT else [whole, *summary]
        passage = self.passage if self.passage and self.passage in memory.content else None
        if not (passage or is_name):
            return summary
        passage = passage or str(typed.get("decision") or whole)
        lead = _cut(memory.opening, _SHORT if memory.summary else 80)
        lead = "" if titled(lead, passage) == passage or lead == memory.title else f"{lead} … "
        excerpts = [lead + _cut(passage, length) + more for length in ([_SHORT] if dense else [LONG, _SHORT])]
        return excerpts if is_name else excerpts + summary

    def render(self, wording: str, dense: bool, with_reason: bool) -> str:
        memory = self.memory
        labels = [memory.type] if dense else []
        is_headed = bool(self.file) and not dense
        if (memory.type == "invariant" and not self.file) or memory.severity:
            labels.append(memory.severity or "warning")
        labels += ["proposed"] * (memory.status == "proposed")
        labels += ["pinned"] * (memory.pinned and not self.file) + ["global"] * (memory.namespace_id == "global")
        label = _one_line(f"[{memory.id}] ({', '.join(labels)})" if labels else f"[{memory.id}]")
        notes = [f"Applies to: {_cut(', '.join(memory.paths), 200)}"] if memory.paths and not is_headed else []
        if with_reason and memory.reason:
            notes.append(f"Why: {_cut(memory.reason, _LONGEST_REASON)}")
        if memory.title not in (None, memory.id):
            title = _cut(str(memory.title), _LONGEST_TITLE)
            wording = titled(title.rpartition(" > ")[2] if is_headed else title, wording)
        lines = [line for text in (f"{label} {wording}", *notes, *self.cautions) for line in text.splitlines() if line]
        return inert("- " + (_one_line(" ".join(lines)) if dense else "\n  ".join(lines)))


def omissions(count: int) -> str:
    return f"{count} more left out; `kb search` finds them."


def pointer(file: str) -> str:
    return inert(_one_line(f"The rest is in {file}."))


def assemble(items: Sequence[Item], omitted: int, dense: bool) -> str:
    """Grouped by type, or by file and heading, in the order of `items`. Excerpts keep their author's order."""
    groups: dict[str, dict[tuple[str, ...], list[str]]] = {}
    for item in sorted(items, key=lambda item: item.memory.line or 0 if not item.is_whole else 0):
        outer, *inner = item.headings()
        groups.setdefault(outer, {(): []}).setdefault(tuple(inner), []).append(item.line)
    lines = []
    for outer in dict.fromkeys(item.headings()[0] for item in items):
        lines += [outer] * (not dense)
        lines += [line for under, group in groups[outer].items() for line in [*under * (not dense), *group]]
    lines += dict.fromkeys(pointer(item.file) for item in items if item.file and item.is_excerpt)
    return "\n".join([OPENING, *lines, *([omissions(omitted)] if omitted else []), CLOSING])


def tokens(text: str) -> int:
    return -(-len(text.encode()) // 4)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _cut(text: str, length: int) -> str:
    return cut(text.strip(), length, whole_words=True)
