"""What the English wording of a rule or a heading says about its kind."""

import re
from functools import lru_cache

from kb.model.status import RETIRED, read_status
from kb.model.types import MemoryType
from kb.text.fences import without_code
from kb.text.sentences import sentences


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_LINES_OF_A_FRAGMENT = 10
_DONT = r"do not|don['’]?t"
_DIRECTIVE = _words(
    rf"always|never|{_DONT}|no|avoid|use|prefer|favou?r|keep|write|run|follow|make|ensure|add|put|include|handle"
    r"|implement|validate|check|document|define|create|remove|apply|be|only|commit|log|store|return|provide"
)
_BINDING = _words(r"never|always|must|mustn['’]t|forbidden|prohibited|mandatory|not allowed|under no circumstances")
_BINDING_OPENING = re.compile(r"(?:^|[.:;!] )\W{0,4}(?:never|always)\b", re.IGNORECASE | re.MULTILINE)
_SHOUTED = re.compile(r"\b(?:NEVER|ALWAYS|MUST|ONLY|FORBIDDEN|CRITICAL|REQUIRED|DO NOT)\b")
_BINDING_HEADING = _words(r"invariants?|non-negotiables?|(?:hard|critical|strict) rules|must|never|always|mandatory")
_DISCOURAGED = re.compile(rf"(?:^|: )\W{{0,4}}(?:avoid|{_DONT}|no|stop|refrain|should not)\b(?!-)", re.IGNORECASE)
_NEGATIVE_HEADING = re.compile(
    rf"\W*(?:(?:you |we )?(?:never|{_DONT}|don['’]?ts|must not|avoid)(?: do| use)?(?: this| these| the following)?"
    r"|(?:\w+ ){0,2}(?:to avoid|not to do|anti-?patterns?|mistakes|pitfalls)(?: to avoid)?"
    r"|(?:forbidden|prohibited|banned|disallowed|bad)(?: \w+)?)\W*",
    re.IGNORECASE,
)
_DECIDED = _words(r"we (?:chose|decided|picked|switched|moved|adopted)|decided to|was chosen|we use [^.]{1,80} because")
_DECISION_HEADING = _words("decisions?")
_ADVICE = _words(r"should|prefer\w*|use|instead|rather than|required?|needs? to")
_DESCRIBING = _words(r"is|are|was|has|have|lives?|runs|uses|contains|holds|provides|reads|supports|https?")
_REFERS_BACK = re.compile(r"(?:This|That|It) (?:is|way|means|keeps|makes|lets|\w+s (?:the|a|an|us|you))\b|Otherwise\b")
_CONVENTION_HEADING = _words(r"rules?|guidelines?|principles?|conventions?|standards?|practices?|style|patterns?|tips")
_FACT_HEADING = _words(r"overview|about|architecture|structure|layout|stack|dependencies|background|director(?:y|ies)")
_STEPS_HEADING = _words(r"steps|checklist|procedure|in (?:this )?order|how to")
_COMMANDS_HEADING = _words(r"commands?|set-?up|install\w*|running|getting started")
_EXAMPLES_HEADING = _words("examples?")
_BAD = r"bad|wrong|incorrect|❌"
_GOOD = r"good|right|correct|better|preferred|instead|✅"
_LABEL = (
    rf"\W{{0,8}}(?:{_BAD}|{_GOOD}|before|after|avoid|{_DONT}|do)(?: (?:this|example|way|usage))?(?: \([^)]{{1,60}}\))?"
)
_EXAMPLE_LABEL = re.compile(rf"{_LABEL}\W{{0,8}}", re.IGNORECASE)
_INLINE_EXAMPLE = re.compile(rf"\W{{0,8}}(?:{_BAD}|{_GOOD})[*_]{{0,2}}:[*_]{{0,2}}\s+`", re.IGNORECASE)
_BAD_OPENING = re.compile(rf"\W{{0,8}}(?:{_BAD})(?: example)?(?::|\W*\n|\W*$)", re.IGNORECASE)
_GOOD_LINE = re.compile(rf"^\W{{0,8}}(?:{_GOOD})", re.IGNORECASE | re.MULTILINE)
_IN_FORCE = r"appl\w+|valid|in (?:force|effect)|followed|enforced|relevant|current|true|required|needed|necessary"
_NOT_TO_FOLLOW = re.compile(
    rf"(?:(?:{_DONT}) (?:follow|apply)|(?:ignore|disregard) this section"
    r"|nicht (?:mehr )?(?:befolgen|beachten)|ne (?:pas|plus) suivre"
    r"|no seguir)(?: (?:these|this|them|section|below|any ?more))*"
    rf"|no longer (?:{_IN_FORCE})|not (?:{_IN_FORCE}) any ?more"
    r"|(?:(?:things|what|practices|habits) )?we(?: have|['’]ve)? (?:stopped (?:doing|following)|no longer (?:do|follow)"
    r"|used to do)|(?:outdated|obsolete|deprecated|old|stale) (?:please )?(?:ignore|disregard)"
    r"|(?:old|former|previous|historical|alte|frühere) (?:rules|conventions|guidelines|instructions|regeln)"
    r"|gilt nicht mehr|nicht mehr gültig"
)
_NAMES_OF_RULES = re.compile(
    r"\b(?:rules?|conventions?|guidelines?|guidance|instructions?|polic(?:y|ies)|notes?|advice|decisions?|ideas?"
    r"|proposals?|sections?|workflows?|process(?:es)?|regeln|richtlinien|règles|reglas|regras|правила"
    r"|th(?:e|at|ese|is)|following|below|are|is|old|legacy|and|or)\b|の?ルール|的?规则|規則"
)
_CLAUSE_BREAK = re.compile(r"[()\[\]（）【】;:：!.|\"=]|\s[-–—]+\s|[–—]")
_RETIRED_PLURAL = re.compile(r"\b(veraltet|überholt|ungültig|archiviert)e\b|\b(obsolète|obsolet[oa]|dépréciée?)s\b")
_TOPICS = re.compile(r"disabled|expired|inactive|revoked|cancell?ed|declined|refused|dropped|resolved|reverted|置")
_WORD = re.compile(r"[\w'’-]+")
_MARKED_AS_OLD = re.compile(r"\W{0,4}(deprecated|obsolete|outdated|veraltet)[*_]{0,2}[:\])]\W{0,4}", re.IGNORECASE)
_OF_THINGS = re.compile(r"(?:\W*+(?:deprecated|obsolete|legacy|veraltet|and|or))++\W*+", re.IGNORECASE)
_WARNS = re.compile(
    rf"\b(?:never|avoid|{_DONT}|must not|no longer|deprecated|removed|(?:replaced|superseded) (?:by|with)|in favou?r of"
    r"|(?:migrate|switch|move|rename)d? to|instead(?! of [^`]))\b|→|->|[;,:—–] ?use\b|(?:^|: )(?:[-*] )?(?:`|no )",
    re.IGNORECASE,
)
_STRUCK_OUT = re.compile(r"(?:^|: )(?:\[[ xX]\] )?[*_]*+(?:~~[^~]++~~|<(s|del)>[^<]++</\1>)\W*?(?:\([^()]*+\))?\W*+\Z")
_FORM_HEADING = _words(r"format|structure|layout|syntax|commands?|naming|messages?")
_RECOMMENDS = re.compile(rf"\W{{0,8}}(?:{_GOOD}|always|do)(?: this| instead)?[*_]{{0,2}}:|\W{{0,3}}✅", re.IGNORECASE)
_SHELL_FENCE = re.compile(r"```(?:ba|z)?sh|```(?:shell|console)")


