"""Failures that kb can explain. Every adapter shows their message as it is."""


class KbError(Exception):
    """An expected failure, whose message names the cause and, where there is one, the remedy."""


class InvalidInputError(KbError, ValueError):
    """An argument, a setting or a file is not acceptable. Nothing was changed."""


class NotFoundError(KbError, LookupError):
    """No memory, revision or folder goes by that name."""


class SecretError(InvalidInputError):
    """The text appears to hold a credential."""


class ChangedError(KbError):
    """The file was changed by someone else after it was read, so it was left alone."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a write. The message says what became of it."""
