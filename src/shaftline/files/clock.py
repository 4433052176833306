"""Dates and times of day, as seconds from the first one."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

STAMP = re.compile(
    r"((?:[\w./,-]+ +){0,3}?[\w./,-]*\d[\w./,-]*(?: +|[T_]))?(\d+):(\d\d?)(?::(\d\d?))?(?:[.,:](\d+))?"
    r" ?([AaPp][Mm])? ?(Z|UTC|GMT|[+-]\d\d?:?\d*)?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(Z|[+-]\d\d:?\d\d)?")
_DAY_S = 86_400


class Clock:
    """Counts from the stamp that it is made with."""

    def __init__(self, first: str) -> None:
        match, iso = STAMP.fullmatch(first), _ISO.fullmatch(first)
        assert match is not None
        self._date, self._origin_s = match[1] or "", _time_of_day(match)
        self.is_iso, self.has_zone = bool(iso), bool(iso and iso[1])
        if iso:
            moment = datetime.fromisoformat(first).replace(microsecond=0)
            whole_s = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
            self.origin_ns = whole_s * 10**9 + int((match[5] or "").ljust(9, "0"))

    def seconds(self, cell: str) -> float | None:
        if (match := STAMP.fullmatch(cell.strip())) is None:
            return None
        elapsed_s = _time_of_day(match) - self._origin_s
        if match[1]:
            return elapsed_s + _DAY_S * _days_between(self._date, match[1])
        period_s = 3600 if _is_minutes(match) else _DAY_S
        return elapsed_s + period_s if elapsed_s < -period_s / 24 else elapsed_s  # past midnight, or the hour


def _is_minutes(match: re.Match[str]) -> bool:
    """Spreadsheets shorten a time with fractions to 15:21.5."""
    return match[4] is None and match[5] is not None


def _time_of_day(match: re.Match[str]) -> float:
    first, second, fraction = int(match[2]), int(match[3]), float(f"0.{match[5] or 0}")
    if _is_minutes(match):
        return 60 * first + second + fraction
    if match[6]:
        first = first % 12 + 12 * (match[6].lower() == "pm")
    return 3600 * first + 60 * second + int(match[4] or 0) + fraction


@lru_cache(maxsize=256)
def _days_between(first: str, later: str) -> float:
    """01/02 may be either month. Only the difference matters, and the shortest way forward is the one meant."""
    if first == later:
        return 0
    from dateutil.parser import parse

    spans = []
    for order in ({}, {"dayfirst": True}, {"yearfirst": True}):
        with suppress(ValueError, OverflowError):
            spans.append((parse(later.rstrip("T_"), **order) - parse(first.rstrip("T_"), **order)).days)
    return min(spans, key=lambda days: (days <= 0, abs(days)), default=math.nan)
