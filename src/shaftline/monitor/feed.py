"""Reading one source for ever: retrying it, putting its blocks on one time axis, and noticing when it fails."""

import math
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from shaftline.models.windows import LARGEST
from shaftline.monitor.sources.base import Bookmark, Input, Mishap, Session, Trouble
from shaftline.recording import Block, Header

# A file comes in long blocks, which would hide a silence and hold up other sources. Each is cut to the longer of:
PIECE_S, PIECE_SAMPLES = 0.5, 100
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 5.0
DRIFT = 1e-3  # by how much a source's clock may run slow


class Delivery(NamedTuple):
    header: Header
    block: Block
    end_s: float
    taken_at: float  # when the last sample was taken, on the monotonic clock

    @property
    def duration_s(self) -> float:
        return self.end_s - self.block.start_s


class Ended(NamedTuple):
    """The source will give no more."""


News = Delivery | Trouble | Bookmark | Ended


def alike(first: Header, second: Header) -> bool:
    """Rates that were read off two files' time columns differ in their last digits."""
    return first is second or (first.channels == second.channels and abs(first.rate_hz / second.rate_hz - 1) < 1e-3)


def _cut(whole: Block, rate_hz: float, size: int, filled: int = 0) -> Iterator[Block]:
    """The first piece makes up what `filled` samples lack of `size`."""
    length = whole.samples.shape[1]
    for first, last in pairwise([0, *range(size - filled, length, size), length]):
        yield Block(whole.samples[:, first:last], whole.start_s + first / rate_hz, whole.after_gap and first == 0)


def _piece_samples(rate_hz: float) -> int:
    return max(math.ceil(PIECE_S * rate_hz), PIECE_SAMPLES)


class Feed:
    """A played source keeps its own times. A live one counts seconds from the start of the monitor."""

    def __init__(self, settings: Input, session: Session, *, fast: bool) -> None:
        self.settings, self.name, self._session = settings, session.name, session
        self.fast = fast and settings.played
        self.elapsed_s = 0.0
        self._waiting_since: float | None = None
        self._started = self._origin = math.nan  # `_origin` is the clock at time zero of the axis
        self._end_s: float | None = None
        self._broken = True
        self._filled = 0  # samples of a played block that was cut short by the end of what had been read

    def stalled(self, now: float) -> Trouble | None:
        since = self._waiting_since
        if self.fast or since is None or now - since < self.settings.stall_s:
            return None
        return Trouble(Mishap.STALLED, f"no sample has come for {self.settings.stall_s:g} s; check the sender")

    def news(self) -> Iterator[News]:
        self._started, retry_s = time.monotonic(), FIRST_RETRY_S
        while not self._session.stop.is_set():
            try:
                self._waiting_since = self._waiting_since or time.monotonic()
                for item in self._read():
                    retry_s = FIRST_RETRY_S
                    yield item
            except Exception as error:  # drivers' errors share no base class
                self._waiting_since = None
                yield Trouble(Mishap.FAILED, " ".join(str(error).split())[:300] or type(error).__name__)
            if not self.settings.retried:
                break
            self._broken = True
            self._session.stop.wait(retry_s)
            retry_s = min(2 * retry_s, LONGEST_RETRY_S)
        self._waiting_since = None
        yield Ended()

    def _read(self) -> Iterator[News]:
        for item in self.settings.stream(self._session):
            if isinstance(item, Header):
                header = item
                continue
            waited_s, self._waiting_since = time.monotonic() - (self._waiting_since or time.monotonic()), None
            if isinstance(item, Bookmark):
                self._session.bookmark = item.place
                yield item
            elif isinstance(item, Trouble):
                self._broken = True
                yield item
            elif not -LARGEST < item.samples.min() <= item.samples.max() < LARGEST:
                self._broken = True
                yield Trouble(Mishap.FAILED, "samples are huge or not numbers; check the format and the byte order")
            else:
                yield from self._play(header, item) if self.settings.played else self._place(header, item, waited_s)
            if self._session.stop.is_set():
                return
            self._waiting_since = time.monotonic()

    def _play(self, header: Header, whole: Block) -> Iterator[News]:
        rate_hz = header.rate_hz
        size = _piece_samples(rate_hz) if self.fast else self.settings.block_samples(self._session, rate_hz)
        if self._end_s is None or whole.after_gap:  # a gap is not waited out
            self._origin = time.monotonic() - whole.start_s
        if whole.after_gap or (self._broken and self._end_s is not None):
            whole, self._filled = replace(whole, after_gap=True), 0
        filled, self._filled = self._filled, (self._filled + whole.samples.shape[1]) % size
        for block in _cut(whole, rate_hz, size, filled):
            end_s = block.start_s + block.samples.shape[1] / rate_hz
            late_s = time.monotonic() - self._origin - end_s
            if self.fast or late_s > self.settings.stall_s:
                self._origin += late_s
                if not self.fast:
                    yield self._behind()
            elif late_s < 0:
                time.sleep(-late_s)
            if self._session.stop.is_set():
                return
            yield self._deliver(header, block)

    def _place(self, header: Header, block: Block, waited_s: float) -> Iterator[News]:
        now, duration_s = time.monotonic(), block.samples.shape[1] / header.rate_hz
        start_s = self._end_s or 0.0
        late = self.settings.clocked and now - self._origin - start_s - duration_s > self.settings.stall_s
        if late and not self._broken and waited_s < self.settings.stall_s:
            yield self._behind()
        if after_gap := self._broken or late or block.after_gap:
            clock_s = now - self._started - duration_s
            if self._end_s is not None or clock_s > self.settings.stall_s:  # a prompt first sample is time zero
                start_s = max(start_s, clock_s)
            self._origin = math.inf
        # No sample arrives before it is taken, so the promptest block so far tells when the others were.
        self._origin = min(self._origin + DRIFT * duration_s, now - start_s - duration_s)
        for piece in _cut(Block(block.samples, start_s, after_gap), header.rate_hz, _piece_samples(header.rate_hz)):
            yield self._deliver(header, piece)

    def _behind(self) -> Trouble:
        reason = f"samples fell {self.settings.stall_s:g} s behind the clock; check the rate and the computer's load"
        return Trouble(Mishap.OVERRUN, reason)

    def _deliver(self, header: Header, block: Block) -> Delivery:
        end_s = block.start_s + block.samples.shape[1] / header.rate_hz
        self._end_s, self._broken = end_s, False
        self.elapsed_s += end_s - block.start_s
        return Delivery(header, block, end_s, self._origin + end_s)
