"""Reading delimited text, a few megabytes at a time."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from pathlib import Path
from typing import TextIO

import numpy as np

from shaftline.errors import InputError
from shaftline.files.clock import STAMP, Clock
from shaftline.files.columns import tabulate
from shaftline.files.decoding import encoding_of, warn
from shaftline.files.facts import Facts
from shaftline.files.numbers import number
from shaftline.files.stored import Chunk, Group, Stored, narrowed, numbered
from shaftline.files.text.cells import CLOCK, TEXT, kinds, split
from shaftline.files.text.layout import Layout, decimal_marks, find_layout, sample, with_decimal_commas
from shaftline.files.text.parsing import BadCellError, Parser
from shaftline.files.text.titles import header_pairs, read_titles
from shaftline.recording import Floats

BLOCK_CHARS = 4 << 20
HEAD_CHARS = 1 << 16
MOST_COLUMNS = 2048

_SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}


def read(path: str) -> Stored:
    with Path(path).open("rb") as file:
        encoding = encoding_of(path, file.read(HEAD_CHARS))
    stored = read_lines(path, partial(Path(path).open, encoding=encoding, errors="replace", newline=""))
    if stored is None:
        raise InputError(f"{path}: holds no rows of numbers; export the waveforms themselves, a column a channel")
    return stored


def read_lines(path: str, opened: Callable[[], TextIO]) -> Stored | None:
    """Read whatever text `opened` gives, which it must give afresh on each call."""
    ends, lines, layout = _head(path, opened)
    if layout is None:
        return None
    layout = with_decimal_commas(path, lines, layout)
    rows = [split(line, layout.separator) for line in sample(lines, layout.first_line)]
    decimal = next(filter(None, decimal_marks(rows, layout.columns)), "")
    layout, channels, facts = read_titles(lines, layout, decimal)
    stamps = {
        k: next(filter(STAMP.fullmatch, _column(lines, layout, k)), "0:00")
        for k in layout.columns
        if layout.pattern[k] == CLOCK
    }
    parser = Parser(layout, decimal_marks(rows, layout.columns), {k: Clock(stamp) for k, stamp in stamps.items()})
    body = _Body(path, opened, sum(map(len, ends[: layout.first_line])), lines[: layout.first_line], parser, facts)
    table = Group(
        tuple(channels),
        body.chunks,
        rate_hz=facts.rate_hz,
        start_s=facts.first("start"),
        stated_samples=int(facts.first("count")) or None,
    )
    rates = facts.rates_hz
    tables = [table]
    if facts.rate_hz is None and len(rates) == len(channels) and layout.is_indented:  # a rate for each column
        tables = [
            replace(
                narrowed(table, [k for k, own in enumerate(rates) if own == rate]), rate_hz=rate, stated_samples=None
            )
            for rate in dict.fromkeys(rates)
        ]
    groups = [group for table in tables for group in tabulate(path, table, time_unit=facts.text("time_unit"))]
    details = [_SEPARATOR_NAMES[layout.separator]] * (len(layout.pattern) > 1) + ["decimal commas"] * (decimal == ",")
    return Stored(", ".join(["text", *details]), [numbered(group) for group in groups])


def _head(path: str, opened: Callable[[], TextIO]) -> tuple[list[str], list[str], Layout | None]:
    """The first lines, with and without their ends, and more of them if they seem to be all header."""
    for size in (HEAD_CHARS, BLOCK_CHARS):
        with opened() as file:
            text = file.read(size)
        is_all = len(text) < size
        ends = text.splitlines(keepends=True)[: None if is_all else -1]
        lines = text.splitlines()[: len(ends)]
        is_wide = not ends or max(map(len, lines[-2:])) > 2 * MOST_COLUMNS
        if is_wide and max(map(text[-HEAD_CHARS:].rstrip().rpartition("\n")[2].count, ",;\t ")) > MOST_COLUMNS:
            raise InputError(f"{path}: has over {MOST_COLUMNS} columns; transpose it, so that a column is a channel")
        layout = find_layout(lines)
        if is_all or (layout and layout.pattern[0] != TEXT and layout.first_line < len(lines) // 2):
            break
    return ends, lines, layout


def _column(lines: list[str], layout: Layout, at: int) -> Iterator[str]:
    return ("".join(split(line, layout.separator)[at : at + 1]) for line in lines[layout.first_line :])


class _Body:
    """The rows below the header. The first block is kept once parsed: finding the time axis has read it already."""

    def __init__(
        self, path: str, opened: Callable[[], TextIO], offset: int, header: list[str], parser: Parser, facts: Facts
    ) -> None:
        self.path, self.opened, self.offset, self.header, self.parser = path, opened, offset, header, parser
        self.facts = facts
        self.first: list[Floats | str] | None = None
        self.is_short = False

    def chunks(self) -> Iterator[Chunk]:
        notes: list[str] = []
        facts, rows = self.facts, 0
        for item in self._items():
            if isinstance(item, str):
                notes = [*notes[-100:], item]
            elif item.size:
                restarts = None
                if notes := [line for line in notes if not line.startswith("#")]:
                    self._refuse_another_table(notes)
                    later = Facts(header_pairs(notes, self.parser.layout), self.parser.marks[0])
                    restarts, facts, rows = not _follows_on(facts, later, rows), later, 0
                yield Chunk(item, restarts=restarts)
                notes, rows = [], rows + item.shape[1]

    def _items(self) -> Iterator[Floats | str]:
        if self.first is None:
            self.first = self._parsed(next(self._blocks(), b""))
        yield from self.first
        if not self.is_short:
            blocks = self._blocks()
            next(blocks, None)
            for block in blocks:
                yield from self._parsed(block)

    def _parsed(self, block: bytes) -> list[Floats | str]:
        items: list[Floats | str] = []
        try:
            for is_text, run in groupby(self.parser.parse(block), key=lambda item: isinstance(item, str)):
                parts = list(run)
                items += parts if is_text or len(parts) == 1 else [np.concatenate(parts, axis=1)]
        except BadCellError as error:
            line, cell = error.args
            where = f"line {self._line_number(line)}"
            raise InputError(
                f"{self.path}: {where} has {cell[:40]!r} where a number belongs; correct or clear it"
            ) from None
        return items

    def _blocks(self) -> Iterator[bytes]:
        with self.opened() as file:
            file.read(self.offset)
            text, count = file.read(BLOCK_CHARS), 0
            while text:
                is_last = len(text) < BLOCK_CHARS
                rest = file.readline(BLOCK_CHARS)
                if len(rest) == BLOCK_CHARS:
                    raise InputError(f"{self.path}: has a line of over {BLOCK_CHARS >> 20} MB; export it again")
                text += rest
                self.is_short = is_last and not count
                yield (text if text[-1] in "\r\n" else self._without_cut_line(text)).encode()
                text, count = file.read(BLOCK_CHARS), count + 1

    def _without_cut_line(self, text: str) -> str:
        *before, last = text[-HEAD_CHARS:].rstrip("\0\x1a").splitlines() or [""]
        if not _is_cut(before[1:][-50:], last, self.parser):
            return text
        warn(f"{self.path}: its last line is cut short and is left out")
        return text[: text.rindex(last)]

    def _refuse_another_table(self, notes: list[str]) -> None:
        layout, last = self.parser.layout, notes[-1]
        row = kinds(last, layout.separator).ljust(layout.columns[-1] + 1)
        is_titles = len(layout.columns) > 1 and all(row[k] == TEXT for k in layout.columns)
        if (is_titles or last.startswith("[")) and last not in self.header:
            raise InputError(
                f"{self.path}: line {self._line_number(last)} starts a second table, with other titles; "
                "save each table in a file of its own"
            )

    def _line_number(self, line: str) -> int:
        with self.opened() as file:
            return next((k for k, own in enumerate(file, 1) if own.rstrip("\r\n") == line), 0)


def _follows_on(earlier: Facts, later: Facts, rows: int) -> bool:
    """Whether a segment's own header puts its start just where the segment before it ended."""
    if not earlier.rate_hz:
        return False
    advances_s = [later.first("start", math.nan) - earlier.first("start", math.nan)]
    stamps = [facts.texts["clock"][-1] for facts in (earlier, later) if facts.texts["clock"]]
    if len(stamps) == 2 and all(map(STAMP.fullmatch, stamps)):
        advances_s.append(Clock(stamps[0]).seconds(stamps[1]) or 0.0)
    return any(abs(advance_s * earlier.rate_hz - rows) < 0.5 + 1e-3 * rows for advance_s in advances_s)


def _is_cut(before: list[str], last: str, parser: Parser) -> bool:
    """A last line with no line end is whole unless it lacks cells, or its last number lacks digits."""
    layout = parser.layout
    at = layout.columns[-1]
    cells, rows = split(last, layout.separator), [split(line, layout.separator) for line in before]
    above = [row[at] for row in rows if len(row) > at and row[at] and number(row[at]) is not None]
    if len(cells) > at + 1 or len(above) < 3 or not re.match(r'[\s"]*[-+\d,;]', last):
        return False
    if len(cells) <= at or (value := number(cells[at])) is None or not cells[at].strip("-"):
        return all(len(row) > at and row[at] for row in rows[-3:])
    tails = {len(re.sub(r"^[+-]?\d*", "", cell)) for cell in above}
    if len(tails) == 1 and tails != {0}:
        return len(re.sub(r"^[+-]?\d*", "", cells[at])) < min(tails)
    values = [number(cell) or 0.0 for cell in above]
    is_shorter = len(cells[at]) < min(map(len, above[-3:]))
    return is_shorter and abs(value - values[-1]) > 2 * max(abs(b - a) for a, b in pairwise(values))
