"""Numbering a file's rules in their author's order, while changing as few of the stored numbers as can be."""

from bisect import bisect_right
from itertools import pairwise


def renumbered(lines: list[int], stored: list[float | None]) -> list[float]:
    """Given each rule's line, and its number if it has one. A rule that needs a number gets its line, if that fits."""
    kept = _longest_rise(stored)
    numbers: list[float] = [stored[place] or 0 for place in range(len(lines))]
    for before, after in pairwise([-1, *kept, len(lines)]):
        low = numbers[before] if before >= 0 else 0
        between: list[float] = list(lines[before + 1 : after])
        high = numbers[after] if after < len(lines) else low + len(between) + 1
        if between and not (low < between[0] and (after == len(lines) or between[-1] < high)):
            step = (high - low) / (len(between) + 1)
            spread = (low + step * count for count in range(1, len(between) + 1))
            between = [int(number) if step >= 1 and low % 1 == 0 else round(number, 9) for number in spread]
        numbers[before + 1 : after] = between
    return numbers


def _longest_rise(numbers: list[float | None]) -> list[int]:
    """The places of the most numbers that are in order already."""
    ends: list[int] = []
    previous: dict[int, int | None] = {}
    for place, number in enumerate(numbers):
        if number is not None:
            length = bisect_right(ends, number, key=lambda end: numbers[end] or 0)
            previous[place] = ends[length - 1] if length else None
            ends[length : length + 1] = [place]
    places: list[int] = []
    last = ends[-1] if ends else None
    while last is not None:
        places.append(last)
        last = previous[last]
    return places[::-1]
