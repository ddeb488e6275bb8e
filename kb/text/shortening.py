"""Fitting a text into the room that there is for it."""


def cut(text: str, length: int, *, whole_words: bool = False) -> str:
    """Up to `length` characters of the text, and then a mark if there were more."""
    if len(text) <= length:
        return text
    start = text[:length]
    return ((start.rpartition(" ")[0] or start).rstrip() if whole_words else start) + " …"


def shorten(text: str, length: int) -> str:
    """One line of at most `length` characters, the mark included."""
    line = " ".join(text[: length * 20].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"
