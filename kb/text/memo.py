"""Remembering what was worked out from a text, in a bounded amount of memory."""

from collections.abc import Callable
from operator import itemgetter
from threading import Lock
from typing import TypeVar

from cachetools import LRUCache, cached

Value = TypeVar("Value")


def memo(compute: Callable[..., Value], size: Callable[..., int], megabytes: float = 1) -> Callable[..., Value]:
    """Unlike `lru_cache`, it goes by size, so that long texts cannot swell a daemon.

    `size` takes the same arguments, and estimates the bytes that they and the result take.
    """
    cache = cached(LRUCache(megabytes * 1e6, getsizeof=itemgetter(1)), lock=Lock())
    sized = cache(lambda *given: (compute(*given), size(*given)))
    return lambda *given: sized(*given)[0]
