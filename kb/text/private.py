"""Text that its author has put in `<private>` tags."""

import re

_TAG = re.compile(r"<(/?)private(?:\s[^<>]{0,200})?>", re.IGNORECASE)


def without_private(text: str) -> str:
    """A tag whose partner is missing may have lost it to a cut, so it hides all the text on that side."""
    kept: list[str] = []
    depth = position = 0
    for tag in _TAG.finditer(text):
        if not depth and tag[1]:
            kept.clear()
        elif not depth:
            kept.append(text[position : tag.start()])
        depth, position = max(0, depth + (-1 if tag[1] else 1)), tag.end()
    return " ".join(kept if depth else [*kept, text[position:]])
