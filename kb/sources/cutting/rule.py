"""One rule of a page of instructions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from kb.sources.cutting import wording
from kb.sources.cutting.outline import label_text
from kb.sources.cutting.pieces import LONG, OMISSION, Part, pieces_of

_PARENT = re.compile(r"(.{1,120})\n\s*+(?:[-*+]|\d+[.)]) ")
_OWN_MARK = re.compile(r"\A\W{0,4}deprecated\W{0,4}?(?=[\w`])", re.IGNORECASE)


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
    def unsaid_headings(self) -> tuple[str, ...]:
        """Those that its text does not repeat."""
        return tuple(title for title in self.headings if title != self.lead_in)

    @property
    def withdrawn_by(self) -> list[str]:
        """The headings and labels which say that it is not to be followed."""
        parent = _PARENT.match(self.text)
        own = _OWN_MARK.sub("", self.text)
        titles = (*self.headings, *self.labels, label_text(parent[1]) if parent else "")
        return [*(title for title in titles if wording.withdraws(title, own)), *wording.withdrawal_in(self.text)]

    def pieces(self) -> Iterator["Rule"]:
        """The parts of a long rule that can be given separately. A short one is its own only piece.

        What a piece needs of the rest is among its `headings`. A long example under a mere topic has no piece.
        """
        text = self.text
        if len(text) <= LONG:
            yield self
            return
        lines = [part.line + offset for part in self.parts for offset in range(part.text.count("\n") + 2)]
        pieces = list(pieces_of(text))
        if not pieces and len("".join(self.headings[-1:]).split()) > 2:  # Its heading is the rule.
            yield replace(self, headings=self.headings[:-1], parts=[Part(f"{self.headings[-1]} {OMISSION}", self.line)])
        for leads, piece, offset in pieces:
            line = max(self.line, lines[offset])
            # Only the first piece has the labels that the rule's text opens with.
            titles = (*self.headings, *(self.labels if offset and not leads else ()), *leads)
            lead_in = None if offset else self.lead_in
            yield replace(
                self, headings=tuple(dict.fromkeys(titles)), parts=[Part(piece, line)], line=line, lead_in=lead_in
            )
