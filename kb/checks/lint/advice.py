"""What would make a sound memory more useful. The word lists are English; other text gets no advice from them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from indexer.writing_systems import UNSPACED

LONG_CHARACTERS = 1500
_BRIEF_CHARACTERS = 200
_REASON = re.compile(
    r"\b(?:because|since|so|as (?:it|they|we|the|this|that)|due to|owing to|thanks to|given|in order|therefore|hence"
    r"|reasons?|why|rationale|motivation|context|consequences|trade-?offs?|otherwise|which|after|too|than"
    r"|to (?:avoid|cut|ensure|gain|get|improve|keep|let|make|meet|prevent|reduce|save|simplify|speed|stay|stop|support)"
    r"|for (?:its|their|\w+(?:ity|ness|ency|ance|er)|speed|safety))\b"
    r"|[:;—–] +\w+ \w+ \w+|\w[.!] +(?:it|they|this|that)\b",
    re.IGNORECASE,
)
_DANGLING = re.compile(
    r"^(?:it|this|that|these|those|they)(?:['’]s| (?:is|are|was|were|works?|worked|fixe[sd]|breaks?|broke|fail(?:s|ed)?"
    r"|should|must|will|does|doesn['’]t|needs?|helps?|one|way))\b(?! (?:\w+ ){1,2}(?:to|that)\b)"
    r"|^(?:always |never |don['’]t |do not )?(?:do|use|fix(?:ed)?|try|avoid|change[ds]?|remember|keep) "
    r"(?:it|this|that|them)(?: one| way| again| instead| thing|\W*$)"
    r"|\b(?:as (?:we )?(?:discussed|mentioned|agreed|above|before)|see above|the above|the (?:other|usual) (?:one|way)"
    r"|(?:that|the) thing|be careful\W*$|with (?:it|this|that)\W*$)",
    re.IGNORECASE,
)
_WORD = re.compile(rf"[{UNSPACED}]|\w+")
_GENERAL_TAGS = frozenset(
    {"general", "important", "info", "information", "memory", "misc", "miscellaneous", "note", "notes", "other"}
    | {"stuff", "things", "useful", "various"}
)


def advice_on(type: str, fields: Mapping[str, Any], implied: str | None) -> Iterator[tuple[str, str, str]]:
    """The field that it is about, a code and a message. `implied` is the title that the file has without the key."""
    content, data, extra = fields["content"], fields.get("structured_data", {}), fields.get("extra", {})
    has_summary = fields.get("summary") or extra.get("description") or fields.get("title") != implied
    has_reason = fields.get("context") or data.get("rationale") or extra.get("reason") or extra.get("rationale")
    is_judged = content.strip() and len(content) < LONG_CHARACTERS and _is_latin(content)
    if type == "decision" and is_judged and not has_reason and not _REASON.search(content):
        yield "content", "no-reason", "the decision gives no reason, so it will be reopened; say why, or add `context`"
    is_alone = not (has_summary or data or fields.get("related"))
    is_brief = 0 < len(content) < _BRIEF_CHARACTERS
    if is_alone and is_brief and (len(_WORD.findall(content)) < 2 or _DANGLING.search(content)):
        yield "content", "vague", "this is too vague to stand alone; name what it is about, and when it applies"
    if len(content) > LONG_CHARACTERS and not has_summary:
        yield "content", "no-summary", "add a `summary`, which can stand in for a long memory when space is short"
    if general := [tag for tag in fields.get("tags", ()) if tag.casefold() in _GENERAL_TAGS]:
        yield "tags", "general-tag", f"{', '.join(general)}: too general for a tag; name the subject instead"


def _is_latin(text: str) -> bool:
    return len(text.encode(errors="replace")) < 1.2 * len(text)
