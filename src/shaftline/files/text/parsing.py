"""Parsing the rows. Arrow does the work; only the few lines around anything that it rejects are read one by one."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv

from shaftline.files import arrow
from shaftline.files.clock import Clock
from shaftline.files.numbers import number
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


@dataclass(frozen=True)
class Parser:
    layout: Layout
    marks: list[str]
    clocks: dict[int, Clock]
    encoding: str

    def decoded(self, data: bytes) -> str:
        return data.decode(self.encoding, "replace")

    def parse(self, data: bytes) -> Iterator[Floats | str]:
        """Runs of rows as (columns, rows), and between them each line that holds no data."""
        try:
            yield self._by_arrow(data)
        except pa.ArrowInvalid:
            cuts = sorted({_line_end(data, len(data) * k // _PIECES) for k in range(1, _PIECES)} - {0, len(data)})
            if len(data) < _BY_LINE_BYTES or not cuts:
                yield from self._by_line(self.decoded(data))
            else:
                for start, end in pairwise([0, *cuts, len(data)]):
                    yield from self.parse(data[start:end])

    def _by_arrow(self, data: bytes) -> Floats:
        layout = self.layout
        types = {"0": pa.null()} if layout.is_indented else {}
        types |= {str(k): _arrow_type(self.clocks.get(k)) for k in layout.columns}
        decimal = "," if self.marks.count(",") > len(self.marks) / 2 else "."
        data = _single_spaced(data) if layout.separator == " " else data
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data if data.isascii() else data.replace("∞".encode(), b"inf")),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(len(layout.pattern)))),
                block_size=_ARROW_BLOCK_BYTES,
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
        for row, k, column in zip(values, layout.columns, columns, strict=True):
            if column.chunks:
                np.concatenate([_seconds_or_floats(part, self.clocks.get(k)) for part in column.chunks], out=row)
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
            values = [
                self.clocks[k].seconds(cell) if k in self.clocks and cell else number(cell, mark)
                for k, cell, mark in zip(layout.columns, own, self.marks, strict=True)
            ]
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


def _arrow_type(clock: Clock | None) -> pa.DataType:
    if clock is None:
        return pa.float64()
    return pa.timestamp("ns", "UTC" if clock.has_zone else None) if clock.is_iso else pa.string()


def _seconds_or_floats(column: pa.Array, clock: Clock | None) -> Floats:
    if clock is None:
        return arrow.floats(column)
    if clock.is_iso:
        return arrow.seconds(column, clock.origin_ns)
    seconds = [clock.seconds(cell) if cell else math.nan for cell in column.to_pylist()]
    if None in seconds:
        raise pa.ArrowInvalid("a cell is no time")
    return np.array(seconds, np.float64)


def _line_end(data: bytes, at: int) -> int:
    match = _LINE_END.search(data, at)
    return match.end() if match else len(data)


def _single_spaced(data: bytes) -> bytes:
    """Columns padded with spaces and tabs, as columns parted by one space."""
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    is_word = codes > ord(" ")
    codes = codes[(codes != ord(" ")) | np.append(is_word[1:], False)]
    return codes[(codes != ord(" ")) | np.append(False, codes[:-1] > ord(" "))].tobytes()
