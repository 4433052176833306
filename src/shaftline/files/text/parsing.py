"""Parsing the rows. Arrow does the work; only the few lines around anything that it rejects are read one by one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv

from shaftline.files import arrow
from shaftline.files.clock import Clock
from shaftline.files.numbers import measure, number
from shaftline.files.text.cells import kinds, split
from shaftline.files.text.layout import Layout
from shaftline.recording import Floats

_BY_LINE_BYTES = 4096
_PIECES = 8
_MISSING_MARKS = ("NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "---")
_ARROW_BLOCK_BYTES = 1 << 18
_LINE_END = re.compile(rb"[\r\n]|\Z")


class BadCellError(ValueError):
    """Its arguments are the line, and the cell in it that is no number."""


def decoded(data: bytes) -> str:
    return data.decode(errors="replace")


@dataclass(frozen=True)
class Parser:
    layout: Layout
    marks: list[str]
    clocks: dict[int, Clock]
    units: dict[int, str]  # of the columns whose cells carry one

    def parse(self, data: bytes) -> Iterator[Floats | str]:
        """Runs of rows as (columns, rows), and between them each line that holds no data."""
        try:
            yield self._by_arrow(data)
        except pa.ArrowInvalid:
            cuts = sorted({_line_end(data, len(data) * k // _PIECES) for k in range(1, _PIECES)} - {0, len(data)})
            if len(data) < _BY_LINE_BYTES or not cuts:
                yield from self._by_line(decoded(data))
            else:
                for start, end in pairwise([0, *cuts, len(data)]):
                    yield from self.parse(data[start:end])

    def _by_arrow(self, data: bytes) -> Floats:
        layout = self.layout
        types = {"0": pa.null()} if layout.is_indented else {}
        types |= {str(k): self._arrow_type(k) for k in layout.columns}
        decimal = "," if self.marks.count(",") > len(self.marks) / 2 else "."
        data = _single_spaced(data) if layout.separator == " " else data
        # open_csv starts sooner, but may free `data` on a thread of its own, which aborts a process that is ending.
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data if data.isascii() else data.replace("∞".encode(), b"inf")),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(len(layout.pattern)))),
                block_size=_ARROW_BLOCK_BYTES * (1 + len(layout.pattern) // 64),  # each costs a step a column
                use_threads=False,
            ),
            pyarrow.csv.ParseOptions(delimiter=layout.separator, quote_char=b'"' in data and '"'),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=["", *_MISSING_MARKS],
                strings_can_be_null=True,
                decimal_point=decimal,
                check_utf8=False,
            ),
        )
        columns = [table[str(k)] for k in layout.columns]
        values = np.empty((len(columns), table.num_rows))
        for row, k, column, mark in zip(values, layout.columns, columns, self.marks, strict=True):
            if column.chunks:
                np.concatenate([self._floats(part, k, mark) for part in column.chunks], out=row)
        if all(column.null_count for column in columns):
            blank = np.all([np.concatenate([arrow.nulls(p) for p in column.chunks]) for column in columns], axis=0)
            if blank.any() and any(mark.encode() in data for mark in _MISSING_MARKS):
                raise pa.ArrowInvalid("a row marked as missing is a gap, and a blank row is not")
            return values[:, ~blank]
        return values

    def _by_line(self, text: str) -> Iterator[Floats | str]:
        layout = self.layout
        rows: list[list[float | None]] = []
        for line in text.splitlines():
            cells = split(line.strip("\0\x1a\ufeff"), layout.separator)
            own = [cells[k] if k < len(cells) else "" for k in layout.columns]
            is_keyed = layout.is_indented and any(cells[:1])
            if not any(own) and not is_keyed:
                continue
            values = list(map(self._value, own, layout.columns, self.marks))
            is_words = None in values and not layout.holds_data(kinds(line, layout.separator))
            if is_keyed or is_words or line.startswith("#"):
                if rows:
                    yield np.array(rows).T
                rows = []
                yield line
            elif None in values:
                raise BadCellError(line, own[values.index(None)])
            else:
                rows.append(values)
        if rows:
            yield np.array(rows).T

    def _value(self, cell: str, k: int, mark: str) -> float | None:
        if k in self.clocks and cell:
            return self.clocks[k].seconds(cell)
        return measure(cell, self.units[k], mark) if k in self.units else number(cell, mark)

    def _arrow_type(self, k: int) -> pa.DataType:
        if (clock := self.clocks.get(k)) and clock.is_iso:
            return pa.timestamp("ns", "UTC" if clock.has_zone else None)
        return pa.binary() if clock or k in self.units else pa.float64()

    def _floats(self, column: pa.Array, k: int, mark: str) -> Floats:
        if column.type == pa.float64():
            return arrow.floats(column)
        if column.type != pa.binary():
            return arrow.seconds(column, self.clocks[k].origin_ns)
        values = [self._value(decoded(cell or b""), k, mark) for cell in column.to_pylist()]
        if None in values:
            raise pa.ArrowInvalid("a cell is no time or measure")
        return np.array(values, np.float64)


def _line_end(data: bytes, at: int) -> int:
    match = _LINE_END.search(data, at)
    return match.end() if match else len(data)


def _single_spaced(data: bytes) -> bytes:
    """Columns padded with spaces and tabs, as columns parted by one space."""
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    is_word = codes > ord(" ")
    codes = codes[(codes != ord(" ")) | np.append(is_word[1:], False)]
    return codes[(codes != ord(" ")) | np.append(False, codes[:-1] > ord(" "))].tobytes()
