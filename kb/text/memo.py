"""Remembering what was worked out from a text, in a bounded amount of memory."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Memo(dict[Key, Value]):
    """`memo[key]` is `compute(key)`. Unlike `lru_cache`, it goes by size, so that long texts cannot swell a daemon."""

    def __init__(self, compute: Callable[[Key], Value], size: Callable[[Key], int], megabytes: float = 1) -> None:
        """`size` estimates the bytes that a key and its value take. Past `megabytes` in all, the memo starts afresh."""
        self._compute, self._size, self._capacity = compute, size, megabytes * 1e6
        self._used = 0

    def __missing__(self, key: Key) -> Value:
        value = self[key] = self._compute(key)
        self._used += self._size(key)
        if self._used > self._capacity:
            self.clear()
            self._used = 0
        return value
