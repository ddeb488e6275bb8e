"""Step-by-step procedures. A list of steps is usually today's to-do list, so its opening must name a recurring job."""

import re

from kb.learn.extractors.remarks import PASSING, Statement

TRIGGER = (
    r"(?m:^\W*|[.,:!?] +|\b(?:and|also|so|btw|order) )to \w|\b(?:how (?:we|to)|way we|whenever|time (?:you|we)|steps"
    r"|process|procedure|checklist|routine|recipe)|flow\b"
)

_PURPOSE = (
    r"(?:in order )?to (?!be\b|do\b|clarify|recap|summari[sz]e|sum\b|answer|reproduce|repro\b"
    r"|start[,:]|begin|fix (?:th|it)"
    r"|finish|me\b|you\b|my\b|the\b)[a-z]+"
)
_OPENING = re.compile(
    rf"{_PURPOSE}|(?:(?:here's|here is|this is) )?how (?:we|to) (?!reproduce)\w+|(?:the way we|whenever (?:you|we)) \w+"
    r"|(?:every|each) time (?:you|we) \w+|(?:here are )?(?:the )?steps (?:to|for) (?!repro|this|today)\w+"
    r"|(?:(?:here's|here is) )?(?!my |this |your |current )(?:[\w-]+ ){1,3}"
    r"(?:process|procedure|flow|workflow|checklist|routine|recipe|(?<!next )(?<!repro )(?<!these )steps)"
    r"(?: (?:for|to) [^,:]{3,50})?(?: (?:is|are|goes)\b[^,:]{0,20})?(?::|$| is to )"
)
_STEP_BREAK = re.compile(r"[,;] (?:and )?(?:then |finally )?|(?: and)? then | ?(?:→|->) ?|[.,;]?(?:^| )\d[.)] ")
_SEQUENCE = re.compile(r"\b(?:first|then|finally)\b|→|->|\b2[.)] ")
_NO_STEP = re.compile(
    r"(?:i|it|it's|the|this|that|there|they|but|which|because|so|my|please|an?|one|you'll|you can|we will)\b"
)
_MOST_STEPS = 30


def opens_procedure(statement: Statement) -> bool:
    return bool(_OPENING.match(statement.plain)) and statement.is_asserted and not PASSING.search(statement.plain)


def are_steps(items: list[str]) -> bool:
    complete = all(not item.endswith(("?", ":")) for item in items)
    orders = sum(not _NO_STEP.match(item.lower()) for item in items)
    return 2 <= len(items) <= _MOST_STEPS and complete and orders * 3 >= len(items) * 2


def is_inline_procedure(statement: Statement) -> bool:
    """As in "To release: tag the commit, push the tag, then publish the notes"."""
    if not opens_procedure(statement):
        return False
    body = re.split(r": |, | is to | is ", statement.plain, maxsplit=1)[1:]
    steps = [step for step in _STEP_BREAK.split(body[0]) if step] if body else []
    enough = 2 if _SEQUENCE.search(statement.plain) else 3
    phrases = sum(" " in step or step == "X" for step in steps)
    return len(steps) >= enough and phrases * 2 > len(steps) and not any(map(_NO_STEP.match, steps))
