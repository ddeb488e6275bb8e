"""Times as files, commands and JSON spell them. All are UTC."""

import re
from datetime import UTC, datetime, timedelta

from kb.errors import InvalidInputError

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T\s]+(\d\d?)(:.*?))?(?:\s*(?:UTC|GMT))?", re.IGNORECASE)
_NAMED_MONTHS = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y")
_AGO = re.compile(r"(\d{1,4})\s*(h|d|w|y|hour|day|week|month|year)s?(?: ago)?")
_HOURS = {"h": 1, "d": 24, "w": 24 * 7, "m": 24 * 30, "y": 24 * 365}


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    """Read a date or time whose meaning is certain. One without a zone is UTC."""
    text = text.strip()
    try:
        moment = _parse(text)
        return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise InvalidInputError(f"{text[:60]!r} is not a clear date; write it as YYYY-MM-DD") from None


def parse_moment(value: str | datetime) -> datetime:
    """A time, or a span before now such as `7d`. A `datetime` without a zone is local, as in the rest of Python."""
    if isinstance(value, datetime):
        return value.astimezone(UTC)
    value = str(value)  # It may be a `date`.
    if ago := _AGO.fullmatch(value.strip().lower()):
        return now() - timedelta(hours=min(int(ago[1]) * _HOURS[ago[2][0]], 1000 * _HOURS["y"]))
    try:
        return parse_time(value)
    except InvalidInputError as error:
        raise InvalidInputError(f"{error}, or give a span such as 12h, 7d, 4w or 1y") from None


def _parse(text: str) -> datetime:
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour, rest = parts.groups()
        clock = f"T{hour:0>2}{rest.replace(' ', '').upper()}" if hour else ""
        return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}{clock}")
    for layout in _NAMED_MONTHS:
        try:
            return datetime.strptime(text.replace(",", ""), layout).replace(tzinfo=UTC)
        except ValueError:
            continue
    return datetime.fromisoformat(text)
