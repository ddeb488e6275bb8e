"""The English phrasings with which authors state facts about a story.

Authors talk about a story in the present tense and mostly draft it in the past, which keeps pasted prose out.
"""

import re

from kb.learn.extractors.remarks import Statement
from kb.model.types import MemoryType

_NAME = r"(?:(?:Dr|Mr|Mrs|Ms|St|Prof)\. )?[A-ZÀ-Þ][\w'’-]+(?: (?:(?:de|van|von|al|of) )?[A-ZÀ-Þ][\w'’-]+){0,2}"
_NO_NAME = re.compile(
    r"(?:This|That|It|There|Here|He|She|They|We|You|I|The|An?|My|Our|Your|His|Her|Their|What|Who|Which|These|Those"
    r"|Chapter|Scene|Act|Part|Book|Page|Today|Tomorrow|\w+day|Every\w*|No\w*(?:one|body|thing)|Some\w*|Each|One)\b"
)
_ROLE = r"(?:protagonist|antagonist|villain|hero|heroine|narrator|main character|love interest|sidekick|mentor|lead)"
_KIN = (
    r"(?:(?:ex-|step|half-|grand)?(?:brother|sister|mother|father|son|daughter|wife|husband)|twin|cousin|aunt|uncle"
    r"|niece|nephew|friend|partner|rival|lover|boss|apprentice|fianc[ée]e?|neighbou?r|enemy)"
)
_PERSON = re.compile(
    rf"\b(?:{_ROLE}|{_KIN}|who|whose|years?[ -]old|his|her|girl|boy|child|orphan|widow|king|queen|prince|princess"
    r"|captain|detective|thief|witch|wizard|mage|knight|priest|nurse|spy|chef|pilot|student|retired"
    r"|\w{3,}(?:ist|ian|man|smith)|(?!chapter|character|better|other|matter|filler|spoiler"
    r"|longer|shorter)\w{3,}[eo]r)\b"
)
_PLACE = re.compile(
    r"(?:an?|the) (?:[\w,'-]+ ){0,3}(?:city|town|village|island|kingdom|empire|planet|station|ship|port|forest|valley"
    r"|castle|capital|district|colony|desert|manor|house|school|academy|inn|tavern|realm|country|moon|fortress|hotel)\b"
)
_IS = re.compile(
    rf"(?P<the>The )?(?P<name>{_NAME})(?:(?:, [^,]{{1,40}},)? is|['’]s(?= (?:an?|the|his|her|their|my|our) ))"
    r" (?P<rest>.+)"
)
_INTRODUCED = re.compile(
    rf"(?i:(?:the|my|our) (?:\w+ )?{_ROLE}(?: is(?: named| called)?|,|'s name is)?|(?:his|her"
    rf"|their) (?:\w+ )?{_KIN}(?: is|,)?)"
    rf" (?P<name>{_NAME})(?:,| \w|\.)"
)
_TRAIT = re.compile(rf"(?P<name>{_NAME}) (?:never|always|secretly|hates|fears|loves|believes|has an?|can't|cannot)\b")
_CRITIQUE = re.compile(
    r"\b(?:too|(?:this|that) (?:scene|chapter|paragraph|line|draft|version|passage|page)|here|for now|a mess|boring"
    r"|(?:good|great|better|bad) (?:name|title|idea|line|start)|my (?:editor|agent|deadline)"
    r"|rewrite|you (?:wrote|made))\b"
)
_WORK = r"(?:story|novel|book|series|film|play|screenplay|novella|whole thing)"
_SETTING = re.compile(
    rf"\b(?:(?:{_WORK}|it|everything|action|(?:chapter|part|act|book) \w+)(?: is|'s) set (?:in"
    r"|on|aboard|during|at|over)"
    r"|takes? place (?:in|on|aboard|during|at|over|across)|^(?:the|our) setting is (?:an?|the|\d)|^set in"
    r"|^(?:chapter|part|act) \w+ (?:shifts|moves) to)\b"
)
_VOICE = re.compile(
    r"\b(?:(?:first|second|third)[- ]person|(?:past|present)[- ]tense|omniscient|stream of consciousness"
    r"|(?:told|narrated|written) (?:from|by|in|as|through)|(?:pov|point of view) (?:alternates|stays|switches|is))\b"
)
_CRAFT = re.compile(
    r"\b(?:prose|tone|voice|narration|narrator|dialogue|monologue|sentences|adverbs|semicolons|em[- ]dashes|metaphors"
    r"|contractions|(?:speech|attribution) tags|quotation marks|profanity)\b"
)
_HABIT = re.compile(
    r"\b(?:never|always|throughout|whole|uses|has no|avoids|stays?|should (?:be|feel|sound)|^no"
    r"|^keep the (?:tone|voice))\b"
)
_THREAD = re.compile(
    r"\b(?:(?:hasn't|has not|haven't|have not) (?:yet )?been (?!edited|drafted|revised)(?:\w+ed|found|told|shown)"
    r"|(?:doesn't|don't|does not) (?:yet )?know .*\byet|(?:still|yet) (?:doesn't|don't|does not) know|know yet"
    r"|un(?:resolved|explained|answered|solved)|foreshadow\w*|pays? off|payoff|needs? (?:a )?resolution|red herring"
    r"|chekhov|(?:gets?|is|be) revealed|(?:a )?set-?up for|(?:loose|open|plot) (?:end|thread)|planted)\b"
)
_WORLD = re.compile(
    r"\b(?:in (?:this|my|our|their) (?:world|universe|setting)|(?:the )?(?:rule|law)s? of (?:magic"
    r"|this world|the world))\b"
)
_LAW = re.compile(
    r"\b(?:(?<=\w )can(?: only| never|not|'t)|only \w+(?: \w+)? can|(?:no one|nobody)(?: \w+){0,3} can"
    r"|only works?|is impossible"
    r"|(?:doesn't|don't|does not) exist|can (?:sense|see|hear|speak|talk)|(?:is|are) forbidden|must (?:always|never))\b"
)
_MARVEL = re.compile(
    r"\b(?:magic|spells?|curses?|ghosts|vampires|dragons|demons|spirits|the dead|portals?|teleportation|time travel"
    r"|time (?=moves|runs|flows|passes))"
)
_LAW_VERB = re.compile(
    r"\b(?:costs?|requires?|blocks?|drains?|works?|needs?|kills?|fails?|moves|runs|flows|passes|always|never)\b"
)
_ORDER = re.compile(
    r"(?:don't|make|write|give|add|cut|try|change|let's|fix|show|tell|help|put|use|switch|describe|read)\b"
)
_NARRATED = re.compile(r", (?:s?he|they|\w+) (?:thought|said|whispered|murmured|muttered|asked|replied)\b")
_MOMENT = re.compile(r"\b(?:today|tonight|tomorrow|yesterday|right now|this (?:morning|afternoon|evening))\b")
_STYLE_ORDER = re.compile(r"(?:never|always|don't|avoid)\b")
_AUTHOR = re.compile(r"\b(?:i|i'm|you|we|my|me|readers?|chapters?|scenes?)\b")


