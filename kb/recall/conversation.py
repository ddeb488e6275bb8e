"""What is noted of a conversation between its requests. Its record may be damaged, and recall must go on."""

from collections.abc import Iterable
from contextlib import suppress

from kb.errors import KbError
from kb.store.state.uses import Usage


class Notes:
    """Read once for a request, as they stood before it."""

    def __init__(self, usage: Usage, conversation: str | None, may_add: bool = True) -> None:
        self._usage, self.conversation, self._may_add = usage, conversation, may_add
        self._seen: list[tuple[str, str]] = []
        with suppress(KbError):
            self._seen = usage.seen_in(conversation) if conversation else []

    def of(self, kind: str) -> tuple[str, ...]:
        """The newest first."""
        return tuple(text for own, text in self._seen if own == kind)

    def latest(self, kind: str) -> str | None:
        return next(iter(self.of(kind)), None)

    def add(self, seen: Iterable[tuple[str, str]]) -> None:
        """`seen` is not looked at where nothing is to be noted."""
        if self.conversation and self._may_add and (rows := list(seen)):
            with suppress(KbError):  # Recording the delivery reports it.
                self._usage.note(self.conversation, rows)
