"""The English phrasings of a team's conventions."""

import re

from kb.learn.extractors.phrasing import (
    BEFALLS,
    COMPARISON,
    NO_ORDER,
    POINTER,
    REASON,
    SCOPE,
    SUBJECT_UNNAMED,
    UNNAMED,
    WIDE_SCOPE,
)
from kb.learn.extractors.remarks import LASTING, Statement
from kb.model.types import MemoryType

TRIGGER = (
    r"\b(?:we |prefer|favou?r|use |convention|style|practice|rule|policy|pattern|named|prefixed|suffixed|always"
    rf"|live |belong |go (?:in|under|next|beside|along)|{LASTING})"
)

_CONVENTION = re.compile(
    rf"{SCOPE}(?:the|our) (?:\w+ )?(?:convention|house style|code style|standard practice|rule of thumb|policy|rule)"
    r"(?: (?:here|(?:in|for|on) (?:\S+ ){0,3}\S+))?(?: is|:) (?!wrong|broken|fine|not\b|too|a\b|bad"
    r"|good|failing|\w+ed\b)\S+ "
    r"|(?:by convention|as a (?:general )?rule),? "
)
_WE_HABIT = re.compile(
    rf"{SCOPE}(?:in (?:this|our) \w+ )?we (?P<adverb>(?:usually|generally|typically|normally|only|tend to) )?"
    r"(?P<verb>[a-z]+) (?P<object>.+)"
)
_CONVENTION_VERB = re.compile(r"use|keep|put|name|store|write|follow|wrap|prefix|format|pin|squash|group|indent")
_PREFER = re.compile(rf"{SCOPE}(?:prefer|favou?r) (?P<object>.+)")
_USE = re.compile(rf"use (?!{POINTER}\b|the |an? )")
_WIDE_USE = re.compile(
    r"\b(?:(?:for|in|on) (?:all|every|any|new) (?!th|of)|whenever|wherever|(?:for|in) [a-z]+ [a-z]{3,}[^s\W]s\W*$)"
)
_LAYOUT = re.compile(
    r"(?!the |th[ei]se? |my |your |because |since |if |when )(?:[\w/.-]+ ){0,3}[\w-]+[^s\W]s (?:(?:are"
    r"|get) (?:always )?(?:named|prefixed|suffixed)"
    r"|(?:always )?(?:live|belong|go) (?:in|under|next to|beside|alongside)|are always \w+ed)\b"
)
_FORM = re.compile(
    r"(?:[\w/.-]+ ){1,4}(?:is|are) always (?:stored|saved|kept|written|encoded|expressed|represented|formatted|named"
    r"|prefixed|measured|seriali[sz]ed|passed|handled) (?:as|in|with|by|through) "
)


def habit(statement: Statement, firm: bool) -> str | None:
    plain, is_standing = statement.plain, statement.is_standing
    if _CONVENTION.match(plain) or _LAYOUT.match(plain) or (_FORM.match(plain) and not SUBJECT_UNNAMED.match(plain)):
        return MemoryType.PATTERN
    if found := _PREFER.match(plain):
        return None if UNNAMED.match(found["object"]) else MemoryType.PATTERN
    if found := _WE_HABIT.match(plain):
        verb, rest = found["verb"], found["object"]
        if UNNAMED.match(rest) or NO_ORDER.fullmatch(verb) or BEFALLS.match(plain, found.start("verb")):
            return None
        is_placed = re.search(r" (?:for|in|to|as|with|under|by) \w|, not ", rest) and not re.match(r"\w+ing ", rest)
        is_habit = (
            is_standing or verb == "prefer" or (_CONVENTION_VERB.fullmatch(verb) and (found["adverb"] or is_placed))
        )
        return MemoryType.PATTERN if is_habit or (found["adverb"] and WIDE_SCOPE.search(rest)) else None
    if firm and _USE.match(plain) and (_WIDE_USE.search(plain) or _is_argued_habit(plain)):
        return MemoryType.PATTERN
    is_order = re.match(
        rf"{SCOPE}(?:use|write|put|name|keep|run|add|prefix|wrap|format|make sure|call) (?!{POINTER}\b)", plain
    )
    return MemoryType.PATTERN if is_standing and is_order else None


def _is_argued_habit(plain: str) -> bool:
    """A number marks the setting of the day: "use port 3001 instead of 3000, because it is taken"."""
    return bool(COMPARISON.search(plain) and REASON.search(plain)) and not re.search(r"\b\d", plain)
