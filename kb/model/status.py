"""Reading a status as people write it, in a header or in a decision record."""

import re
from functools import cache

RETIRED = frozenset({"resolved", "superseded", "deprecated", "rejected"})
"""The statuses that are not recalled by default."""
NEVER_ADOPTED = frozenset({"proposed", "rejected"})
"""What was never in force replaces nothing."""

_WORDS = {
    "superseded": r"""super[sc]eded|replaced|ersetzt|abgelöst|remplacée?|vervangen|замен[её]н[оа]?
        |(?:reemplazad|sustituid|substituíd|sostituit)[oa]|已?被?(?:取代|替代)|置き?換え?|대체됨""",
    "rejected": r"""rejected|declined|refused|withdrawn|abandoned|cancell?ed|dropped|discarded|won['’]?t\ ?\w+
        |(?:not|never|nicht|non|no)\ (?:accepted|approved|adopted|angenommen|akzeptiert|acceptée?|aceptad[oa])
        |abgelehnt|verworfen|zurückgezogen|(?:rejet|refus|abandonn)ée?|(?:rechazad|rejeitad|rifiutat|respint)[oa]
        |afgewezen|odrzucon[yae]|отклон[её]н[оа]?|已?(?:拒绝|否决)|却下|棄却|不採用|거부됨?""",
    "deprecated": r"""deprecated|obsoleted?|outdated|out\ of\ date|retired|archived|inactive|expired|revoked|reverted
        |repealed|rescinded|discontinued|disabled|no\ longer\ \w+|not\ (?:active|valid|current|in\ use)
        |veraltet|überholt|obsolet|ungültig|archiviert|obsolète|dépréciée?|verouderd|przestarzał[yae]|устарел[оа]?
        |(?:obsolet|deprecad|deprecat|descontinuad)[oa]|已?(?:废弃|弃用|过时|废止)|廃止|非推奨|폐기됨?""",
    "resolved": "resolved",
    "proposed": r"""proposed|proposal|pending|draft|(?:in|under)\ (?:review|discussion)|not\ yet\ \w+
        |on\ hold|deferred|postponed
        |vorgeschlagen|entwurf|proposée?|brouillon|(?:propuest|propost)[oa]|borrador|voorgesteld
        |предложен[оа]?|черновик|提议|提案|草案|제안됨?""",
    "active": r"""active|accepted|approved|adopted|agreed|decided|implemented|amended|current|valid|final|published
        |stable|open|live|ongoing|in\ (?:progress|use|force)|part(?:ly|ially)\ super[sc]eded
        |angenommen|akzeptiert|aktiv|gültig|beschlossen|(?:accept|approuv)ée?|geaccepteerd|принят[оа]?
        |(?:aceptad|aprobad|aceit|aprovad|accettat)[oa]|已?(?:接受|采纳|通过)|承認|採用|승인됨?""",
}
_STRUCK_THROUGH = re.compile(r"~~[^~]*~~|<(s|del|strike)>[^<]*</\1>")
_STEP = re.compile(r"->|=>|→|[,;(\n]|\. | [-–—] ")
_NO_OBJECT = re.compile(r"[^\w]*(?:$|\d|(?:by|in|on|since|as of|am|seit|durch|par|por)\b)")


def read_status(text: str) -> str | None:
    """One of `RETIRED`, `proposed` or `active`; None if the words are unknown.

    Of a history such as "accepted, deprecated in May" the last decision counts. In "accepted, replaced the old queue"
    there is only one.
    """
    text = re.sub(r"(?<=[a-z])[-_](?=[a-z])|_", " ", _STRUCK_THROUGH.sub("", text[:2000].lower()))
    found: list[str] = []
    for step in _STEP.split(text):
        if (word := _opening_status().match(step)) and (not found or _NO_OBJECT.match(step, word.end())):
            found.append(str(word.lastgroup))
    return next((status for status in reversed(found) if status != "proposed"), "proposed" if found else None)


def flagged_status(header: dict[str, object]) -> str | None:
    """A retirement stated in other keys: `deprecated: true`, `superseded_by: X` or `state: obsolete`."""
    for key, value in header.items():
        name = key.lower().replace("-", "_").replace(" ", "_")
        if name == "superseded_by" and value and str(value).lower() not in ("none", "n/a", "-", "no"):
            return "superseded"
        if name in ("deprecated", "obsolete", "superseded") and str(value).lower() in ("true", "yes"):
            return read_status(name)
        if name == "state" and (status := read_status(str(value))) in ("deprecated", "superseded"):
            return status
    return None


def state_of(status: str) -> str:
    """`active`, `resolved` or `superseded`: the three that lists are filtered by."""
    return "active" if status not in RETIRED else "superseded" if status == "superseded" else "resolved"


@cache
def _opening_status() -> re.Pattern[str]:
    choices = "|".join(f"(?P<{status}>{words})" for status, words in _WORDS.items())
    return re.compile(rf"[\W\d]*+(?:(?:now|then|later)\W+)?(?:{choices})(?![a-zß-ÿа-я])", re.VERBOSE)
