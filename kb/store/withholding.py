"""kb refuses to write a secret, but a person can type one into a file. Such a memory is kept from agents."""

from collections.abc import Iterator
from typing import Any

from kb.model.titles import titled
from kb.notices import notify
from kb.store.entry import Entry
from kb.text.invisible import visible

_MOST_VERDICTS = 20_000
_verdicts: dict[str, bool] = {}
"""By the file's hash."""


def holds_secret(entry: Entry) -> bool:
    """Whether the file appears to hold a credential, and has no `allow_secret`."""
    verdict = _verdicts.get(entry.version)
    if verdict is None:
        from kb.text.secrets import find_secrets

        fields = entry.fields()
        opening = titled(fields.get("title"), fields["content"][:2000])
        text = visible("\n".join([*_lines("", fields), entry.salvage, opening]))
        verdict = not fields.get("allow_secret") and bool(find_secrets(text))
        if len(_verdicts) >= _MOST_VERDICTS:
            _verdicts.clear()
        if entry.version:
            _verdicts[entry.version] = verdict
    return verdict


def notify_withheld(entry: Entry) -> None:
    notify(f"memory {entry.id} is withheld: it appears to hold a secret; see `kb lint`")


def _lines(key: object, value: Any) -> Iterator[str]:
    """Each value with its key, by which a password is known."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _lines(name, item)
    elif isinstance(value, list):
        for item in value:
            yield from _lines(key, item)
    else:
        yield f"{key}: {value}"
