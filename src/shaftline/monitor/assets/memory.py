"""What an asset remembers, in bounded space: its latest samples, and the trend of its health."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from shaftline.monitor.feed import Delivery
from shaftline.recording import Block, Header, Recording

MOST_VALUES = 1 << 19  # in a tape and so in an alarm's waveform: 2 MB on disk
TREND_POINTS = 300


class Tape:
    """The last `length_s` of a source's chosen channels, or less of a very fast one. Any thread may cut from it."""

    def __init__(self, header: Header, length_s: float) -> None:
        self.header = header
        self.length_s = min(length_s, MOST_VALUES / len(header.channels) / header.rate_hz)
        self._deliveries: deque[Delivery] = deque()

    @property
    def end_s(self) -> float:
        return self._deliveries[-1].end_s if self._deliveries else 0.0

    def add(self, delivery: Delivery) -> None:
        self._deliveries.append(delivery)
        while self._deliveries[0].end_s < delivery.block.start_s - self.length_s:
            self._deliveries.popleft()

    def cut(self, length_s: float, end_s: float) -> Recording | None:
        start_s, rate_hz = end_s - min(length_s, self.length_s), self.header.rate_hz
        pieces = []
        for _, block, block_end_s, _ in self._deliveries.copy():
            if block_end_s > start_s and block.start_s < end_s:
                first, last = (max(round((at_s - block.start_s) * rate_hz), 0) for at_s in (start_s, end_s))
                if (samples := block.samples[:, first:last]).size:
                    pieces.append(Block(samples, block.start_s + first / rate_hz, block.after_gap))
        return Recording.from_source(Pieces(self.header, pieces)) if pieces else None


@dataclass(frozen=True)
class Pieces:
    """Blocks in a list, as a source."""

    header: Header
    pieces: list[Block]

    def blocks(self) -> Iterator[Block]:
        return iter(self.pieces)


class Trend:
    """Means over spans of `span_s`, of which the latest are kept."""

    def __init__(self, span_s: float) -> None:
        self.span_s = span_s
        self._spans: deque[tuple[int, float, int]] = deque(maxlen=TREND_POINTS)

    def add(self, at_s: float, health: float) -> None:
        number = int(at_s // self.span_s)
        if self._spans and self._spans[-1][0] == number:
            _, total, count = self._spans[-1]
            self._spans[-1] = number, total + health, count + 1
        else:
            self._spans.append((number, health, 1))

    def points(self, now_s: float) -> list[float | None]:
        """A value a span up to the present one; None where nothing was judged."""
        means = {number: round(total / count, 3) for number, total, count in self._spans.copy()}
        last = int(now_s // self.span_s)
        return [means.get(number) for number in range(last - TREND_POINTS + 1, last + 1)]
