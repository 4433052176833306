"""Lines into cells, and what kind of thing each cell holds."""

import csv
import math
import re
from functools import lru_cache

from shaftline.channels.units import is_unit
from shaftline.files.clock import STAMP
from shaftline.files.numbers import number, unit_of

NUMBER, CLOCK, BLANK, TEXT = "nd.t"
SEPARATORS = "\t;|, "

_DIGITS = re.compile(r"[0-9]+")
_WITH_UNIT = re.compile(r"[+-]?0(?:[.,]0(?:[eE][+-]?0)? ?|[eE][+-]?0 ?| |(?=[mun]?s$))(\D{1,8})")
_WORDS = re.compile(r'"[^"]*"|\S+')


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [word.strip('"') for word in _WORDS.findall(line)]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True)) if '"' in line else None
    return [cell.strip() for cell in cells or line.split(separator)]


def kinds(line: str, separator: str) -> str:
    """A letter for each cell: `nn.t` is two numbers, a blank and some text."""
    return kinds_of_shape(shape(line), separator)


def shape(text: str) -> str:
    """Lines of data differ in little but their digits, so that few shapes need looking at."""
    return _DIGITS.sub("0", text)


def find_separator(shapes: list[str]) -> str:
    """Of the separators in most lines, the one that leaves the most digits in cells that can be read."""
    offered = "".join(map(_separators_in, shapes))
    present = [separator for separator in SEPARATORS if 2 * offered.count(separator) > len(shapes)]
    return max([*present, "\t"], key=lambda separator: sum(_read_digits(line, separator) for line in set(shapes)))


@lru_cache(maxsize=4096)
def kinds_of_shape(line: str, separator: str) -> str:
    return "".join(map(_kind, split(line, separator)))


@lru_cache(maxsize=4096)
def _separators_in(line: str) -> str:
    is_one_measure = len(line.split()) == 2 and unit_of(line.strip())  # the space in `950 mA` parts nothing
    return "".join(s for s in SEPARATORS if s in line.strip(" ") and not (s == " " and is_one_measure))


@lru_cache(maxsize=4096)
def _read_digits(line: str, separator: str) -> int:
    return sum(cell.count("0") for cell in split(line, separator) if _kind(cell) in (NUMBER, CLOCK))


@lru_cache(maxsize=4096)
def _kind(cell: str) -> str:
    value = number(cell.replace("0.#", "1.#"))
    if value is None:
        if re.fullmatch(r"[+-]?0(?:[.,' \u00a0\u202f\u2019]0)+", cell) and cell != "0.0.0":  # thousands, not a date
            return NUMBER
        if (measure := _WITH_UNIT.fullmatch(cell)) and is_unit(measure[1]):
            return NUMBER
        return CLOCK if len(cell) < 64 and STAMP.fullmatch(cell) else TEXT
    return BLANK if math.isnan(value) else NUMBER
