"""The English phrasings of a choice that has been made."""

import re

from kb.learn.extractors.phrasing import COMPARISON, REASON, UNNAMED
from kb.learn.extractors.remarks import Statement
from kb.model.types import MemoryType

TRIGGER = (
    r"\b(?:chosen?|decid|decision|agreed|picked|selected|adopted|opted|settled|ruled out|rejected|stick|switch"
    r"|(?:went|gone|going|go) (?:with|for)|migrated|standardi|us(?:e|ing) |mov(?:ed|ing)|dropp|replaced|ke(?:ep|pt)"
    r"|rationale|reason)"
)

_PURPOSE = re.compile(r"(?:\S+ ){1,6}(?:for|as|to) \w")
_WE = r"(?:we|the team|our team)(?:'ve| have| has| had)?(?: (?:all|just|finally|eventually|already|also|deliberately))?"
_CHOOSE = (
    r"(?:chose|chosen|picked|selected|adopted|opted (?:for|to)|went (?:with|for)|gone with"
    r"|settled on|ruled out|rejected"
    r"|standardi[sz]ed on|decided (?:on|against)|agreed on)"
)
_WE_CHOSE = re.compile(
    rf"\b{_WE} {_CHOOSE} |\bwe(?:'re| are|'ll| will) (?:going with|go with|sticking (?:with|to)|standardi[sz]ing on) "
)
_WE_DECIDED = re.compile(rf"(?:\b{_WE}|^i(?:'ve| have)?|^it was|^) ?(?:decided|agreed) (?:not to|to|that|we) ")
_WORKING_VERB = re.compile(
    r"(?:not )?(?:use|adopt|keep|drop|store|switch|migrate|move|replace|remove|split|support|stick|go with|standardi"
    r"|build|run|host|deploy|implement|pin|require|deprecate|version|cache|ship|write|manage|handle|rename|merge"
    r"|charge|price|make|put|stop|go for|avoid|allow|target|exclude|measure|focus)"
)
_CHOICE = re.compile(
    rf"(?:(?:i(?:'ve| have)? )?{_CHOOSE}|(?:i'm )?going with|sticking with|using"
    r"|let's (?:go with|stick (?:with|to)|use)"
    rf"|(?:{_WE} )?(?:switched|migrated)(?: from| to)?|{_WE} (?:moved (?:from|to|off)|dropped"
    r"|replaced|kept|stopped using)"
    r"|we(?:'re| are|'ll| will)? (?:use|using|keep|keeping|switching|moving|dropping)) "
)
_RATIONALE = re.compile(
    r"(?:the|our) (?:main )?(?:rationale (?:for|behind)|reason (?:why )?we (?!are|were|have|had|can|got|see|get))"
    r".{3,} (?:is|was)\b|(?:the|our) (?:final )?decision (?:is|was) (?:to|that) "
)
_VERDICT = re.compile(r"(?:let's|let us) (?:go|stick) with (?=[^,;—–]{2,40}(?:[,;]| [—–-]) (?:\S+ ){2}\S)")


def decision(statement: Statement, _firm: bool) -> str | None:
    return MemoryType.DECISION if _is_decision(statement) else None


def _is_decision(statement: Statement) -> bool:
    plain = statement.plain
    if found := _WE_CHOSE.search(plain):
        is_named = statement.text[found.end() :][:1].isupper() or plain.startswith("X", found.end())
        is_told = _is_argued(plain) or is_named or _PURPOSE.match(plain, found.end())
        return bool(is_told) and not UNNAMED.match(plain, found.end())
    if found := _WE_DECIDED.search(plain):
        is_team = "we" in found[0] or "team" in found[0]
        is_work = _WORKING_VERB.match(plain, found.end())
        is_wanted = (
            (is_team or _is_argued(plain)) if is_work else is_team and (COMPARISON.search(plain) or "that" in found[0])
        )
        return bool(is_wanted) and _names_object(plain, found.end())
    if (found := _VERDICT.match(plain)) and statement.text[found.end() :][:1].isupper():
        return not UNNAMED.match(plain, found.end())
    if found := _CHOICE.match(plain):
        # "Using the staging URL instead of localhost" only reports, so a bare opening needs both signs.
        compared, reasoned = COMPARISON.search(plain), REASON.search(plain)
        argued = compared or reasoned
        if found[0].startswith(("using", "let's use")):
            argued = compared and (reasoned or _PURPOSE.match(plain, compared.end() + 1))
        return bool(argued) and not UNNAMED.match(plain, found.end())
    return bool(_RATIONALE.match(plain))


def _is_argued(plain: str) -> bool:
    return bool(REASON.search(plain) or COMPARISON.search(plain))


def _names_object(plain: str, verb_start: int) -> bool:
    return not UNNAMED.match(plain[verb_start:].partition(" ")[2])