def is_style_order(statement: Statement) -> bool:
    """Whether a rule in the general phrasing tells how to write the book, rather than what a character has to do."""
    plain = statement.plain
    return bool(_STYLE_ORDER.match(plain)) and not (_CRITIQUE.search(plain) or _NARRATED.search(plain))


class StoryRules:
    """Remembers the names that one conversation introduces, so that later statements about them are recognised."""

    def __init__(self) -> None:
        self._names: set[str] = set()

    def type_of(self, statement: Statement) -> str | None:
        plain = statement.plain
        if plain.startswith("X") or _CRITIQUE.search(plain) or _NARRATED.search(plain):
            return None
        if _VOICE.search(plain) and (statement.is_standing or not re.match(r"you|try|switch|make|change|give", plain)):
            return MemoryType.VOICE
        if _ORDER.match(plain):
            return None
        if _THREAD.search(plain) and not re.match(r"i (?!planted|set|hid|foreshadow)|it\b|that\b|.*\byour?\b", plain):
            return MemoryType.PLOT_THREAD
        if _SETTING.search(plain):
            return MemoryType.SETTING
        if _WORLD.search(plain):
            return MemoryType.WORLD_RULE
        if named := self._named_type(statement.text):
            return named
        if _CRAFT.search(plain) and _HABIT.search(plain) and not re.search(r"\b(?:was|were|had)\b", plain):
            return MemoryType.VOICE
        is_law = _LAW.search(plain) or (_MARVEL.search(plain) and _LAW_VERB.search(plain))
        is_personal = _AUTHOR.search(plain) or re.match(r"(?:he|she|it|they|that|this|can't|cannot)\b", plain)
        return MemoryType.WORLD_RULE if is_law and not is_personal and not _MOMENT.search(plain) else None

    def _named_type(self, text: str) -> str | None:
        found = _IS.match(text)
        if found and not _NO_NAME.match(found["name"]):
            rest = found["rest"]
            if _PLACE.match(rest) and not re.search(r"\bwho\b", rest):
                return MemoryType.SETTING
            if re.match(rf"(?:an?|the|his|her|their|my|our|\d+|{_NAME})\b", rest) and _PERSON.search(rest.lower()):
                return self._character(found["name"])
        if (found := _INTRODUCED.match(text)) and not _NO_NAME.match(found["name"]):
            return self._character(found["name"])
        if (found := _TRAIT.match(text)) and not self._names.isdisjoint(found["name"].split()):
            return MemoryType.CHARACTER
        owner = re.match(rf"{_NAME}['’]s (?:apartment|flat|house|home|office|room|shop|cabin|ship)(?::| is )", text)
        return MemoryType.SETTING if owner else None

    def _character(self, name: str) -> str:
        self._names.update(name.split())
        return MemoryType.CHARACTER
