"""The English phrasings of invariants and antipatterns.

"Never do X" means what it says wherever it stands. "Don't do X" and "X must do Y" are more often part of the task at
hand, so they also need a general subject, a reason or a scope.
"""

import re

from kb.learn.extractors.phrasing import (
    BEFALLS,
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

ABSOLUTE_TRIGGER = r"\b(?:never|always|must not|invariant)\b"
WARNING_TRIGGER = (
    r"\b(?:don['’]?t|do not|should(?:n| not)|avoid|stop \w+ing|stay away|steer clear|anti-?pattern|problematic|bad"
    r"|discouraged|trap|footgun|smell|harmful|error-prone|causes?|leads? to)"
)
OBLIGATION_TRIGGER = (
    r"\b(?:must|never|always|may (?:not|only)|forbidden|banned|prohibited|allowed|permitted"
    rf"|(?:all|every|each|any|no|{LASTING})\b.*\b(?:need|require|ha(?:s|ve) to))"
)

_NEVER = re.compile(
    rf"{SCOPE}(?:.{{5,120}}, so |.{{0,40}}(?:make sure|ensure|important|essential|critical)(?: that| to)? (?:you )?)?"
    r"(?:(?:you|we) (?:should|must) |(?P<we>we) )?(?:(?P<always>always)|never|(?<=must )not),?(?: ever,?)? "
    r"(?P<verb>[a-z-]+) (?P<object>.+)"
)
_MUST = re.compile(
    rf"{SCOPE}(?P<subject>(?:\S+ ){{1,9}}?)(?P<modal>(?:must|should|shall|ha(?:s|ve) to|needs? to) (?:never|always)"
    r"|may never|must(?: not|n't| only)?|may (?:not|only)|ha(?:s|ve) to|always (?:needs?|requires?)|needs?|requires?"
    r"|(?:is|are) (?:never|not) (?:allowed|permitted)|(?:is|are) (?:strictly )?(?:forbidden|prohibited|banned))"
    r"\b(?P<rest>.*)"
)
_GUESS = re.compile(
    r" (?:have (?:been|\w+ed|got|gone|run|made|done|had|\w+en)|be (?:\w+ing|an? (?:bug|typo|way"
    r"|mistake)|wrong|broken|why"
    r"|stale|down|the (?:old|wrong|cause|problem|reason)|something|nice|tough|hard|so|really)|say|admit)\b"
)
_EVERY = re.compile(r"(?:all|every|each|any|no) (?!of\b|i\b|you\b|we\b|that\b|this\b|day|time|one\b|t(?:wo|hree))")
_PARTICULAR = re.compile(r"(?:the|a|an|we|default|now|then|just)\b")

_DONT = re.compile(
    rf"{SCOPE}(?P<we>we )?(?:don't(?P<ever> ever)?|(?:should not|shouldn't)) (?P<verb>[a-z-]+) (?P<object>.+)"
)
_THE_ONE_AT_HAND = re.compile(r"the (?!X|\S*[._/]\w|\S+ (?:type|keyword|operator|library|package|module|flag|api)\b)")
_HABIT_VERB = re.compile(
    r"use|call|import|mock|commit|push|hard-?code|store|log|put|catch|swallow|rely|depend|mutate|nest|mix|expose|throw"
    r"|cache|pass|share|concatenate|inline|disable|ignore|block|query|access|allow|support|check"
    r"|trust|suppress|abbreviate"
)
_TALK_VERB = re.compile(
    r"worry|bother|forget|know|think|like|love|want|need|care|mind|see|get|have|understand|remember|explain|reply|ask"
    r"|apologi[sz]e|tell|mention|touch|be|feel|hesitate|give|let|panic|stop|quit|say|answer|look|believe|really|even"
)
_AVOID = re.compile(
    rf"{SCOPE}(?:(?P<we>we )(?:try to |generally |usually |should |always )?|try to |you should )?"
    r"(?:avoid|stay away from|steer clear of|(?P<stop>stop)(?= \w+ing )) (?P<object>.+)"
)
_HARMFUL = re.compile(
    r"(?P<subject>.{3,}?) (?:(?:is|are) (?:considered |really |just |an? )*(?P<named>anti-?pattern|bad practice|footgun"
    r"|code smell|discouraged)|(?:is|are) (?:really |an? )*(?:problematic|bad idea|harmful|error-prone|trap)"
    r"|(?:always |often )?(?:causes?|leads? to) (?:\w+ )?(?:problems|trouble|bugs|leaks|deadlocks))\b(?P<rest>.*)"
)
_EXPLAINED = re.compile(
    r"(?:[,;:]| ?[—–]| -) ?(?:it|they|that|use|prefer|always|we|return|\w+ \w+ instead)\b|\binstead\b"
)


def absolute_rule(statement: Statement, _firm: bool) -> str | None:
    found = _NEVER.match(statement.plain)
    if not found or NO_ORDER.fullmatch(found["verb"]) or UNNAMED.match(found["object"]):
        return None
    if found["we"] and not statement.is_standing and BEFALLS.match(statement.plain, found.start("verb")):
        return None
    is_habit = found["always"] and (found["we"] or found["verb"] in ("use", "prefer"))
    return MemoryType.PATTERN if is_habit else MemoryType.INVARIANT


def warning(statement: Statement, firm: bool) -> str | None:
    plain, is_standing = statement.plain, statement.is_standing

    def is_backed() -> bool:
        return is_standing or bool(REASON.search(plain) or _EXPLAINED.search(plain))

    if found := _DONT.match(plain):
        if (_TALK_VERB.fullmatch(found["verb"]) and not found["ever"]) or UNNAMED.match(found["object"]):
            return None
        is_general = not _THE_ONE_AT_HAND.match(found["object"])
        is_habit = _HABIT_VERB.fullmatch(found["verb"])
        signs = sum(map(bool, (is_general, is_habit, is_backed(), WIDE_SCOPE.search(plain), found["we"])))
        signs += bool(re.search(r" (?:in|from|inside) an? \w|directly", plain))
        is_lasting = is_standing or signs >= (2 if firm and (is_general or is_habit) else 3)
        if re.search(r"\b(?:until|i|me|my)\b", plain) and not is_standing:
            return None
        return (MemoryType.INVARIANT if found["ever"] else MemoryType.ANTIPATTERN) if is_lasting else None
    if found := _AVOID.match(plain):
        if UNNAMED.match(found["object"]) or re.match(rf"\w+ing {POINTER}\b", found["object"]):
            return None
        is_general = firm and not found["stop"] and not re.search(r"\b(?:the|this|that)\b", found["object"])
        return MemoryType.ANTIPATTERN if is_backed() or is_general or found["we"] else None
    if (found := _HARMFUL.match(plain)) and not SUBJECT_UNNAMED.match(plain):
        return MemoryType.ANTIPATTERN if found["named"] or len(found["rest"].split()) >= 3 else None
    return None


def obligation(statement: Statement, firm: bool) -> str | None:
    plain, is_standing = statement.plain, statement.is_standing
    found = _MUST.match(plain)
    if not found or SUBJECT_UNNAMED.match(found["subject"]) or _GUESS.match(found["rest"]):
        return None
    subject, modal = found["subject"], found["modal"]
    if re.search(
        r"[,:;(]|\b(?:i|you|it|they|that|because|so|but|if|when|will|would|only)\b", subject.replace("s that ", " ")
    ):
        return None
    is_universal = _EVERY.match(subject) and len(subject.split()) > 1
    if re.search("never|always|forbidden|prohibited|banned", modal):
        is_rule = True
    elif re.search(r"\b(?:these|those|this|you|me)\b", found["rest"]) and not is_standing:
        is_rule = False
    elif modal.startswith("must") or "not " in modal:
        is_general = is_universal or not _PARTICULAR.match(subject) or re.search(r" (?:all|every) ", found["rest"])
        is_rule = is_standing or (firm and bool(is_general or modal != "must"))
    else:
        is_rule = (is_standing and subject != "we ") or (firm and bool(is_universal))
    return MemoryType.INVARIANT if is_rule else None