def is_directive(text: str) -> bool:
    return bool(_DIRECTIVE.match(text.lstrip("*_ ")))


def is_whole_directive(line: str) -> bool:
    return is_directive(line) and line.lstrip("*_ ")[0].isupper() and line.rstrip().endswith((".", "!"))


def is_negative(text: str) -> bool:
    return bool(re.match(rf"\W*(?:never|avoid|no|{_DONT})\b", text, re.IGNORECASE))


def binds(text: str) -> bool:
    return bool(_BINDING.search(text))


def recommends(text: str) -> bool:
    """Whether it is labelled as the thing to do, whatever its heading forbids."""
    return bool(_RECOMMENDS.match(text))


def holds_orders(code: str) -> bool:
    """Some rule files set their rules out as a program's list of strings, or as JSON."""
    if code.startswith("{\n") and code.count("\n") > _LINES_OF_A_FRAGMENT:
        return True
    return sum(is_directive(line.lstrip(" \t\"'-")) and len(line.split()) > 3 for line in code.split("\n")) > 1


def refers_back(paragraph: str) -> bool:
    return bool(_REFERS_BACK.match(paragraph))


def forbids_what_follows(heading: str) -> bool:
    return bool(_NEGATIVE_HEADING.fullmatch(heading))


@lru_cache(256)
def is_retired(title: str) -> bool:
    """Whether a heading withdraws the rules under it. "Deprecated APIs" does not: its items are warnings in force."""
    if title.startswith("~~") and title.endswith("~~"):
        return True
    for clause in _CLAUSE_BREAK.split(title.lower().replace("_", " ")):
        parts = [" ".join(_WORD.findall(part)) for part in clause.split(",")]
        clause = " ".join(_WORD.findall(_RETIRED_PLURAL.sub(r"\1\2", clause)))
        rest = " ".join(_NAMES_OF_RULES.sub(" ", clause).split())
        if any(map(_NOT_TO_FOLLOW.fullmatch, (*parts, rest))):
            return True
        if re.fullmatch(r"\S+(?: (?:since|as of|by|seit|in \d+)\b.*)?", rest) and _is_withdrawn(rest):
            return True
    return False


