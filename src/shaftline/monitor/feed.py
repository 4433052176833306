"""Reading one source for ever: retrying it, putting its blocks on one time axis, and noticing when it fails."""

import heapq
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import NamedTuple

from shaftline.models.windows import LARGEST
from shaftline.monitor.sources.base import BLOCK_S, Bookmark, Input, Mishap, Session, Trouble
from shaftline.recording import Block, Header

FAST_BLOCK_S = 0.5
FIRST_RETRY_S, LONGEST_RETRY_S = 0.25, 5.0
DRIFT = 1e-3  # by how much a source's clock may run slow
QUEUED_BLOCKS = 64  # for each source; beyond these it is made to wait, and its own buffer takes over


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
        size = math.ceil((FAST_BLOCK_S if self.fast else BLOCK_S) * header.rate_hz)
        if self._end_s is None or whole.after_gap:  # a gap is not waited out
            self._origin = time.monotonic() - whole.start_s
        for first in range(0, whole.samples.shape[1], size):
            after_gap = first == 0 and (whole.after_gap or (self._broken and self._end_s is not None))
            block = Block(whole.samples[:, first : first + size], whole.start_s + first / header.rate_hz, after_gap)
            end_s = block.start_s + block.samples.shape[1] / header.rate_hz
            late_s = time.monotonic() - self._origin - end_s
            if self.fast or late_s > self.settings.stall_s:
                self._origin += late_s
                yield from () if self.fast else [self._behind()]
            elif late_s < 0:
                time.sleep(-late_s)
            if self._session.stop.is_set():
                return
            yield self._deliver(header, block, end_s)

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
        yield self._deliver(header, Block(block.samples, start_s, after_gap), start_s + duration_s)

    def _behind(self) -> Trouble:
        reason = f"samples fell {self.settings.stall_s:g} s behind the clock; check the rate and the computer's load"
        return Trouble(Mishap.OVERRUN, reason)

    def _deliver(self, header: Header, block: Block, end_s: float) -> Delivery:
        self._end_s, self._broken = end_s, False
        self.elapsed_s += end_s - block.start_s
        return Delivery(header, block, end_s, self._origin + end_s)


class Intake:
    """Reads each feed in a thread of its own. Fast ones share a thread, which keeps them in step."""

    def __init__(self, feeds: Sequence[Feed], stop: Event) -> None:
        self._queue: Queue[tuple[Feed, News]] = Queue(QUEUED_BLOCKS * len(feeds))
        self._stop = stop
        streams = {feed: zip(repeat(feed), feed.news()) for feed in feeds}
        fast = heapq.merge(*(streams[feed] for feed in feeds if feed.fast), key=lambda item: item[0].elapsed_s)
        # A driver's read cannot be interrupted, so these threads must not keep the process alive.
        self._threads = [
            Thread(target=self._pass_on, args=[stream], name="source", daemon=True)
            for stream in [fast, *(streams[feed] for feed in feeds if not feed.fast)]
        ]
        for thread in self._threads:
            thread.start()

    def next(self, timeout_s: float) -> tuple[Feed, News] | None:
        try:
            return self._queue.get(timeout=timeout_s)
        except Empty:
            return None

    def close(self) -> None:
        self._stop.set()
        deadline = time.monotonic() + 1
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _pass_on(self, stream: Iterable[tuple[Feed, News]]) -> None:
        for item in stream:
            while not self._stop.is_set():
                try:
                    self._queue.put(item, timeout=0.1)
                    break
                except Full:
                    continue
