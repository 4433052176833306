"""Finding the block of numbers in a text file's first lines, with no knowledge of who wrote it."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from shaftline.files.numbers import AMBIGUOUS
from shaftline.files.text.cells import BLANK, CLOCK, NUMBER, TEXT, find_separator, kinds, split

_SAMPLED_LINES = 24
_CONVINCING_RUN = 8
_VALUES = (NUMBER, CLOCK)


@dataclass(frozen=True)
class Layout:
    """`pattern` gives the kind of each cell in a usual row, and `columns` the places that hold samples or times."""

    separator: str
    pattern: str
    columns: tuple[int, ...]
    first_line: int = 0

    @property
    def is_indented(self) -> bool:
        """Data rows leave the first cell blank, and header rows put their keys there."""
        return self.columns[0] == 1 and self.pattern[0] == BLANK

    def holds_data(self, row: str) -> bool:
        """Whether a row of these kinds could be one of the block's."""
        cells = [row[k] if k < len(row) else BLANK for k in self.columns]
        return cells[0] != TEXT and any(cell in _VALUES for cell in cells) and not (self.is_indented and row[0] == TEXT)


def find_layout(lines: list[str]) -> Layout | None:
    sampled = sample(lines) or sample(lines, start=0)
    if not sampled:
        return None
    separator = find_separator(sampled)
    rows = Counter(kinds(line, separator) for line in sampled)
    weights = Counter[str]()
    for row, count in rows.items():
        weights[row.rstrip(BLANK)] += count * sum(kind in _VALUES for kind in row) * (1 if row[0] == TEXT else 4)
    usual, weight = weights.most_common(1)[0]
    if not weight:
        return None
    pattern = max((row for row in rows if row.rstrip(BLANK) == usual), key=rows.__getitem__)
    layout = Layout(separator, pattern, tuple(k for k, kind in enumerate(pattern) if kind in _VALUES))
    if len(lines) < 200:
        layout = _without_side_notes(layout, [kinds(line, separator) for line in lines if line.strip()])
    return replace(layout, first_line=_first_line(lines, layout))


def sample(lines: list[str], start: int | None = None) -> list[str]:
    """Lines with digits, spread over the later part, where the header has ended."""
    later = lines[len(lines) // 2 if start is None else start :]
    stride = len(later) // _SAMPLED_LINES | 1  # odd, to miss the blank lines of a double-spaced file only by turns
    return [line for line in later[::stride] if re.search(r"\d", line) and not line.startswith("#")]


def decimal_marks(rows: list[list[str]], columns: tuple[int, ...]) -> list[str]:
    """Each column's decimal mark, from its cells that leave no doubt, or else the other columns' mark."""
    marks = []
    for k in columns:
        cells = (row[k] for row in rows if k < len(row) and ":" not in row[k] and not AMBIGUOUS.fullmatch(row[k]))
        found = (re.findall("[.,]", cell) for cell in cells)
        marks.append(next((both[-1] for both in found if both and both.count(both[-1]) == 1), ""))
    usual = next(filter(None, marks), "")
    return [mark or usual for mark in marks]


def _without_side_notes(layout: Layout, rows: list[str]) -> Layout:
    """In a short file, settings written beside the samples can fill most rows. The last row is free of them."""
    last = rows[-1]
    if layout.pattern[0] == TEXT and last.startswith(2 * BLANK) and last.count(NUMBER) > 1:
        return Layout(layout.separator, last, tuple(k for k, kind in enumerate(last) if kind in _VALUES))
    return layout


def _first_line(lines: list[str], layout: Layout) -> int:
    """The start of the first long run of data rows, or of the last run in a file that has none."""
    start, length, ended = 0, 0, True
    for at, line in enumerate(lines):
        row = kinds(line, layout.separator)
        if not row.strip(BLANK) or (line.startswith("#") and not ended):
            continue
        if layout.holds_data(row) and not line.startswith("#") and (not ended or _can_open(row, layout)):
            start, length, ended = (at, 1, False) if ended else (start, length + 1, False)
            if length >= _CONVINCING_RUN:
                break
        elif not ended and not _is_stray(lines, at, start, layout):
            ended = True
    return start


def _can_open(row: str, layout: Layout) -> bool:
    """A lone number above the block is a count or a setting, and text in a later column makes a legend."""
    return len(row) > layout.columns[-1] and all(row[k] != TEXT for k in layout.columns)


def _is_stray(lines: list[str], at: int, start: int, layout: Layout) -> bool:
    """Text amid the first rows does not undo them if they stood under a row of titles."""
    above = next(islice((line for line in reversed(lines[:start]) if line.strip(layout.separator + " ")), 1), "")
    titles, row = split(above, layout.separator), kinds(above, layout.separator)
    is_titled = len(titles) > layout.columns[-1] and all(row[k] == TEXT for k in layout.columns)
    return is_titled and (at - start > 1 or lines[at] == above)
