"""Cutting the sources of one recording into windows that begin together, at the model's rates."""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shaftline.errors import InputError
from shaftline.models.card import Input
from shaftline.models.inputs import find_inputs
from shaftline.recording import Block, Floats, Header, Source
from shaftline.signals.resampling import resample

BATCH_SAMPLES = 1 << 19  # enough to spread the cost of a call, few enough to stay in the cache
LONGEST_WAIT_S = 60.0  # for the same window of a slower source
LARGEST = 1e15  # squares and their sums must fit in single precision


class Windows(NamedTuple):
    """`samples` has an array (windows, time) for each input. `start_s` is on the first source's time axis."""

    start_s: Floats
    samples: list[Floats]


class Windower:
    """Windows do not overlap and never span a gap. Each source is counted from its own first sample."""

    def __init__(
        self, inputs: Sequence[Input], window_s: float, headers: Sequence[Header], sensors: Sequence[str] = ()
    ) -> None:
        self._places = find_inputs(inputs, headers, sensors)
        self._lengths = [one.samples(window_s) for one in inputs]
        self._cutters = {
            source: _Cutter(headers[source], window_s, [p.channel for p in self._places if p.source == source])
            for source in sorted({place.source for place in self._places})
        }
        self._rows = [sum(p.source == place.source for p in self._places[:k]) for k, place in enumerate(self._places)]
        self._patience = max(round(LONGEST_WAIT_S / window_s), 1)
        self._ready: list[dict[int, tuple[float, Floats]]] = []
        self._batch = max(BATCH_SAMPLES // sum(self._lengths), 1)

    def add(self, block: Block, source: int = 0) -> None:
        if source not in self._cutters:
            return
        waiting = self._cutters[source].waiting
        for number in list(waiting)[: -self._patience]:
            del waiting[number]
        for number in self._cutters[source].cut(block):
            if all(number in cutter.waiting for cutter in self._cutters.values()):
                self._ready.append({k: cutter.waiting.pop(number) for k, cutter in self._cutters.items()})

    def take(self, *, only_full: bool = False) -> Iterator[Windows]:
        """The windows that are complete, in batches."""
        while len(self._ready) >= (self._batch if only_full else 1):
            batch, self._ready = self._ready[: self._batch], self._ready[self._batch :]
            samples = [
                resample(np.array([window[place.source][1][row] for window in batch]), length)
                for place, row, length in zip(self._places, self._rows, self._lengths, strict=True)
            ]
            for own, place in zip(samples, self._places, strict=True):
                own *= place.gain
            yield Windows(np.array([window[min(window)][0] for window in batch]), samples)

    def read(self, sources: Sequence[Source]) -> Iterator[Windows]:
        """All the windows of sources that end."""
        for _, source, block in heapq.merge(*(_timed(sources[k], k) for k in self._cutters), key=lambda item: item[0]):
            self.add(block, source)
            yield from self.take(only_full=True)
        yield from self.take()


def _timed(source: Source, number: int) -> Iterator[tuple[float, int, Block]]:
    first_s = None
    for block in source.blocks():
        first_s = block.start_s if first_s is None else first_s
        yield block.start_s - first_s, number, block


class _Cutter:
    """The windows of one source, numbered by their time."""

    def __init__(self, header: Header, window_s: float, channels: list[int]) -> None:
        self._header, self._window_s, self._channels = header, window_s, channels
        self._hop = window_s * header.rate_hz
        self._length = max(round(self._hop), 1)
        self._first_s: float | None = None
        self.waiting: dict[int, tuple[float, Floats]] = {}

    def cut(self, block: Block) -> list[int]:
        if self._first_s is None or block.after_gap:
            self._first_s = block.start_s if self._first_s is None else self._first_s
            self._stretch_s, self._count, self._dropped = block.start_s, 0, 0
            self._number = round((block.start_s - self._first_s) / self._window_s)
            self._held: list[Floats] = []
            self._received = 0
        samples = block.samples.take(self._channels, axis=0)
        if samples.size and max(samples.max(), -samples.min()) > LARGEST:
            raise InputError(f"{self._header.name}: holds values beyond {LARGEST:g}; cut or repair them")
        self._held.append(samples.astype(np.float32, copy=False))
        self._received += samples.shape[1]
        numbers = []
        while (start := round(self._count * self._hop)) + self._length <= self._received:
            held = self._held[0] if len(self._held) == 1 else np.concatenate(self._held, axis=1)
            self._held, self._dropped = [held[:, start - self._dropped :]], start
            numbers.append(self._number + self._count)
            self.waiting[numbers[-1]] = (
                self._stretch_s + start / self._header.rate_hz,
                self._held[0][:, : self._length],
            )
            self._count += 1
        return numbers
