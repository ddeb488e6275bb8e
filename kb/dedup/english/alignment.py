"""Where two runs of words differ."""

from difflib import SequenceMatcher
from typing import NamedTuple

from kb.dedup.english.lexicon import Word, keys

_LONGEST_ALIGNMENT = 120


class Edit(NamedTuple):
    old: list[Word]
    new: list[Word]
    position: int = 0
    """Where it starts among the old words."""
    new_position: int = 0

    def __str__(self) -> str:
        if self.old and self.new:
            return f"{quote(self.old)} against {quote(self.new)}"
        return f"only one says {quote(self.old or self.new)}"


def quote(words: list[Word]) -> str:
    text = " ".join(" ".join(word.text for word in words).split())
    return f'"{text[:40]}…"' if len(text) > 40 else f'"{text}"'


def edits(old: list[Word], new: list[Word]) -> list[Edit]:
    old_keys, new_keys = keys(old), keys(new)
    if old_keys == new_keys:
        return []
    if max(len(old), len(new)) > _LONGEST_ALIGNMENT:  # Aligning takes quadratic time.
        return [Edit(old, new)]
    if len(old) == len(new):
        swapped = [index for index in range(len(old)) if old_keys[index] != new_keys[index]]
        if all(old_keys[i] not in new_keys and new_keys[i] not in old_keys and i + 1 not in swapped for i in swapped):
            return [Edit([old[i]], [new[i]], i, i) for i in swapped]  # One template, filled in twice.
    steps = SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes()
    return [Edit(old[i:j], new[k:m], i, k) for action, i, j, k, m in steps if action != "equal"]


def unshared(words: list[Word], others: list[Word]) -> list[Word]:
    """The words that the others have nowhere. Far cheaper than aligning them."""
    known = {word.key for word in others}
    return [word for word in words if word.key not in known]
