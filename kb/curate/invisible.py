"""Characters that a reviewer cannot see but a model reads."""

import re
import unicodedata
from collections.abc import Iterator

_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_NEVER = "\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufff9-\ufffb\U000e0000-\U000e007f"
# Some scripts and emoji need these, one or two at a time.
_SOMETIMES = f"\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u2060-\u2064\u206a-\u206f\u3164\ufeff\uffa0{_SELECTORS}"
_FLAG = "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f"
"""England, Scotland and Wales."""
_RUN = re.compile(f"{_FLAG}|([{_NEVER}{_SOMETIMES}]+)")
_NEEDED = re.compile(f"[\ufe0e\ufe0f]\u200d|[{_SOMETIMES}]")
_HARMLESS = frozenset("\xad\u200e\u200f\u061c\ufe0e\ufe0f")


def hidden_runs(text: str) -> Iterator[re.Match[str]]:
    for run in _RUN.finditer(text):
        if run[1]:
            beside = text[max(run.start() - 1, 0) : run.start()] + text[run.end() : run.end() + 1]
            in_other_script = any(char > "\u036f" and unicodedata.category(char)[0] in "LMS" for char in beside)
            if run[0] not in _HARMLESS and not (in_other_script and _NEEDED.fullmatch(run[0])):
                yield run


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
