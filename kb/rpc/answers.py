"""Running one request against a knowledge base, for the daemon and for a client that has none."""

import contextvars
import logging
import threading
from collections.abc import Mapping
from typing import Any

import msgspec

from kb import notices
from kb.config.caller import caller_environment, calling_tool
from kb.errors import ChangedError, Interrupted, InvalidInputError, KbError, NotFoundError
from kb.rpc.operations import Operations, call
from kb.store.git.interruption import interruption

_STATUSES = {NotFoundError: 404, ChangedError: 409, InvalidInputError: 400, KbError: 422}


class Caller(msgspec.Struct):
    tool: str = "http"
    environment: dict[str, str] | None = None


def answer(
    operations: Operations, operation: str, arguments: Mapping[str, Any], interrupted: threading.Event | None = None
) -> tuple[int, Any, list[str]]:
    """An HTTP status, a JSON body and the notices."""
    context = contextvars.copy_context()
    context.run(interruption.set, interrupted)
    return context.run(_answer, operations, operation, dict(arguments))


def _answer(operations: Operations, operation: str, arguments: dict[str, Any]) -> tuple[int, Any, list[str]]:
    said: list[str] = []
    notices.collected.set(said)
    try:
        try:
            caller = msgspec.convert(arguments.pop("caller", {}), Caller)
        except msgspec.ValidationError as error:
            raise InvalidInputError(f"caller: {error}") from None
        calling_tool.set(caller.tool)
        if caller.environment is not None:
            caller_environment.set(caller.environment)
        return 200, call(operations, operation, arguments), said
    except Interrupted as error:
        return 499, {"error": str(error), "kind": "Interrupted"}, said
    except KbError as error:
        status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
        return status, {"error": str(error), "kind": type(error).__name__}, said
    except OSError as error:  # A full or read-only disk can fail any write.
        place = f"{error.filename}: " if error.filename else ""
        return 422, {"error": f"{operation} failed: {place}{error.strerror or error}", "kind": "KbError"}, said
    except Exception as error:
        logging.getLogger("kb").exception("%s failed", operation)
        return 500, {"error": f"{operation} failed unexpectedly: {error!r}", "kind": "KbError"}, said
