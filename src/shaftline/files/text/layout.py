"""Finding the block of numbers in a text file's first lines, with no knowledge of who wrote it."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from shaftline.errors import InputError
from shaftline.files.numbers import AMBIGUOUS, unit_of
from shaftline.files.text.cells import BLANK, CLOCK, NUMBER, TEXT, find_separator, kinds, kinds_of_shape, shape, split

_SAMPLED_LINES = 24
_UNIT_ROWS = 5
_CONVINCING_RUN = 8
_VALUES = (NUMBER, CLOCK)
_DIGIT = re.compile(r"\d")
_MARKS = re.compile("[.,]")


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
    shapes = shape("\n".join(sampled)).split("\n")
    separator = find_separator(shapes)
    rows = Counter(kinds_of_shape(line, separator) for line in shapes)
    weights = Counter[str]()
    for row, count in rows.items():
        weights[row.rstrip(BLANK)] += count * sum(kind in _VALUES for kind in row) * (1 if row[0] == TEXT else 4)
    usual, weight = weights.most_common(1)[0]
    if not weight:
        return None
    pattern = max((row for row in rows if row.rstrip(BLANK) == usual), key=rows.__getitem__)
    layout = Layout(separator, pattern, tuple(k for k, kind in enumerate(pattern) if kind in _VALUES))
    if len(lines) < 200:
        layout = _without_side_notes(layout, kinds(next(filter(str.strip, reversed(lines))), separator))
    return replace(layout, first_line=_first_line(lines, layout))


def with_decimal_commas(path: str, lines: list[str], rows: list[str], layout: Layout) -> Layout:
    """Whole numbers in more columns than there are titles were split at their decimal commas."""
    if layout.separator != "," or not rows or not all(re.fullmatch(r"[-+\d]+,\d[-+\d,eE]*", row) for row in rows):
        return layout
    above = next((line for line in reversed(lines[: layout.first_line]) if line.strip()), "")
    titles = len(split(above, ","))
    if titles == 1 and above[:1].isalpha() and len(layout.pattern) == 2:
        return Layout("\t", NUMBER, (0,), layout.first_line)
    if (1 < titles < len(layout.pattern) and NUMBER not in kinds(above, ",")) or any(
        re.match(r"-?0,00", row) for row in rows
    ):
        raise InputError(
            f"{path}: its commas seem to be both separators and decimal commas; "
            "save it with semicolons or with decimal points"
        )
    return layout


def sample(lines: list[str], start: int | None = None) -> list[str]:
    """Lines with digits, spread over the later part, where the header has ended."""
    later = lines[len(lines) // 2 if start is None else start :]
    stride = len(later) // _SAMPLED_LINES | 1  # odd, to miss the blank lines of a double-spaced file only by turns
    return [line for line in later[::stride] if _DIGIT.search(line) and not line.startswith("#")]


def decimal_marks(rows: list[list[str]], columns: tuple[int, ...]) -> list[str]:
    """Each column's decimal mark, from its cells that leave no doubt, or else the other columns' mark."""
    marks = []
    for k in columns:
        cells = (row[k] for row in rows if k < len(row) and ":" not in row[k] and not AMBIGUOUS.fullmatch(row[k]))
        found = (_MARKS.findall(cell) for cell in cells)
        marks.append(next((both[-1] for both in found if both and both.count(both[-1]) == 1), ""))
    usual = next(filter(None, marks), "")
    return [mark or usual for mark in marks]


def cell_units(rows: list[list[str]], columns: tuple[int, ...]) -> dict[int, str]:
    """The usual unit of each column where most cells carry one, as in `1.5 A` or MATLAB's `0.1 sec`."""
    rows = rows[:: len(rows) // _UNIT_ROWS or 1]
    found = {k: [unit for row in rows if k < len(row) and (unit := unit_of(row[k]))] for k in columns}
    return {k: max(units, key=units.count) for k, units in found.items() if 2 * len(units) > len(rows)}


def _without_side_notes(layout: Layout, last: str) -> Layout:
    """In a short file, settings written beside the samples can fill most rows. The last row is free of them."""
    if layout.pattern[0] == TEXT and last.startswith(2 * BLANK) and last.count(NUMBER) > 1:
        return Layout(layout.separator, last, tuple(k for k, kind in enumerate(last) if kind in _VALUES))
    return layout


def _first_line(lines: list[str], layout: Layout) -> int:
    """The start of the first long run of data rows, or of the last run in a file that has none."""
    start, length, titles, above = 0, 0, "", ""
    for at, line in enumerate(lines):
        row = kinds(line, layout.separator)
        if not row.strip(BLANK) or (length and line.startswith("#")):
            continue
        if length and layout.holds_data(row):
            length += 1
        elif layout.holds_data(row) and _can_open(line, above, layout):
            start, length, titles = at, 1, above * _is_titles(above, layout)
        elif not (length and titles and (line == titles or (length > 1 and not _is_titles(line, layout)))):
            length, above = 0, line  # but a stray line does not undo rows that stand under titles
        if length >= _CONVINCING_RUN:
            break
    return start


def _can_open(line: str, above: str, layout: Layout) -> bool:
    """A lone number above the block is a count or a setting, and a row with text in it a legend, unless titled."""
    row = kinds(line, layout.separator)
    if len(row) <= layout.columns[-1] or line.startswith("#"):
        return False
    texts = sum(row[k] == TEXT for k in layout.columns)
    return not texts or (texts == 1 and row.count(TEXT) == 1 and _is_titles(above, layout))


def _is_titles(line: str, layout: Layout) -> bool:
    row = kinds(line, layout.separator)
    return row.rstrip(BLANK) == TEXT * len(row.rstrip(BLANK)) and len(row.rstrip(BLANK)) == layout.columns[-1] + 1
