"""The ways in which a name is given a value: in configuration, in code, in a sentence or in a table."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto

from kb.text.secrets.names import REACH, Name
from kb.text.secrets.values import VALUE, value_of


class Setting(IntEnum):
    """How surely the place holds the value itself, and not a remark about it."""

    NEARBY = auto()
    SENTENCE = auto()
    LABEL = auto()
    LITERAL = auto()


Candidate = tuple[Setting, re.Match[str]]

_CLOSING = r"""\\?["'`*_\]]{0,3}"""
_FENCE = r"(?:```\w*\s+)?"
_ASSIGNMENT = (
    rf"{_CLOSING}(?:: ?(?:str|string|String))?(?P<operator>[ \t]{{0,40}}+(?:=>|:=|\?=|=(?!=)|[:：＝])(?:\*\*(?= ))?"
    rf"[ \t]{{0,40}}+)(?P<below>(?:[|>][+-]?)?\s{{0,4}}\n\s{{0,40}}+{_FENCE})?"
    rf"""(?:[bu](?=["'])|(?<=\s)- |\[(?=["']|[^\s\]]*\d))?{VALUE}"""
)
_ELEMENT = rf"""(?:["']?>\s{{0,40}}+(?:<!\[CDATA\[)?|</key>\s{{0,40}}<string>){VALUE}>?\s*</"""
_ELEMENT_OPENING = r"""<(?:(?!string|label|data)\w+ (?:key|name)=["']|key>)?[\w:.-]*$"""
_VALUE_ATTRIBUTE = rf"""["']?,?\s{{1,40}}+["']?value["']? ?[=:] ?{VALUE}"""
_NEXT_ARGUMENT = rf"""(?:["'] ?(?:, ?|\) ?(?:\|\||\?\?|or) )|\()(?=["']){VALUE}"""
_SETTER = r"""(?i)(?:set|with|\.)\w*$|(?:define|env|get|set|put|add|property|header|variable|fetch)\w*\(["'][\w.-]*$"""
_FLAG = r"(?:^| )--?[\w-]*$|(?:ENV|setx?|machine \S+ login \S+) \w*$"
_MENTIONED_FLAG = r"(?i)\b(?:the|a|use|pass|with|or|and) --?[\w-]*$|-no-$|ask-[\w-]*$"
_ENGLISH = r"(?i)pass(?!wort|ord).*|pwd?|psk|secret|token|.*key|pin.*|.* code|seed|credential|auth|sig|session"
_FILLER = r"(?:(?![.!?;] )[^\n|。，]){0,70}?"
# A noun that follows makes the name another thing's, as in "password manager" and "密码长度".
_ENGLISH_FILLER = (
    r"(?:(?: (?:for|on|of|to|in|at|from|that|which|we|I|you|has|was|will|got|is|should|must|de|del|della|di|per|für)\b"
    rf"| ?[(,]|['’]s ){_FILLER})??"
)
_OTHER_FILLER = rf"(?![^\s:：]{{0,4}}[码碼号度名]){_FILLER}"
_COPULA = (
    r"(?: (?:is|are|was|be|to|remains|reads|ist|lautet|auf|est|es|è|é|är|er|on|jest|je|adalah|là|это|[-–—])[ :]"
    r"|['’]s | ?(?:[:：=→]|->|=>)|是|为|為|は|[는은])(?:\*\*(?= ))?[ :：]{0,4}"
    r"(?:(?:now|still|just|currently|always|simply|set to|jetzt|ahora|maintenant):? )?"
    rf"(?:(?<=:)\s{{1,40}}+{_FENCE})?"
)
_CHANGE = r"(?i)\b(?:(?:re)?set|chang|updat|rotat|default)"
_JAPANESE_PLACE_OR_MEANS = r" ?(?:に|で(?!す)|を|から)"
_ROW = re.compile(r"[^\n]{1,2000}\n?")


def candidates(name: Name) -> Iterator[Candidate]:
    """Each value that the name may be given, with how it is given."""
    if assignment := re.match(_ASSIGNMENT, name.after):
        if setting := _setting(name, assignment):
            yield setting, assignment
    else:
        yield from _in_markup_or_call(name)
        yield from _as_next_word(name)
        yield from _in_sentence(name)


def column(name: Name) -> tuple[str, int] | None:
    """The separator and the number of the column that the name heads, if it heads one."""
    if len(name.before) == REACH:
        return None
    if re.match(r"(?: \([^)\n]*\))?[*`]* *(?:\|[^\n]*)?\r?\n[ |:]*-[ :-]*\|", name.after):
        return "|", name.before.count("|")
    line = name.before + name.noun + name.after.partition("\n")[0]
    heading = re.fullmatch(r"\w[\w ]*([,;\t])[\w ,;\t]*\r?", line)
    return (heading[1], name.before.count(heading[1])) if heading and f"{heading[1]} " not in line else None


def cells(text: str, heading_start: int, separator: str, number: int) -> Iterator[tuple[int, re.Match[str] | None]]:
    """Each row's position and single value in a column, for as long as the rows have as many cells as the heading."""
    heading = row = _ROW.match(text, heading_start)
    while heading and row and (row := _ROW.match(text, row.end())):
        if not number <= row[0].count(separator) == heading[0].count(separator):
            return
        yield row.start(), re.fullmatch(rf"{VALUE}\**", row[0].split(separator)[number].strip())


def _setting(name: Name, assignment: re.Match[str]) -> Setting | None:
    operator, quote, bare = assignment["operator"], assignment["quote"], assignment["bare"]
    if assignment["below"] and not re.match(r"[ \t]*(?:\r?\n|$)", name.after[assignment.end() :]):
        return None
    if quote:
        # In `"Password: " + name` the quotation mark closes a prompt.
        closes_prompt = ":" in operator and name.before.count(quote) % 2 and assignment.start("operator") == 0
        if closes_prompt or assignment["quoted"][0] in " ),;":
            return None
        return Setting.LABEL if quote == "`" else Setting.LITERAL
    if bare.endswith((",", ")")) or re.search(r"\b(?:self|this|const|let|var)\b[ .]\w*$", name.before):
        return Setting.SENTENCE if ":" in operator else Setting.NEARBY
    return Setting.LITERAL if operator == "=" and not assignment["below"] else Setting.LABEL


def _in_markup_or_call(name: Name) -> Iterator[Candidate]:
    if (element := re.match(_ELEMENT, name.after)) and re.search(_ELEMENT_OPENING, name.before):
        yield Setting.LITERAL, element
    if attribute := re.match(_VALUE_ATTRIBUTE, name.after):
        yield Setting.LITERAL if attribute["quote"] else Setting.LABEL, attribute
    if (argument := re.match(_NEXT_ARGUMENT, name.after)) and re.search(_SETTER, name.before):
        yield Setting.LITERAL if name.noun.isupper() else Setting.SENTENCE, argument
    if cell := re.match(rf"(?m)[*`]* *\| *{VALUE}\** *(?:\||$)(?![^\n]*\n[ |:]*---)", name.after):
        yield Setting.SENTENCE, cell
    if name.before.startswith("#") and (section := re.match(rf"(?m)\s+{_FENCE}{VALUE} *$", name.after)):
        yield Setting.NEARBY, section


def _as_next_word(name: Name) -> Iterator[Candidate]:
    touching = "(?!)" if name.noun.isascii() else "(?=[A-Za-z0-9])"
    if not (word := re.match(rf"(?:\*\*)?(?:[ \t]+|{touching}){VALUE}", name.after)):
        return
    is_flag = re.search(_FLAG, name.before) and not re.search(_MENTIONED_FLAG, name.before)
    ends_argument = len(value_of(word)) >= 6 and re.match(r" *(?:$|[\n`\\-])", name.after[word.end() :])
    is_directive = re.fullmatch(r"\s*\w+", name.before) or (name.noun.isupper() and word["quote"] == "'")
    if (is_flag and ends_argument) or (is_directive and word["quote"]):
        yield Setting.LITERAL, word
    elif not name.is_vague or re.search(r"(?i)user|login|--$|^\s*$", name.before):
        yield Setting.NEARBY, word


def _in_sentence(name: Name) -> Iterator[Candidate]:
    if name.is_vague and not name.after.startswith((" is ", " for ", " es ", " del ")):
        return
    filler = _ENGLISH_FILLER if re.fullmatch(_ENGLISH, name.noun) else _OTHER_FILLER
    sentence = re.match(rf"(?P<link>{_CLOSING}{filler}{_COPULA}){VALUE}", name.after)
    if sentence and not re.match(_JAPANESE_PLACE_OR_MEANS, name.after[sentence.end() :]):
        # "A password to authenticate" gives a purpose.
        is_purpose = sentence["link"].endswith(" to ") and not re.search(_CHANGE, name.before + sentence["link"])
        yield Setting.NEARBY if is_purpose else Setting.SENTENCE, sentence
        if later := re.match(_FILLER + _COPULA + VALUE, name.after[sentence.end("link") :]):
            yield Setting.NEARBY, later
    is_named_last = re.search(r" (?:is|as) (?:the|our|my|its|an?) (?:[\w-]+ ){0,2}$", name.before)
    if is_named_last and (first := re.search(rf"(?<!\S){VALUE}\**$", name.before[: is_named_last.start()])):
        yield Setting.NEARBY, first
