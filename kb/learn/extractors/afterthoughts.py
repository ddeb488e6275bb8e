"""What people add after a statement: an exception, an alternative, or that they did not mean it."""

import re

_HESITATION = r"\W*(?:(?:actually|wait|no|oh|oops|hmm+|ok|sorry)\W+){0,5}"
_RETRACTION = re.compile(
    rf"{_HESITATION}(?:(?:scratch|strike|ignore|forget|disregard) (?:that|what i (?:just )?said)(?! (?!we|i|use)\w)"
    r"|just kidding|i take (?:that|it) back)",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    rf"{_HESITATION}(?:sorry|oops|i was wrong|my (?:bad|mistake)|correction|i meant|i misspoke)\b", re.IGNORECASE
)
_EXCEPTION = re.compile(
    r"\W*(?:except|unless|but (?:not|only)|only (?:if|when)|apart from|other than|with the exception"
    r"|(?:the )?(?:only |one |sole )?exceptions?(?::| is| are| being))",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(
    r"(?:use|call|go through) (?!(?:it|that|this|them|mine|my)\b)(?:\S+(?: \S+)?|.{1,80} instead\W?)$|instead,? ",
    re.IGNORECASE,
)


def takes_back(remark: str, statement: str, is_adjacent: bool = True) -> bool:
    """A "scratch that" withdraws the words just before it. An apology withdraws only what it goes on to restate."""
    is_retraction = _RETRACTION.match(remark)
    if is_retraction and is_adjacent:
        return True
    if not (is_retraction or _CORRECTION.match(remark)):
        return False
    old, new = (set(re.findall(r"\w+", text.lower())) for text in (statement, remark))
    return 2 * len(old & new) > len(old)


def is_exception(sentence: str) -> bool:
    return bool(_EXCEPTION.match(sentence))


def is_alternative(sentence: str) -> bool:
    """What to do in place of the thing that was just forbidden."""
    return bool(_ALTERNATIVE.match(sentence))
