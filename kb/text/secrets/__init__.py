"""Finds credentials in text, so that none reaches a file, a log or a commit. No value is ever shown.

The larger patterns of this package are strings, which `re` compiles on first use: most texts need none of them.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import re2

from kb.errors import SecretError
from kb.text.invisible import visible
from kb.text.secrets import labelled_values, names, shapes, values
from kb.text.secrets.logins import PLACES


@dataclass(frozen=True)
class Secret:
    line: int
    """Counted from 1."""
    kind: str


WITHHELD = "(not shown, because it appears to hold a secret)"
MOST_LABELS = 50_000
"""Each word such as "password" or "key" takes time to judge, so a text with more counts as holding a secret."""
_MOST_NAMED = 3
_WORD = re.compile(r"[^\s\"'`“”‘’,;:=()@/.]+")
_LONGEST_PROBED = 1_000
# Each finder with its sign, the most telling kinds first. One pass of RE2 tells which finders can match at all.
_FINDERS = (
    (shapes.TOKEN_SIGN, shapes.tokens),
    (shapes.PRIVATE_KEY_SIGN, shapes.private_keys),
    (shapes.WEBHOOK_SIGN, shapes.webhooks),
    *((place.sign, place.findings) for place in PLACES),
    (names.SIGN, labelled_values.findings),
)
_SIGNS = re2.Set.SearchSet()
for _sign, _ in _FINDERS:
    _SIGNS.Add(_sign)
_SIGNS.Compile()


def find_secrets(text: str) -> list[Secret]:
    """One credential for each line that holds any, in order."""
    # A pasted text can hold invisible characters and no-break spaces, which would part a name from its value.
    text = text if text.isascii() else re.sub("[\u00a0\u202f]", " ", visible(text))
    findings = list(_findings(text))
    line_ends = [end.start() for end in re.finditer(r"\r\n?|\n", text)] if findings else []
    kinds = {bisect(line_ends, position) + 1: kind for position, kind in reversed(findings)}
    return [Secret(line, kind) for line, kind in sorted(kinds.items())]


def has_secret(*texts: str) -> bool:
    return any(find_secrets(visible(text)) for text in texts if text)


def redacted(text: str, instead: str = WITHHELD) -> str:
    """The text, unless it holds a secret. None of it is kept, because where a secret ends is not known."""
    return instead if has_secret(text) else text


def secret_words(text: str) -> Iterator[str]:
    """The words that make its lines hold secrets, by which a secret is known where it comes again without a label."""
    secrets = find_secrets(text)
    lines = re.split(r"\r\n?|\n", text) if secrets else []
    for line in (lines[secret.line - 1][:_LONGEST_PROBED] for secret in secrets):
        suspects = set(filter(values.is_mixed, words_of(line)))
        yield from (word for word in suspects if has_secret(_without(suspects - {word}, line)))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def _without(words: set[str], text: str) -> str:
    return _WORD.sub(lambda word: "$VALUE" if word[0] in words else word[0], text)


def refuse_secrets(text: str) -> None:
    """Raise `SecretError` if the text holds a credential."""
    if secrets := find_secrets(text):
        places = ", ".join(f"{secret.kind} on line {secret.line}" for secret in secrets[:_MOST_NAMED])
        more = f" and {len(secrets) - _MOST_NAMED} more" if len(secrets) > _MOST_NAMED else ""
        raise SecretError(
            f"the text appears to hold a secret ({places}{more}), so nothing was saved. Say where it is kept instead,"
            " such as $API_TOKEN. If it is no secret, pass --allow-secret (in a header, `allow_secret: true`)"
        )


def _findings(text: str) -> Iterator[tuple[int, str]]:
    # RE2 takes no lone surrogate. Its replacement keeps every position.
    data = text.encode(errors="replace")
    if len(data) > MOST_LABELS and (excess := next(islice(names.NOUN.finditer(data), MOST_LABELS, None), None)):
        yield len(data[: excess.start()].decode()), f"more than {MOST_LABELS:,} labels of credentials"
        return
    for index in sorted(_SIGNS.Match(data) or ()):
        yield from _FINDERS[index][1](data.decode())
