"""Handing freed memory back to the system. Only glibc needs telling."""

import ctypes
import sys

_libc = ctypes.CDLL(None) if sys.platform == "linux" else None
_M_ARENA_MAX = -8


def trim_heap() -> None:
    """glibc otherwise keeps the tens of megabytes that loading a model or a large folder briefly needs."""
    if trim := getattr(_libc, "malloc_trim", None):
        trim(0)


def share_one_heap() -> None:
    """Trimming misses the top of each thread's own heap. Only for a process that is kb's own."""
    if set_option := getattr(_libc, "mallopt", None):
        set_option(_M_ARENA_MAX, 1)
