"""The English phrasings of decisions, invariants, antipatterns and patterns.

Each pattern is matched against `Statement.plain`. "Never do X" means what it says wherever it stands. "Don't do X" and
"X must do Y" are more often part of the task at hand, so they also need a general subject, a reason or a scope.
"""

import re
import string
from collections.abc import Container

from kb.curate.extraction.statement import LASTING, PASSING, Statement
from kb.model.types import MemoryType

REASON = re.compile(
    r"\b(?:because|since|so that|so (?:we|it|they)|due to|otherwise|to (?:avoid|keep|reduce|prevent))\b"
)
_COMPARISON = re.compile(r"\b(?:over|instead of|rather than|in favou?r of)\b|, not\b")
_EXPLAINED = re.compile(
    r"(?:[,;:]| ?[—–]| -) ?(?:it|they|that|use|prefer|always|we|return|\w+ \w+ instead)\b|\binstead\b"
)
_PURPOSE = re.compile(r"(?:\S+ ){1,6}(?:for|as|to) \w")
_WIDE_SCOPE = re.compile(
    r"\b(?:in|for|from|inside|on|to|with) (?!th(?:is|at|ese|ose)\b|the\b|my\b|your\b|its\b|us\b)"
    r"(?:[\w-]+ ){0,2}(?:[\w-]+[^s\W]s|code|production|prod|main|master|X)\b"
)
_SCOPE = r"(?:(?:in|for|on|when|whenever|before|after|as a|by|around|across) [^,]{2,60}, |here, )?"
_WE = r"(?:we|the team|our team)(?:'ve| have| has| had)?(?: (?:all|just|finally|eventually|already|also|deliberately))?"
_POINTER = r"(?:it|that|this|these|those|them|they|me|my|him|her|so|there|anything|yours?|mine|one of|both|up(?=\W*$))"
_ORDINAL = r"(?:the )?(?:first|second|third|last|other|former|latter|option|plan|approach)\b"
_UNNAMED = re.compile(rf"(?:{_POINTER}\b|{_ORDINAL}(?: one| option| approach| \w\b|\W*$))")
_SUBJECT_UNNAMED = re.compile(rf"(?:{_POINTER}|i|you|he|she|someone|something|which|what|if|but)\b")

_LABEL = re.compile(r"(?:\w+ )?(decision|invariant|convention|anti-?pattern|pattern)(?: \w+)?: (?=\S+ \S)")
_NAME_STARTS = tuple(string.ascii_uppercase)
_LABELLED = {"decision": MemoryType.DECISION, "invariant": MemoryType.INVARIANT, "convention": MemoryType.PATTERN}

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

_NEVER = re.compile(
    rf"{_SCOPE}(?:.{{5,120}}, so |.{{0,40}}(?:make sure|ensure|important|essential|critical)(?: that| to)? (?:you )?)?"
    r"(?:(?:you|we) (?:should|must) |(?P<we>we) )?(?:(?P<always>always)|never|(?<=must )not),?(?: ever,?)? "
    r"(?P<verb>[a-z-]+) (?P<object>.+)"
)
_NO_ORDER = re.compile(
    r"(?!embed|shred)\w{2,}[^e]ed|\w{3,}ing|\w+[^s]s|mind|again|before|seen|saw|heard|thought|knew|know"
    r"|been|had|was|were|got|gotten"
    r"|did|done|made|found|felt|gonna|would|could|the|an?|in|on|at|so|too|really|even|quite|good|nice|happy|fun|glad"
    r"|great|here|there|something|forget|remember|seem|end|wanted|love|like|enjoy|hope|feel|understood|ran|wrote"
    r"|met|went|took|came|said|told|built|sent|kept|used|is|it|i|you|we|that|this|easy|be|get|have|look|talk|agree"
    r"|up|for|with|when|as|by|from|to|if|need|want|are|should|can|cannot|will|must"
)
# After "we", these tell what keeps happening to the team, not what it has resolved to do.
_BEFALLS = re.compile(
    r"(?:receive|hit|see|reach|lose|notice|hear|find|miss|struggle|encounter|experience|suffer|crash|hang|manage to"
    r"|run (?:into|out)|wind up|time out|fail to|make it)\b"
)
_MUST = re.compile(
    rf"{_SCOPE}(?P<subject>(?:\S+ ){{1,9}}?)(?P<modal>(?:must|should|shall|ha(?:s|ve) to|needs? to) (?:never|always)"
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
    rf"{_SCOPE}(?P<we>we )?(?:don't(?P<ever> ever)?|(?:should not|shouldn't)) (?P<verb>[a-z-]+) (?P<object>.+)"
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
    rf"{_SCOPE}(?:(?P<we>we )(?:try to |generally |usually |should |always )?|try to |you should )?"
    r"(?:avoid|stay away from|steer clear of|(?P<stop>stop)(?= \w+ing )) (?P<object>.+)"
)
_HARMFUL = re.compile(
    r"(?P<subject>.{3,}?) (?:(?:is|are) (?:considered |really |just |an? )*(?P<named>anti-?pattern|bad practice|footgun"
    r"|code smell|discouraged)|(?:is|are) (?:really |an? )*(?:problematic|bad idea|harmful|error-prone|trap)"
    r"|(?:always |often )?(?:causes?|leads? to) (?:\w+ )?(?:problems|trouble|bugs|leaks|deadlocks))\b(?P<rest>.*)"
)

