"""Text that the user pasted under a line that introduces it. It is someone else's, or a draft, and no instruction."""

import re

from kb.learn.extractors.prose import is_output, prose_lines

_LONGEST_LEAD_IN = 120
_SOURCE = (
    r"(?:paragraph|passage|scene|chapter|draft|excerpt|extract|snippet|opening|prologue|docs?|documentation|readme"
    r"|manual|e-?mail|message|article|post|thread|ticket|issue|report|review|comments?|feedback|reply|answer|output)"
)
_LEAD_IN = re.compile(
    r"\b(?:(?:here(?:['’]?s| is| are)|this is|below is|look at|read|check out|review|edit|proofread)\b"
    r"(?!.*\b(?:how|steps|rules?|conventions?|process|checklist)\b)"
    rf".{{0,60}}\b(?:{_SOURCE}|what i (?:have|wrote))\b.{{0,25}}"
    r"|(?<!\bi )(?<!\bwe )(?:says?|said|writes|wrote|sent|replied|reads|states|suggest(?:s|ed)|recommends?)"
    r"(?: (?:me|us))?(?: this| the following)?"
    r"|(?:past(?:ed|ing)|copied|quoting|forwarded)(?: (?:it|this|here|below|from .{1,40}))*"
    rf"|^(?:from|per|according to|his|her|their) (?:\S+ ){{0,3}}{_SOURCE})$",
    re.IGNORECASE,
)
_COLON = re.compile(r":\**(?:\s+|$)")
_EARLIER_SENTENCES = re.compile(r".*[.!?]\s+")


def without_pasted(text: str) -> str:
    """Nothing marks where a paste ends, so the rest of the message goes, unless the paste is fenced or quoted."""
    if ":" not in text:
        return text
    lines = text.splitlines()
    prose = set(prose_lines(text))
    for number, line in enumerate(lines):
        if ":" not in line or line not in prose or (end := _lead_in_end(line)) is None:
            continue
        if line[end:]:
            lines[number] = line[:end]
            continue
        first = next((lines[at] for at in range(number + 1, len(lines)) if lines[at].strip()), "")
        if first.startswith("#") or not (first.lstrip().startswith(("```", "~~~")) or is_output(first)):
            return "\n".join(lines[: number + 1])
    return "\n".join(lines)


def _lead_in_end(line: str) -> int | None:
    for colon in _COLON.finditer(line):
        before = line[max(0, colon.start() - _LONGEST_LEAD_IN) : colon.start()]
        earlier = _EARLIER_SENTENCES.match(before)
        if _LEAD_IN.search(before[earlier.end() if earlier else 0 :].strip("* ")):
            return colon.end()
    return None
