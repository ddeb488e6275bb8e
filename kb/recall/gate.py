"""Deciding whether a memory has anything to do with a task, on a scale that can say that none has.

The constants were chosen for the default encoder, with the sets of bench/context.py in view.
"""

import math
from dataclasses import dataclass

RULE_ALLOWANCE = 0.08
"""A task is worded far from the rule that governs it, and a missed rule costs more than a needless one."""
KEYWORDS_ALONE = 0.25
_SHARED_WORD = 0.12
_DECISIVE_KEYWORDS = 0.75
_SHARE_OF_BEST = 0.8
_RULE_SHARE_OF_BEST = 0.5


@dataclass(frozen=True, slots=True)
class Evidence:
    relevance: float
    similarity: float | None
    """The encoder's cosine. None where there is no encoder, or it cannot read the task's script."""
    keywords: float
    is_rule: bool


def threshold(passages: int) -> float:
    """The best cosine that unrelated text reaches by chance grows with the number of passages that it is tried on."""
    return 0.14 + 0.0225 * math.log(max(passages, 5))


def objections(candidates: list[Evidence], passages: int) -> list[str | None]:
    """For each candidate, why it is not relevant, or None if it is."""
    needed = threshold(passages)
    on_topic = [evidence.relevance for evidence in candidates if not _shortfall(evidence, needed)]
    best = max(on_topic, default=0)
    found = []
    for evidence in candidates:
        # The allowance needs some other sign that the task is about the project at all.
        favoured = evidence.is_rule and (bool(on_topic) or evidence.keywords >= _SHARED_WORD)
        objection = _shortfall(evidence, needed - RULE_ALLOWANCE * favoured)
        if not objection and evidence.relevance < best * (_RULE_SHARE_OF_BEST if evidence.is_rule else _SHARE_OF_BEST):
            objection = f"its relevance {evidence.relevance:.2f} is far below the best, {best:.2f}"
        found.append(objection)
    return found


def _shortfall(evidence: Evidence, needed: float) -> str | None:
    if evidence.similarity is None:
        return None if evidence.keywords >= KEYWORDS_ALONE else "it shares too few words with the task"
    # An error code or an identifier means little to the encoder.
    if evidence.similarity >= needed or (evidence.keywords >= _DECISIVE_KEYWORDS and evidence.similarity >= needed / 2):
        return None
    return f"its similarity {evidence.similarity:.2f} is under the gate of {needed:.2f}"