def withdraws(title: str, rule: str) -> bool:
    """Under a bare "Deprecated", a rule that forbids a thing or names its successor is a warning in force."""
    return is_retired(title) and not (("`" in title or _OF_THINGS.fullmatch(title)) and _WARNS.search(rule))


def withdrawal_in(rule: str) -> list[str]:
    """The mark of "Deprecated: always squash". "Deprecated: `getSession()`" is a warning, and has none."""
    if _STRUCK_OUT.search(rule):
        return ["struck through"]
    mark = _MARKED_AS_OLD.match(rule)
    return [mark[1]] if mark and is_directive(rule[mark.end() :]) and "instead" not in rule else []


def _is_withdrawn(words: str) -> bool:
    """Words such as "disabled" and "expired" are more often a topic."""
    return read_status(words) in RETIRED and not _TOPICS.match(words)


def names_rules(topic: str) -> bool:
    named = _CONVENTION_HEADING.search(topic) or _BINDING_HEADING.search(topic) or forbids_what_follows(topic[:200])
    return bool(named) and not names_steps(topic)


def names_form(topic: str, sample: str) -> bool:
    """Whether the sample shows a shape to keep to, by its heading or by a tag such as `<commit_template>`."""
    return bool(_FORM_HEADING.search(topic) or re.match(r"\s*<\w+[_-]template", sample))


def names_steps(topic: str) -> bool:
    return bool(_STEPS_HEADING.search(topic))


def names_examples(topic: str) -> bool:
    return bool(_EXAMPLES_HEADING.search(topic))


def is_example_label(text: str) -> bool:
    return bool(_EXAMPLE_LABEL.fullmatch(text))


def is_inline_example(text: str) -> bool:
    return bool(_INLINE_EXAMPLE.match(text))


def type_of(text: str, heading: str = "", *, steps: bool = False) -> MemoryType:
    """The opening sentence decides, because a "never" deep in an explanation does not make it a rule."""
    prose = without_code(text[:4000]).replace("*", "").strip()
    opening = sentences(prose[:300], at_every_stop=True)[0]
    if steps:
        return MemoryType.PROCEDURAL
    if _BINDING.search(opening) or _SHOUTED.search(prose) or _BINDING_OPENING.search(prose):
        return MemoryType.INVARIANT
    is_bad_example = _BAD_OPENING.match(prose) and not _GOOD_LINE.search(prose)
    if is_bad_example or _DISCOURAGED.search(opening) or forbids_what_follows(heading):
        return MemoryType.ANTIPATTERN
    if _BINDING_HEADING.search(heading):
        return MemoryType.INVARIANT
    if _DECIDED.search(prose) or _DECISION_HEADING.search(heading):
        return MemoryType.DECISION
    if _SHELL_FENCE.search(text) or _COMMANDS_HEADING.search(heading):
        return MemoryType.PROCEDURAL
    if not prose:
        return MemoryType.FACT if _FACT_HEADING.search(heading) else MemoryType.CODE
    if is_directive(opening) or _CONVENTION_HEADING.search(heading):
        return MemoryType.PATTERN
    is_label = _FACT_HEADING.search(heading) and not opening.endswith(".")
    describes = is_label or (_DESCRIBING.search(opening) and not _ADVICE.search(opening))
    return MemoryType.FACT if describes else MemoryType.PATTERN
