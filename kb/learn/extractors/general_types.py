"""Which of the general types a sentence states, if any."""

import re
from collections.abc import Container

from kb.learn.extractors import decisions, habits, orders
from kb.learn.extractors.phrasing import SUBJECT_UNNAMED
from kb.learn.extractors.remarks import PASSING, Statement
from kb.model.types import MemoryType

_LABEL = re.compile(r"(?:\w+ )?(decision|invariant|convention|anti-?pattern|pattern)(?: \w+)?: (?=\S+ \S)")
_LABELLED = {"decision": MemoryType.DECISION, "invariant": MemoryType.INVARIANT, "convention": MemoryType.PATTERN}
_REMINISCENCE = re.compile(r"(?:time|day|when|how|\w+ (?:we|i|you))\b|.*\b(?:was|were|had|did|i|me|my|you|your)\b")


def general_type(statement: Statement, in_task: bool, triggered: Container[int]) -> str | None:
    """`in_task` says that the message has already ordered a piece of work, which later sentences may only specify.

    `triggered` holds the positions in `RULES` whose trigger the sentence matches.
    """
    if label := _LABEL.match(statement.plain):
        return _LABELLED.get(label[1], label[1].replace("-", ""))
    firm = statement.is_standing or not in_task
    for position, (rule, _) in enumerate(RULES):
        if position in triggered and (found := rule(statement, firm)):
            return None if PASSING.search(statement.plain) else found
    return None


def _requested_fact(statement: Statement, _firm: bool) -> str | None:
    plain = statement.plain
    is_fact = statement.is_requested and not (SUBJECT_UNNAMED.match(plain) or _REMINISCENCE.match(plain))
    return MemoryType.FACT if is_fact and len(plain.split()) > 3 else None


# Each rule, with a trigger that every sentence it accepts must match. One quick scan tries all the triggers.
RULES = (
    (decisions.decision, decisions.TRIGGER),
    (orders.absolute_rule, orders.ABSOLUTE_TRIGGER),
    (orders.warning, orders.WARNING_TRIGGER),
    (orders.obligation, orders.OBLIGATION_TRIGGER),
    (habits.habit, habits.TRIGGER),
    (_requested_fact, r"remember|future reference"),
)
