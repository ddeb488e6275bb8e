"""One rule of a page of instructions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kb.sources.cutting import wording
from kb.sources.cutting.outline import label_text
from kb.sources.cutting.pieces import Part

_PARENT = re.compile(r"(.{1,120})\n\s*+(?:[-*+]|\d+[.)]) ")


@dataclass
class Rule:
    headings: tuple[str, ...]
    """All that stands over it: headings, tags, labels and its list's introduction."""
    markdown_headings: tuple[str, ...]
    """The true headings among those, and the label of its own list."""
    parts: list[Part]
    line: int
    """In the whole file, from 1."""
    steps: bool = False
    lead_in: str | None = None
    """The heading that the text repeats."""
    labels: tuple[str, ...] = ()
    """Those over it, including the ones that its text repeats."""

    @property
    def text(self) -> str:
        return "\n\n".join(part.text for part in self.parts)

    @property
    def withdrawn_by(self) -> list[str]:
        """The headings and labels which say that it is not to be followed."""
        parent = _PARENT.match(self.text)
        titles = (*self.headings, *self.labels, label_text(parent[1]) if parent else "")
        return [*filter(wording.is_retired, titles), *wording.withdrawal_in(self.text)]

    def pieces(self) -> Iterator["Rule"]:
        """The parts of a long rule that can be given separately. A short one is its own only piece."""
        yield self
