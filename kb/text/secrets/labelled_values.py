"""Finds a value by the name that it is given. The surer the name and the setting, the plainer the value may be."""

import re
from collections.abc import Iterator

from kb.text.secrets import values
from kb.text.secrets.names import REACH, Kind, Name, names
from kb.text.secrets.settings import Setting, candidates, cells, column

_LONG_RUN = re.compile(r"[A-Za-z0-9]{10}|(?:[A-Z0-9]{4,6}-){2}")
_ABOUT_A_KEY = r"(?i)\b(?:commit|fix|checksum|hash|digest|fingerprint|thumbprint|id|sha\d*) (?:of|for|that) [\w ]*$"
_WORD_WITH_DIGIT = r"(?a)(?<![\w./:=@$%#{!^&*-])(?=[A-Za-z!@#$%^&*_-]*\d)[\w!@#$%^&*-]{7,}+(?![(/=]|\.\w)"
_UUID = r"\w{8}(?:-\w{4}){3}-\w{12}"


def findings(text: str) -> Iterator[tuple[int, str]]:
    # A table whose every row looks like a heading is still read only once.
    read_to: dict[tuple[str, int], int] = {}
    for name in names(text):
        kind = "password" if name.kind in (Kind.PASSWORD, Kind.PIN) else "key or token"
        if _is_given_credential(name):
            yield name.start, kind
        elif (place := column(name)) and name.start >= read_to.get(place, 0):
            for position, cell in cells(text, name.start - len(name.before), *place):
                read_to[place] = position
                if cell and _is_credential(name, Setting.SENTENCE, cell):
                    yield position, kind


def _is_given_credential(name: Name) -> bool:
    needs_long_value = name.kind is Kind.KEY and name.noun.lower() != "secret"
    if needs_long_value and not _LONG_RUN.search(f"{name.before} {name.after[: 2 * REACH]}"):
        return False
    if any(_is_credential(name, setting, match) for setting, match in candidates(name)):
        return True
    is_word = not (name.is_vague or name.suffix or re.search(r"(?a)[\w./]$", name.before))
    if name.kind is not Kind.PASSWORD or not is_word:
        return False
    sentence = re.split(r"[.?] |\n|。", name.after[:REACH], maxsplit=1)[0]
    return any(values.is_unmistakable(word.strip("*_")) for word in re.findall(_WORD_WITH_DIGIT, sentence))


def _is_credential(name: Name, setting: Setting, match: re.Match[str]) -> bool:
    value, rest = values.value_of(match), match.string[match.end() :]
    if name.suffix:
        setting = min(setting, Setting.LABEL if name.suffix.isupper() else Setting.SENTENCE)
    if name.kind is Kind.PASSWORD:
        return _is_password(name, setting, match)
    if name.kind is Kind.PIN:
        is_verb = name.noun in ("pin", "Pin") and (setting is Setting.NEARBY or match[0].startswith(" to"))
        return not is_verb and _is_number(value, rest, 4)
    if name.kind is Kind.RECOVERY:
        if words := re.match(r"(?:[a-z]{3,8} ){11,23}[a-z]{3,8}", value + rest):
            return values.is_phrase(words[0])
        return values.is_mixed(value) or _is_number(value.replace("-", ""), rest, 8)
    return _is_key(name, setting, value) and not re.search(_ABOUT_A_KEY, name.before)


def _is_password(name: Name, setting: Setting, match: re.Match[str]) -> bool:
    value, rest = values.value_of(match), match.string[match.end() :]
    if setting is Setting.LITERAL and (match["quote"] or not name.is_vague):
        return values.is_literal(value) and not (name.is_vague and values.describes(value))
    if values.is_mixed(value):
        return setting > Setting.NEARBY or not values.is_sample(value)
    if setting is Setting.NEARBY or name.is_vague:
        return False
    is_label = setting is Setting.LABEL
    if match["quote"] and (match["quote"] != "`" or re.fullmatch(r"[a-z -]+", value)):
        return (is_label or len(value) >= 7) and values.is_phrase(value) and values.is_literal(value)
    if words := re.match(r"(?:[a-z]+ ){3,7}[a-z]+(?=\.?(?:\r?\n|$))", value + rest):
        if name.noun.lower().endswith("phrase"):
            return values.is_phrase(words[0])
        return name.noun.lower() == "password" and values.is_string_of_nouns(words[0])
    if _is_number(value, rest, 4 if is_label else 6):
        return True
    is_last = (match["bare"] or "").endswith(".") or re.match(r"[ \t]*(?:$|[\r\n|(#])", rest)
    return bool(is_last) and values.is_made_up_word(value, 6 if is_label and value.islower() else 11)


def _is_key(name: Name, setting: Setting, value: str) -> bool:
    noun = name.noun.lower()
    # A session's id opens it only as a cookie. Elsewhere, as in a memory's header, it says where something happened.
    if noun.startswith("sess") and not (name.after.startswith("=") and "cookie" in name.before.lower()):
        return False
    if values.is_key(value):
        is_gpg_id = re.fullmatch(r"[0-9A-F]{16}|[0-9A-F]{40}", value) and re.search(r"(?i)sign|gpg|rsa", name.before)
        if name.kind is Kind.SECRET or is_gpg_id:
            return not is_gpg_id
        if re.fullmatch(_UUID, value):
            return setting is Setting.LITERAL and name.before[-1:] not in "\"' "
        is_commit = setting is Setting.NEARBY and re.fullmatch(r"[0-9a-f]{40}", value)
        return not is_commit
    if setting is Setting.NEARBY or not (name.kind is Kind.SECRET or noun == "secret"):
        return False
    if values.is_unmistakable(value):
        return True
    if name.kind is not Kind.SECRET:
        return False
    is_chosen = setting is Setting.LITERAL and noun == "secret" and len(value) >= 8 and "-" not in value
    return values.is_literal(value) if is_chosen else bool(re.search(r"[^\W_]{10}$", value)) and values.is_mixed(value)


def _is_number(value: str, rest: str, shortest: int) -> bool:
    is_amount = re.match(r" (?:digit|char|bit|byte|sec|ms|time|iteration|round|attempt)", rest)
    return value.isdigit() and shortest <= len(value) <= 20 and not is_amount
