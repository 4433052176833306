"""Numbers as people and instruments spell them."""

import math
import re

from shaftline.channels.units import conversion, folded, is_unit

MISSING = ("", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "---", "----", "1.#qnan", "-1.#ind")

_OVER_RANGE = re.compile(r"([+-]?)(?:∞|inf(?:inity|ini)?|1\.#inf\d*|o\.?l|ov(?:er|ld|r)? ?(?:range|load|flow)?)|\++")
_PLAIN = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([.,' \u2019])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_SPREADSHEET_NEGATIVE = re.compile(r"\(([\d.,]+(?:e[+-]?\d+)?)\)|([\d.,]+(?:e[+-]?\d+)?)-")
_WITH_UNIT = re.compile(r"(.*\d)\s*([^\d.,][^.,]{0,7})")
AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def number(cell: str, decimal: str = "") -> float | None:
    """A cell's value: NaN if it is missing, infinite if it is marked over range, and None if it is text.

    `decimal` is the decimal mark of its neighbours, if they show one. It settles only cells such as 1,234.
    """
    text = cell if cell.isascii() else folded(cell).replace("\u2212", "-")
    text = text.strip().lower()
    if negative := _SPREADSHEET_NEGATIVE.fullmatch(text):
        text = f"-{negative[1] or negative[2]}"
    if (grouped := _GROUPED.fullmatch(text)) and not (AMBIGUOUS.fullmatch(text) and decimal in ("", grouped[1])):
        text = text.replace(grouped[1], "")
    if _PLAIN.fullmatch(plain := text.replace(",", ".")) and not text.endswith(","):
        return float(plain)
    if text in MISSING:
        return math.nan
    if over := _OVER_RANGE.fullmatch(text):
        return -math.inf if over[1] == "-" else math.inf
    return None


def unit_of(cell: str) -> str:
    """The unit of a cell such as `1.5 A`, or nothing."""
    match = _WITH_UNIT.fullmatch(cell)
    return match[2] if match and is_unit(match[2]) else ""


def measure(cell: str, unit: str, decimal: str = "") -> float | None:
    """Like `number`, in a column whose cells carry units. `950 mA` is 0.95 where `unit` is A."""
    match = _WITH_UNIT.fullmatch(cell.strip())
    if match and (scale := conversion(match[2], unit)) and (value := number(match[1], decimal)) is not None:
        return value * scale
    plain = number(cell, decimal)
    return None if plain and math.isfinite(plain) else plain  # 1.2 among 950m is not in metres
