"""Joins a number and its unit into one word, whose key is the same however the quantity is written.

A key lists every reading: "5m" is five minutes or five metres, and a GB is 1,000 MB or 1,024. Two quantities are the
same if all their readings are, and differ if none is.
"""

import re
from fractions import Fraction

from kb.dedup.english.lexicon import Kind, Word

Readings = dict[str, Fraction]
"""The amount in each base unit that may be meant."""

_AMOUNT = re.compile(r"-?\d{1,20}(?:\.\d{1,20})?")
_CLOCK = re.compile(r"([01]?\d|2[0-3])(?:[:.]([0-5]\d))?")
_HOURS = {"noon": "clock=12:00", "midnight": "clock=0:00"}
_SCALES = {
    "s": "ns nanosecond=1e-9, µs microsecond=1e-6, ms msec millisecond=1e-3, s sec second=1, m min minute=60, "
    "h hr hour=3600, d day=86400, w wk week=604800",
    "months": "mo month=1, y yr year=12",
    "m": "mm millimeter millimetre=1e-3, cm centimeter centimetre=1e-2, m meter metre=1, km kilometer kilometre=1e3, "
    "ft foot feet=0.3048, mile=1609.344",
    "g": "mg milligram=1e-3, g gram=1, kg kilogram=1e3",
    "px": "px pixel=1",
    "em": "em=1",
    "rem": "rem=1",
    "°C": "°C=1",
    "°F": "°F=1",
    "%": "% percent=1",
    "$": "$ USD dollar=1",
    "€": "€ EUR euro=1",
    "£": "£ GBP=1",
    "": "hundred=1e2, k K thousand=1e3, M million=1e6, billion=1e9",
    "KB": "K=1",
    "MB": "M=1",
}


def _units() -> dict[str, Readings]:
    units: dict[str, Readings] = {}

    def define(names: str, base: str, scale: Fraction | int) -> None:
        for name in names.split():
            units.setdefault(name, {})[base] = Fraction(scale)

    for base, scales in _SCALES.items():
        for names, scale in (entry.split("=") for entry in scales.split(",")):
            define(names, base, Fraction(scale))
    for power, prefix in enumerate(("", "kilo", "mega", "giga", "tera")):
        letter = prefix[:1]
        names = f"{letter.upper()}B {letter}B {letter}b {prefix}byte"
        define(names, "decimal bytes", 1000**power)
        define(f"{names} {letter.upper()}iB {letter.upper()}i", "binary bytes", 1024**power)
        define(f"{letter.upper()}b {letter}b {prefix}bit", "bits", 1000**power)
        define(f"{letter.upper()}bps {letter}bps", "bits a second", 1000**power)
    return units


_UNITS = _units()


def with_quantities(words: list[Word]) -> list[Word]:
    joined: list[Word] = []
    for word in words:
        last = joined[-1] if joined else None
        if last and last.text in ("a", "an") and "s" in _unit(word) and _has_a_count(joined[-3:-1]):
            joined[-1:] = [Word(last.text, "per", Kind.LIMIT, "per"), word]  # 100 requests a second
        elif last and (quantity := _quantity(last, word)):
            joined[-1] = quantity
            if last.kind is not Kind.NUMBER and len(joined) > 1 and joined[-2].text == "half":  # half an hour
                joined[-2:] = [_quantity(Word(f"half {last.text}", "0.5", Kind.NUMBER, "0.5"), word) or quantity]
            elif len(joined) > 1 and (total := _sum(joined[-2], quantity)):
                joined[-2:] = [total]
        elif word.text in _HOURS:
            joined.append(Word(word.text, "12", Kind.NUMBER, _HOURS[word.text]))
        else:
            joined.append(word)
    return joined


def has_unit(word: Word) -> bool:
    return word.kind is Kind.NUMBER and "=" in word.key


def may_be_equal(one: Word, other: Word) -> bool:
    """A number without a unit may be in the unit of the other."""
    if one.kind is not Kind.NUMBER or other.kind is not Kind.NUMBER:
        return False
    if has_unit(one) != has_unit(other) and one.stem == other.stem:
        return True
    return not _readings(one).isdisjoint(_readings(other))


def _readings(word: Word) -> set[str]:
    if ":" in word.key and (clock := _CLOCK.fullmatch(word.key)):
        is_open = word.key[0] != "0" and int(clock[1]) <= 12
        return {_time_of_day(clock, half) for half in (("am", "pm") if is_open else ("",))}
    return set(word.key.split("|"))


def _has_a_count(words: list[Word]) -> bool:
    return any(word.kind is Kind.NUMBER for word in words) and words[-1].kind in (Kind.NUMBER, Kind.PLAIN)


def _unit(word: Word) -> Readings:
    name = word.text.lower() if len(word.text) > 2 else word.text  # The case of a symbol matters: Mb, MB.
    return _UNITS.get(word.text) or _UNITS.get(name) or _UNITS.get(name.removesuffix("s") if name[2:] else name, {})


def _quantity(number: Word, unit: Word) -> Word | None:
    amount = "1" if number.text in ("a", "an") else number.key if number.kind is Kind.NUMBER else ""
    if not amount:
        return None
    if unit.text.lower() in ("am", "pm") and (clock := _CLOCK.fullmatch(amount)):
        key = _time_of_day(clock, unit.text.lower())
    elif unit.text == "o'clock":
        key = f"{amount}:00"
    elif _AMOUNT.fullmatch(amount):
        key = _key({base: Fraction(amount) * scale for base, scale in _unit(unit).items()})
    else:
        return None
    return Word(f"{number.text} {unit.text}", amount, Kind.NUMBER, key) if key else None


def _sum(one: Word, other: Word) -> Word | None:
    """1h 30m is 90 minutes."""
    seconds = [re.search(r"(?:^|\|)s=([\d/]+)", word.key) for word in (one, other) if word.kind is Kind.NUMBER]
    amounts = [Fraction(found[1]) for found in seconds if found]
    if len(amounts) < 2 or one.text.count(" ") > 4 or one.text.split()[-1] == other.text.split()[-1]:
        return None
    return Word(f"{one.text} {other.text}", one.stem, Kind.NUMBER, _key({"s": amounts[0] + amounts[1]}))


def _time_of_day(clock: re.Match[str], half: str) -> str:
    hour = int(clock[1]) % 12 + 12 * (half == "pm") if half else int(clock[1])
    return f"clock={hour}:{clock[2] or '00'}"


def _key(readings: Readings) -> str:
    return "|".join(f"{base}={amount}" if base else str(amount) for base, amount in readings.items())
