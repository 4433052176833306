"""The recent currents, kept as running sums, so that a mean over any stretch costs the same at any sample rate."""

import math

import numpy as np

from shaftline.recording import Floats, Header
from shaftline.windings import PHASES

HIGHEST_RATE_HZ = 100e3  # a faster source is averaged down to this
LONGEST_CYCLE_S = 2.0
CYCLES_KEPT = 3
LARGEST_APPEND = 1 << 15


class History:
    """Time is counted in steps of `step_s` from `start_s`. The third current of a set with two probes is derived."""

    def __init__(self, header: Header, start_s: float) -> None:
        self._columns = [PHASES.index(name) for name in header.names]
        self._phases = 3 if max(self._columns) < 3 else 6
        self._derived = [column for column in range(self._phases) if column not in self._columns]
        self._stride = math.ceil(header.rate_hz / HIGHEST_RATE_HZ)
        self._start_s, self._rate_hz = start_s, header.rate_hz
        self.step_s = self._stride / header.rate_hz
        self.longest_cycle = max(LONGEST_CYCLE_S / self.step_s, 1000)

        self._kept = math.ceil(CYCLES_KEPT * self.longest_cycle)
        self._sums = np.zeros((self._kept * 5 // 4 + LARGEST_APPEND + 2, self._phases))
        self._total = np.zeros(len(self._columns))
        self._samples = 0
        self._first = 0  # the step whose sum is in row 0

    @property
    def length(self) -> int:
        return self._samples // self._stride

    def time_s(self, step: float) -> float:
        """The time of the last sample before `step`."""
        return self._start_s + max(math.ceil(step) * self._stride - 1, 0) / self._rate_hz

    def append(self, samples: Floats) -> None:
        """Add up to LARGEST_APPEND samples."""
        row = self.length - self._first + 1
        if row + LARGEST_APPEND >= len(self._sums):
            self._sums[: self._kept] = self._sums[row - self._kept : row]
            self._first, row = self._first + row - self._kept, self._kept

        sums = samples.astype(np.float64, order="C")
        sums[:, 0] += self._total
        np.cumsum(sums, axis=1, out=sums)
        whole = sums[:, (-self._samples - 1) % self._stride :: self._stride]
        rows = self._sums[row : row + whole.shape[1]]
        rows[:, self._columns] = whole.T
        for column in self._derived:
            first, second = (other for other in range(column // 3 * 3, column // 3 * 3 + 3) if other != column)
            rows[:, column] = -rows[:, first] - rows[:, second]
        self._total = sums[:, -1].copy()
        self._samples += samples.shape[1]

    def means(self, edges: Floats) -> Floats:
        """The mean currents between successive `edges`, as (..., points, phases); zero before the start."""
        place = np.maximum(edges - self._first, 0)
        below = place.astype(np.intp)
        low, high = self._sums.take(below, axis=0), self._sums.take(below + 1, axis=0)
        sums = low + (high - low) * (place - below)[..., None]
        widths = (edges[..., 1:] - edges[..., :-1]) * self._stride
        return (sums[..., 1:, :] - sums[..., :-1, :]) / widths[..., None]
