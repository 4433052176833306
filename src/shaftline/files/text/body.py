"""The rows below the header, parsed a few megabytes at a time on a few threads."""

import math
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, pairwise
from typing import BinaryIO

import numpy as np

from shaftline.errors import InputError, warn
from shaftline.files.clock import STAMP, Clock
from shaftline.files.facts import Facts
from shaftline.files.numbers import number
from shaftline.files.stored import Chunk
from shaftline.files.text.cells import TEXT, kinds, split
from shaftline.files.text.parsing import BadCellError, Parser, decoded
from shaftline.files.text.titles import header_pairs
from shaftline.recording import Floats

BLOCK_BYTES = 2 << 20

_THREADS = min(4, os.cpu_count() or 1)
_TAIL_BYTES = 1 << 14


@dataclass
class Body:
    """`opened` gives the file's bytes afresh on each call, and the rows begin `offset` bytes in."""

    path: str
    opened: Callable[[], BinaryIO]
    offset: int
    header: list[str]
    parser: Parser
    facts: Facts

    def chunks(self) -> Iterator[Chunk]:
        notes: list[str] = []
        facts, rows = self.facts, 0
        for item in self._items():
            if isinstance(item, str):
                notes = [*notes[-100:], item]
            elif item.size:
                restarts = None
                if notes := [line for line in notes if not line.startswith("#")]:
                    self._refuse_another_table(notes[-1])
                    later = Facts(header_pairs(notes, self.parser.layout), self.parser.marks[0])
                    restarts, facts, rows = not _follows_on(facts, later, rows), later, 0
                yield Chunk(item, restarts=restarts)
                notes, rows = [], rows + item.shape[1]

    @cached_property
    def _first(self) -> tuple[list[Floats | str], bool]:
        """The first block, which finding the time axis and the rate both read, and whether more follow."""
        blocks = list(islice(self._blocks(), 2))
        return self._parsed(blocks[0]) if blocks else [], len(blocks) > 1

    def _items(self) -> Iterator[Floats | str]:
        first, has_more = self._first
        yield from first
        if not has_more:
            return
        from concurrent.futures import Future, ThreadPoolExecutor  # slow to import, and a small file needs none

        with ThreadPoolExecutor(_THREADS) as pool:
            pending: deque[Future[list[Floats | str]]] = deque()
            for block in islice(self._blocks(), 1, None):
                pending.append(pool.submit(self._parsed, block))
                if len(pending) > _THREADS:
                    yield from pending.popleft().result()
            for future in pending:
                yield from future.result()

    def _parsed(self, block: bytes) -> list[Floats | str]:
        items: list[Floats | str] = []
        try:
            for is_text, run in groupby(self.parser.parse(block), key=lambda item: isinstance(item, str)):
                parts = list(run)
                items += parts if is_text or len(parts) == 1 else [np.concatenate(parts, axis=1)]
        except BadCellError as error:
            line, cell = error.args
            raise InputError(
                f"{self.path}: line {self._line_number(line)} has {cell[:40]!r} where a number belongs; "
                "correct or clear it"
            ) from None
        return items

    def _blocks(self) -> Iterator[bytes]:
        """Whole lines."""
        with self.opened() as file:
            skipped, rest, tail = self.offset, b"", b""
            while data := file.read(BLOCK_BYTES):
                data, skipped = data[skipped:], max(0, skipped - len(data))
                newline = data.rfind(b"\n")
                if end := max(newline, data.rfind(b"\r", newline + 1)) + 1:
                    block, rest = b"".join((rest, memoryview(data)[:end])), b""
                    yield block
                    tail = block[-_TAIL_BYTES:]
                rest += data[end:]
                if len(rest) > 2 * BLOCK_BYTES:
                    raise InputError(f"{self.path}: has a line of several megabytes; export it again")
        if last := decoded(rest).strip("\0\x1a"):
            if _is_cut(decoded(tail).splitlines()[1:][-50:], last, self.parser):
                warn(f"{self.path}: its last line is cut short and is left out")
            else:
                yield rest

    def _refuse_another_table(self, last: str) -> None:
        layout = self.parser.layout
        row = kinds(last, layout.separator).ljust(layout.columns[-1] + 1)
        is_titles = len(layout.columns) > 1 and all(row[k] == TEXT for k in layout.columns)
        if (is_titles or last.startswith("[")) and last not in self.header:
            raise InputError(
                f"{self.path}: line {self._line_number(last)} starts a second table, with other titles; "
                "save each table in a file of its own"
            )

    def _line_number(self, line: str) -> int:
        lines = (own for block in self._blocks() for own in decoded(block).splitlines())
        return next((k for k, own in enumerate(lines, len(self.header) + 1) if own == line), 0)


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
