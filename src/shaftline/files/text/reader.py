"""Reading delimited text, a few megabytes at a time."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO

from shaftline.errors import InputError
from shaftline.files.clock import STAMP, Clock
from shaftline.files.columns import tabulate
from shaftline.files.decoding import encoding_of, unpacked
from shaftline.files.stored import Group, Stored, narrowed, numbered
from shaftline.files.text.body import Body
from shaftline.files.text.cells import BLANK, CLOCK, TEXT, split
from shaftline.files.text.layout import Layout, cell_units, decimal_marks, find_layout, sample, with_decimal_commas
from shaftline.files.text.parsing import Parser, decoded
from shaftline.files.text.titles import read_titles

MOST_COLUMNS = 2048

_LOOKS_BYTES = (1 << 14, 1 << 18, 1 << 22)
_SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}


def read(path: str) -> Stored:
    with unpacked(path) as file:
        encoding = encoding_of(path, file.read(_LOOKS_BYTES[0]))

    def opened() -> Any:
        file = unpacked(path)
        return file if encoding == "utf-8" else codecs.EncodedFile(file, "utf-8", encoding, errors="replace")

    stored = read_lines(path, opened)
    if stored is None:
        raise InputError(f"{path}: holds no rows of numbers; export the waveforms themselves, a column a channel")
    return stored


def read_lines(path: str, opened: Callable[[], BinaryIO]) -> Stored | None:
    """Read the UTF-8 that `opened` gives, which it must give afresh on each call."""
    stored, lines, layout = _head(path, opened)
    if layout is None:
        return None
    sampled = sample(lines, layout.first_line)
    layout = with_decimal_commas(path, lines, sampled, layout)
    rows = [split(line, layout.separator) for line in sampled]
    decimal = next(filter(None, decimal_marks(rows, layout.columns)), "")
    layout, channels, facts = read_titles(lines, layout, decimal)
    stamps = {
        k: next(filter(STAMP.fullmatch, _column(lines, layout, k)), "0:00")
        for k in layout.columns
        if layout.pattern[k] == CLOCK
    }
    clocks = {k: Clock(stamp) for k, stamp in stamps.items()}
    units = cell_units(rows, tuple(k for k in layout.columns if k not in clocks))
    channels = [replace(one, unit=units.get(k, one.unit)) for k, one in zip(layout.columns, channels, strict=True)]
    parser = Parser(layout, decimal_marks(rows, layout.columns), clocks, units)
    body = Body(path, opened, sum(map(len, stored[: layout.first_line])), lines[: layout.first_line], parser, facts)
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


def _head(path: str, opened: Callable[[], BinaryIO]) -> tuple[list[bytes], list[str], Layout | None]:
    """The first lines, as stored and as text, and more of them if they are few or seem to be all header."""
    for size in _LOOKS_BYTES:
        with opened() as file:
            data = file.read(size)
            is_all = not file.read(1)
        stored = data.splitlines(keepends=True)
        if max(map(b"".join(stored[-2:]).count, b",;\t")) > 2 * MOST_COLUMNS:
            raise InputError(f"{path}: has over {MOST_COLUMNS} columns; transpose it, so that a column is a channel")
        stored = stored if is_all else stored[:-1]
        lines = decoded(data).replace("\r\n", "\n").replace("\r", "\n").split("\n")[: len(stored)]
        layout = find_layout(lines)
        if is_all or (layout and _is_settled(layout, len(lines), is_first_look=size == _LOOKS_BYTES[0])):
            break
    return stored, lines, layout


def _is_settled(layout: Layout, line_count: int, *, is_first_look: bool) -> bool:
    may_fill_later = is_first_look and BLANK in layout.pattern[layout.columns[0] :]
    return layout.pattern[0] != TEXT and line_count > max(2 * layout.first_line, 100) and not may_fill_later


def _column(lines: list[str], layout: Layout, at: int) -> Iterator[str]:
    return ("".join(split(line, layout.separator)[at : at + 1]) for line in lines[layout.first_line :])
