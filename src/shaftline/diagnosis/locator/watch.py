"""Decides when the currents deserve a look.

A drive that repeats its last cycle has nothing new to show, so it is checked at ever longer intervals. Between these
checkpoints a cheap screen compares each current with the cycle before. It calls for a look at once where a phase rests
at zero that carried current then, and brings the next checkpoint forward on any other change.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shaftline.diagnosis.locator.cycle import SHORTEST_CYCLE, Cycle, find_cycle, follow_cycle
from shaftline.diagnosis.locator.history import LARGEST_APPEND, History
from shaftline.diagnosis.locator.levels import power
from shaftline.recording import Floats, Header

POINTS_PER_CYCLE = 32
LOOK_POINTS = 80

# Points between checkpoints. None is a whole number of cycles, so successive looks fall at different angles.
LOST_SPAN, SHORT_SPAN, LONGEST_SPAN = 8, 14, 500
HELD_CYCLES = 6  # a fault or a stall hides the period; the last one serves this long
SETTLING_CYCLES = 0.8
LIGHT = 0.25  # of the highest amplitude
LONGEST_SEARCH_GAP_S = 0.05
FLOOR = 0.05  # of the highest amplitude seen: under it, hum on one probe could pass for an open leg

NEAR_ZERO, CARRYING = 0.2, 0.25  # of the amplitude
CHANGE_POINTS = 6
LEAST_CHANGE = 0.06**2  # mean square, of the amplitude

_LOOK_EDGES = np.arange(-LOOK_POINTS, 1.0) / POINTS_PER_CYCLE


@dataclass(frozen=True)
class Look:
    """The last two and a half cycles, shaped (sets, 3, LOOK_POINTS)."""

    currents: Floats
    time_s: float  # of the last sample in it
    period_s: float
    checkpoint: bool
    cycle: Cycle | None  # at a checkpoint, if the drive was seen to turn
    settled: bool  # it had been running steadily until less than a cycle ago
    highest: float  # the highest amplitude that it has held
    light: bool  # its current is small beside that

    @property
    def frozen(self) -> bool:
        """No current moves at all: a recorder that has stuck, which with one phase near zero mimics an open switch."""
        last, before = self.currents[..., -1], self.currents[..., -2]
        return bool(np.abs(last - before).max() <= 1e-7 * np.abs(self.currents).max())


class Watcher:
    """Turns one unbroken stretch of samples into looks, which depend on no later sample."""

    def __init__(self, header: Header, start_s: float, *, highest: float = 0.0) -> None:
        self._history = History(header, start_s)
        self._cycle: Cycle | None = None  # the latest found, while it is followed or held
        self._seen_at = 0.0  # when it was found
        self.highest = highest  # the amplitude of steady running
        self._at = float(SHORTEST_CYCLE + 3)  # the last checkpoint, or the next search
        self._span = self._screened = 0  # points from the last checkpoint to the next, and those screened so far
        self._calm = False  # steady at the last checkpoint, and unchanged since
        self._calm_from = self._upset_at = -math.inf  # when the last calm began and ended

    def looks(self, samples: Floats) -> Iterator[Look]:
        for first in range(0, samples.shape[1], LARGEST_APPEND):
            self._history.append(samples[:, first : first + LARGEST_APPEND])
            while self._at <= self._history.length:
                if self._cycle is not None:
                    yield from self._screen(self._cycle)
                    if self._screened < self._span:
                        break
                    self._at += self._span * (self._cycle.period / POINTS_PER_CYCLE)
                yield from self._checkpoint()

    def _checkpoint(self) -> Iterator[Look]:
        history, last, floor = self._history, self._cycle, FLOOR * self.highest
        found = follow_cycle(history, self._at, last.period, floor=floor) if last else None
        found = found or find_cycle(history, self._at, floor=floor)
        unseen = self._at - max(self._seen_at, self._upset_at)  # the screen saw the cycle go on until it was upset
        if found:
            self._cycle, self._seen_at = found, self._at
            self._span = min(self._span * 7 // 4, LONGEST_SPAN) if self._calm and found.steady else SHORT_SPAN
            self.highest = max(self.highest, found.amplitude * found.steady)
        elif last and unseen < HELD_CYCLES * last.period:
            self._span = LOST_SPAN
        else:
            self._cycle, self._span = None, 0
            self._at += min(max(unseen / 5, 4), max(LONGEST_SEARCH_GAP_S / history.step_s, 32))
        self._upset_at = self._at if self._calm else self._upset_at
        if found and found.steady and not self._calm:
            self._calm_from = self._at
        self._screened, self._calm = 0, found is not None and found.steady
        if self._cycle:
            yield self._look(self._at, self._cycle.period, checkpoint=True, cycle=found)

    def _screen(self, cycle: Cycle) -> Iterator[Look]:
        point = cycle.period / POINTS_PER_CYCLE
        first, last = self._screened + 1, min(self._span, math.floor((self._history.length - self._at) / point))
        if last < first:
            return
        edges = self._at + np.arange(first - CHANGE_POINTS - POINTS_PER_CYCLE, last + 1) * point
        currents = self._history.means(edges) / cycle.amplitude
        now, before = currents[POINTS_PER_CYCLE:], currents[:-POINTS_PER_CYCLE]

        if self._calm:
            difference = now - before
            departure = power(difference[1:] + difference[:-1], 1) / 4  # as coarse as the mismatch
            recent = (departure[:-4] + departure[2:-2] + departure[4:]) / 3
            changed = np.flatnonzero(recent > 6 * cycle.mismatch + LEAST_CHANGE)
            if len(changed):
                upset = first + int(changed[0])
                self._span, self._calm = min(self._span, upset + LOST_SPAN), False
                self._upset_at = self._at + upset * point
                last = min(last, self._span)

        resting = np.abs(now[CHANGE_POINTS - 2 :]) < NEAR_ZERO
        missing = resting[1:] & resting[:-1] & (np.abs(before[CHANGE_POINTS - 1 :]) > CARRYING)
        self._screened = last
        for index in (first + np.flatnonzero(missing.any(axis=1))).tolist():
            if index <= min(last, self._span - 1):
                yield self._look(self._at + index * point, cycle.period, checkpoint=False, cycle=None)

    def _look(self, end: float, period: float, *, checkpoint: bool, cycle: Cycle | None) -> Look:
        currents = self._history.means(end + period * _LOOK_EDGES).T.reshape(-1, 3, LOOK_POINTS)
        calm_until = end if self._calm else min(end, self._upset_at)
        settled = end < calm_until + period and calm_until > self._calm_from + SETTLING_CYCLES * period
        light = self._cycle is not None and self._cycle.amplitude < LIGHT * self.highest
        time_s, period_s = self._history.time_s(end), period * self._history.step_s
        return Look(currents, time_s, period_s, checkpoint, cycle, settled, self.highest, light)
