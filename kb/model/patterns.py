"""Patterns that come from memory files. RE2 runs them in linear time, whoever wrote them."""

from functools import lru_cache
from typing import Any

import re2

from kb.errors import InvalidInputError


@lru_cache(1024)
def compile_pattern(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise InvalidInputError(f"forbid is not a valid RE2 pattern: {cause}") from None
