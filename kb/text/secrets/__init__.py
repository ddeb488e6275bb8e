"""Finds credentials in text, so that none reaches a file, a log or a commit. No value is ever returned or shown.

The larger patterns of this package are strings, which `re` compiles on first use: most texts need none of them.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass

import re2

from kb.errors import SecretError
from kb.text.invisible import visible
from kb.text.secrets import labelled_values, names, shapes
from kb.text.secrets.logins import PLACES


@dataclass(frozen=True)
class Secret:
    line: int
    """Counted from 1."""
    kind: str


_MOST_NAMED = 3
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
    for index in sorted(_SIGNS.Match(data) or ()):
        yield from _FINDERS[index][1](data.decode())
