"""Things that the user should know about a call that succeeded all the same."""

import logging
from contextvars import ContextVar

collected: ContextVar[list[str] | None] = ContextVar("notices", default=None)
"""An adapter sets a list here to pass the notices on with its reply. Otherwise they are logged."""


def notify(message: str) -> None:
    notices = collected.get()
    if notices is None:
        logging.getLogger("kb").warning(message)
    elif message not in notices:
        notices.append(message)