_CONVENTION = re.compile(
    rf"{_SCOPE}(?:the|our) (?:\w+ )?(?:convention|house style|code style|standard practice|rule of thumb|policy|rule)"
    r"(?: (?:here|(?:in|for|on) (?:\S+ ){0,3}\S+))?(?: is|:) (?!wrong|broken|fine|not\b|too|a\b|bad"
    r"|good|failing|\w+ed\b)\S+ "
    r"|(?:by convention|as a (?:general )?rule),? "
)
_WE_HABIT = re.compile(
    rf"{_SCOPE}(?:in (?:this|our) \w+ )?we (?P<adverb>(?:usually|generally|typically|normally|only|tend to) )?"
    r"(?P<verb>[a-z]+) (?P<object>.+)"
)
_CONVENTION_VERB = re.compile(r"use|keep|put|name|store|write|follow|wrap|prefix|format|pin|squash|group|indent")
_PREFER = re.compile(rf"{_SCOPE}(?:prefer|favou?r) (?P<object>.+)")
_USE = re.compile(rf"use (?!{_POINTER}\b|the |an? )")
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
_VERDICT = re.compile(r"(?:let's|let us) (?:go|stick) with (?=[^,;—–]{2,40}(?:[,;]| [—–-]) (?:\S+ ){2}\S)")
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


def _decision(statement: Statement, _firm: bool) -> str | None:
    return MemoryType.DECISION if _is_decision(statement) else None


def _is_decision(statement: Statement) -> bool:
    plain = statement.plain
    if found := _WE_CHOSE.search(plain):
        is_named = statement.text[found.end() :][:1].isupper() or plain.startswith("X", found.end())
        is_told = _is_argued(plain) or is_named or _PURPOSE.match(plain, found.end())
        return bool(is_told) and not _UNNAMED.match(plain, found.end())
    if found := _WE_DECIDED.search(plain):
        is_team = "we" in found[0] or "team" in found[0]
        is_work = _WORKING_VERB.match(plain, found.end())
        is_wanted = (
            (is_team or _is_argued(plain)) if is_work else is_team and (_COMPARISON.search(plain) or "that" in found[0])
        )
        return bool(is_wanted) and _names_object(plain, found.end())
    if (found := _VERDICT.match(plain)) and statement.text[found.end() :].startswith(_NAME_STARTS):
        return not _UNNAMED.match(plain, found.end())
    if found := _CHOICE.match(plain):
        # "Using the staging URL instead of localhost" only reports, so a bare opening needs both signs.
        compared, reasoned = _COMPARISON.search(plain), REASON.search(plain)
        argued = compared or reasoned
        if found[0].startswith(("using", "let's use")):
            argued = compared and (reasoned or _PURPOSE.match(plain, compared.end() + 1))
        return bool(argued) and not _UNNAMED.match(plain, found.end())
    return bool(_RATIONALE.match(plain))


def _is_argued(plain: str) -> bool:
    return bool(REASON.search(plain) or _COMPARISON.search(plain))


def _names_object(plain: str, verb_start: int) -> bool:
    return not _UNNAMED.match(plain[verb_start:].partition(" ")[2])


def _absolute_rule(statement: Statement, _firm: bool) -> str | None:
    found = _NEVER.match(statement.plain)
    if not found or _NO_ORDER.fullmatch(found["verb"]) or _UNNAMED.match(found["object"]):
        return None
    if found["we"] and not statement.is_standing and _BEFALLS.match(statement.plain, found.start("verb")):
        return None
    is_habit = found["always"] and (found["we"] or found["verb"] in ("use", "prefer"))
    return MemoryType.PATTERN if is_habit else MemoryType.INVARIANT


