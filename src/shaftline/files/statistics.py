"""Running figures of each channel, and an outline to plot, in memory that does not grow with the file."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shaftline.files.stored import Chunk, Group
from shaftline.recording import Floats

_POINTS = 4000
_FLAT_RUN = 10  # fewer samples than this at one extreme are a peak, not a rail


@dataclass(frozen=True)
class ChannelSummary:
    """`clipped` counts over-range marks, and samples that pile up at the channel's highest or lowest value."""

    name: str
    unit: str
    first: float | None
    last: float | None
    min: float | None
    max: float | None
    rms: float | None
    clipped: int
    missing: int


class Envelope(NamedTuple):
    """The least and greatest value of each channel in each stretch. `times` counts samples if there is no rate."""

    times: Floats
    lows: Floats
    highs: Floats


class Statistics:
    def __init__(self, group: Group, rate_hz: float | None) -> None:
        self.group, self.step = group, 1 / (rate_hz or 1)
        self.rows, self.start_s = 0, math.nan
        self._seen, self._stride = 0, 1
        self._first, self._last, self._low, self._high = np.full((4, len(group.channels)), np.nan)
        self._squares, self._count, self._over = np.zeros((3, len(group.channels)))
        self._rails = np.zeros((2, 2, len(group.channels)))  # low and high; at the extreme and just short of it
        self._outline = [Envelope(np.zeros(0), *np.zeros((2, len(group.channels), 0)))]

    def add(self, chunk: Chunk, over_range: NDArray[np.bool_]) -> None:
        count = chunk.values.shape[1]
        if not count:
            return
        times = chunk.times_s
        if times is None:
            start_s = self.group.start_s + self._seen * self.step if chunk.start_s is None else chunk.start_s
            times = start_s + np.arange(count) * self.step
        filled = ~np.isnan(chunk.values).all(axis=0) & ~np.isnan(times)
        if not self.rows and filled.any():
            self.start_s = float(times[filled.argmax()])
        self.rows, self._seen = self.rows + int(filled.sum()), self._seen + count
        self._over += over_range.sum(axis=1)
        values = np.where(over_range | ~filled, np.nan, chunk.values)
        for k, channel in enumerate(values):
            if len(known := channel[~np.isnan(channel)].astype(np.float64, copy=False)):
                self._add_channel(k, known)
        self._add_outline(Envelope(times, values, values))

    def summaries(self) -> list[ChannelSummary]:
        rms = np.sqrt(self._squares / np.where(self._count, self._count, np.nan))
        extremes, span = np.stack([self._low, self._high]), self._high - self._low
        at, near = self._rails[:, 0], self._rails[:, 1]
        # A rail at zero is a diode at work, and one with nothing near it is a logic level.
        piles = (at >= _FLAT_RUN) & (near > 0) & (at > 3 * near) & (np.abs(extremes) > 0.2 * span)
        full = np.abs(extremes) >= 0.9999 * (self.group.full_scale or np.inf)
        clipped = self._over + np.sum(at * (piles | full), axis=0)
        figures = {"first": self._first, "last": self._last, "min": self._low, "max": self._high, "rms": rms}
        return [
            ChannelSummary(
                channel.name,
                channel.unit,
                **{name: float(own[k]) if math.isfinite(own[k]) else None for name, own in figures.items()},
                clipped=int(clipped[k]),
                missing=int(self.rows - self._count[k] - self._over[k]),
            )
            for k, channel in enumerate(self.group.channels)
        ]

    def envelope(self) -> Envelope:
        return Envelope(*(np.concatenate(parts, axis=-1) for parts in zip(*self._outline, strict=True)))

    def _add_channel(self, k: int, known: Floats) -> None:
        self._first[k] = self._first[k] if self._count[k] else known[0]
        self._last[k] = known[-1]
        self._count[k] += len(known)
        self._squares[k] += np.einsum("i,i", known, known)
        low, high = np.fmin(self._low[k], known.min()), np.fmax(self._high[k], known.max())
        margin = 0.03 * (high - low)
        sides = ((low, self._low[k], known < low + margin), (high, self._high[k], known > high - margin))
        for rail, (extreme, before, near) in zip(self._rails, sides, strict=True):
            at = np.count_nonzero(known == extreme)
            rail[:, k] = rail[:, k] * (extreme == before) + (at, np.count_nonzero(near) - at)
        self._low[k], self._high[k] = low, high

    def _add_outline(self, part: Envelope) -> None:
        while self._seen > _POINTS * self._stride:
            self._outline, self._stride = [_thinned(self.envelope(), 2)], 2 * self._stride
        self._outline.append(_thinned(part, self._stride))


def _thinned(envelope: Envelope, stride: int) -> Envelope:
    starts = np.arange(0, len(envelope.times), stride)
    if not len(starts):
        return envelope
    return Envelope(
        envelope.times[starts],
        np.fmin.reduceat(envelope.lows, starts, axis=1),
        np.fmax.reduceat(envelope.highs, starts, axis=1),
    )
