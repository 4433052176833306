"""The recent currents, kept as running sums, so that a mean over any stretch costs the same at any sample rate."""

import math

import numpy as np

from shaftline.recording import Floats, Header
from shaftline.windings import PHASES

ENOUGH_RATE_HZ = 48e3  # 16 steps a cycle at 3 kHz; a faster source is averaged down toward it
LONGEST_CYCLE_S = 2.0
CYCLES_KEPT = 3
LARGEST_APPEND = 1 << 15


class History:
    """Time is counted in steps of `step_s` from `start_s`. The third current of a set with two probes is derived."""

    def __init__(self, header: Header, start_s: float) -> None:
        self._columns = [PHASES.index(name) for name in header.names]
        self._phases = 3 if max(self._columns) < 3 else 6
        self._derived = [column for column in range(self._phases) if column not in self._columns]
        self._stride = max(int(header.rate_hz // ENOUGH_RATE_HZ), 1)
        self._start_s, self._rate_hz = start_s, header.rate_hz
        self.step_s = self._stride / header.rate_hz
        self.longest_cycle = max(LONGEST_CYCLE_S / self.step_s, 1000)

        self._kept = math.ceil(CYCLES_KEPT * self.longest_cycle)
        self._sums = np.zeros((self._kept * 5 // 4 + LARGEST_APPEND + 2, self._phases + self._phases % 2))
        self._left_over: Floats = np.zeros((len(self._columns), 0))  # samples short of a whole step
        self._first = 0  # the step whose sum is in row 0
        self.length = 0

    def time_s(self, step: float) -> float:
        """The time of the last sample before `step`."""
        return self._start_s + max(math.ceil(step) * self._stride - 1, 0) / self._rate_hz

    def append(self, samples: Floats) -> None:
        """Add up to LARGEST_APPEND samples."""
        row = self.length - self._first + 1
        if row + LARGEST_APPEND >= len(self._sums):
            self._sums[: self._kept] = self._sums[row - self._kept : row]
            self._first, row = self._first + row - self._kept, self._kept

        if self._left_over.size:
            samples = np.hstack([self._left_over, samples])
        count = samples.shape[1] // self._stride
        whole, self._left_over = samples[:, : count * self._stride], samples[:, count * self._stride :].copy()
        if self._stride > 1:
            whole = whole.reshape(len(whole), count, self._stride) @ np.ones(self._stride)
        rows = self._sums[row : row + count]
        for column, steps in zip(self._columns, whole, strict=True):
            rows[:, column] = steps
        for column in self._derived:
            first, second = (other for other in range(column // 3 * 3, column // 3 * 3 + 3) if other != column)
            rows[:, column] = -rows[:, first] - rows[:, second]
        pairs = self._sums[row - 1 : row + count].view(np.complex128)  # as one number, two columns add in half the time
        np.cumsum(pairs, axis=0, out=pairs)
        self.length += count

    def means(self, edges: Floats) -> Floats:
        """The mean currents between successive `edges`, as (..., points, phases); zero before the start."""
        place = np.maximum(edges - self._first, 0)
        below = place.astype(np.intp)
        low, high = self._sums.take(below, axis=0), self._sums.take(below + 1, axis=0)
        sums = low + (high - low) * (place - below)[..., None]
        widths = (edges[..., 1:] - edges[..., :-1]) * self._stride
        return (sums[..., 1:, : self._phases] - sums[..., :-1, : self._phases]) / widths[..., None]
