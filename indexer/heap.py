"""Handing freed memory back to the system."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def trim_heap() -> None:
    """glibc otherwise keeps the tens of megabytes that loading a model or a large folder briefly needs."""
    if _trim:
        _trim(0)