def _warning(statement: Statement, firm: bool) -> str | None:
    plain, is_standing = statement.plain, statement.is_standing

    def is_backed() -> bool:
        return is_standing or bool(REASON.search(plain) or _EXPLAINED.search(plain))

    if found := _DONT.match(plain):
        if (_TALK_VERB.fullmatch(found["verb"]) and not found["ever"]) or _UNNAMED.match(found["object"]):
            return None
        is_general = not _THE_ONE_AT_HAND.match(found["object"])
        is_habit = _HABIT_VERB.fullmatch(found["verb"])
        signs = sum(map(bool, (is_general, is_habit, is_backed(), _WIDE_SCOPE.search(plain), found["we"])))
        signs += bool(re.search(r" (?:in|from|inside) an? \w|directly", plain))
        is_lasting = is_standing or signs >= (2 if firm and (is_general or is_habit) else 3)
        if re.search(r"\b(?:until|i|me|my)\b", plain) and not is_standing:
            return None
        return (MemoryType.INVARIANT if found["ever"] else MemoryType.ANTIPATTERN) if is_lasting else None
    if found := _AVOID.match(plain):
        if _UNNAMED.match(found["object"]) or re.match(rf"\w+ing {_POINTER}\b", found["object"]):
            return None
        is_general = firm and not found["stop"] and not re.search(r"\b(?:the|this|that)\b", found["object"])
        return MemoryType.ANTIPATTERN if is_backed() or is_general or found["we"] else None
    if (found := _HARMFUL.match(plain)) and not _SUBJECT_UNNAMED.match(plain):
        return MemoryType.ANTIPATTERN if found["named"] or len(found["rest"].split()) >= 3 else None
    return None


def _obligation(statement: Statement, firm: bool) -> str | None:
    plain, is_standing = statement.plain, statement.is_standing
    found = _MUST.match(plain)
    if not found or _SUBJECT_UNNAMED.match(found["subject"]) or _GUESS.match(found["rest"]):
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


def _habit(statement: Statement, firm: bool) -> str | None:
    plain, is_standing = statement.plain, statement.is_standing
    if _CONVENTION.match(plain) or _LAYOUT.match(plain) or (_FORM.match(plain) and not _SUBJECT_UNNAMED.match(plain)):
        return MemoryType.PATTERN
    if found := _PREFER.match(plain):
        return None if _UNNAMED.match(found["object"]) else MemoryType.PATTERN
    if found := _WE_HABIT.match(plain):
        verb, rest = found["verb"], found["object"]
        if _UNNAMED.match(rest) or _NO_ORDER.fullmatch(verb) or _BEFALLS.match(plain, found.start("verb")):
            return None
        is_placed = re.search(r" (?:for|in|to|as|with|under|by) \w|, not ", rest) and not re.match(r"\w+ing ", rest)
        is_habit = (
            is_standing or verb == "prefer" or (_CONVENTION_VERB.fullmatch(verb) and (found["adverb"] or is_placed))
        )
        return MemoryType.PATTERN if is_habit or (found["adverb"] and _WIDE_SCOPE.search(rest)) else None
    if firm and _USE.match(plain) and (_WIDE_USE.search(plain) or _is_argued_habit(plain)):
        return MemoryType.PATTERN
    is_order = re.match(
        rf"{_SCOPE}(?:use|write|put|name|keep|run|add|prefix|wrap|format|make sure|call) (?!{_POINTER}\b)", plain
    )
    return MemoryType.PATTERN if is_standing and is_order else None


def _is_argued_habit(plain: str) -> bool:
    """A number marks the setting of the day: "use port 3001 instead of 3000, because it is taken"."""
    return bool(_COMPARISON.search(plain) and REASON.search(plain)) and not re.search(r"\b\d", plain)


def _requested_fact(statement: Statement, _firm: bool) -> str | None:
    plain = statement.plain
    is_fact = statement.is_requested and not (_SUBJECT_UNNAMED.match(plain) or _REMINISCENCE.match(plain))
    return MemoryType.FACT if is_fact and len(plain.split()) > 3 else None


# Each rule, with a trigger that every sentence it accepts must match. One quick scan tries all the triggers.
RULES = (
    (
        _decision,
        r"\b(?:chosen?|decid|decision|agreed|picked|selected|adopted|opted|settled|ruled out|rejected|stick|switch"
        r"|(?:went|gone|going|go) (?:with|for)|migrated|standardi|us(?:e|ing) |mov(?:ed|ing)|dropp|replaced|ke(?:ep|pt)"
        r"|rationale|reason)",
    ),
    (_absolute_rule, r"\b(?:never|always|must not|invariant)\b"),
    (
        _warning,
        r"\b(?:don['’]?t|do not|should(?:n| not)|avoid|stop \w+ing|stay away|steer clear|anti-?pattern|problematic|bad"
        r"|discouraged|trap|footgun|smell|harmful|error-prone|causes?|leads? to)",
    ),
    (
        _obligation,
        r"\b(?:must|never|always|may (?:not|only)|forbidden|banned|prohibited|allowed|permitted"
        rf"|(?:all|every|each|any|no|{LASTING})\b.*\b(?:need|require|ha(?:s|ve) to))",
    ),
    (
        _habit,
        r"\b(?:we |prefer|favou?r|use |convention|style|practice|rule|policy|pattern|named|prefixed|suffixed|always"
        rf"|live |belong |go (?:in|under|next|beside|along)|{LASTING})",
    ),
    (_requested_fact, r"remember|future reference"),
)
