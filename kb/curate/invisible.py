"""Showing a reviewer the characters that only a model would read."""

import unicodedata

from kb.model.invisible import hidden_runs


def describe(run: str) -> str:
    name = f"U+{ord(run[0]):04X} {unicodedata.name(run[0], 'control').lower()}"
    return name if len(run) == 1 else f"{name} and {len(run) - 1} more"


def revealed(text: str) -> str:
    """The text with a visible note in place of each hidden run."""
    pieces, position = [], 0
    for run in hidden_runs(text):
        pieces += [text[position : run.start()], f"⟨{describe(run[0])}⟩"]
        position = run.end()
    return "".join([*pieces, text[position:]])
