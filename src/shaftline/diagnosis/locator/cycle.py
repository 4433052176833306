"""Finds the electrical period in currents that may be faulty, noisy or changing speed.

Each candidate period is tried two ways. Do the last two cycles repeat? That holds for a steady drive, sound or not.
Did the current vector make one even turn? That holds for a sound drive even while it starts or its load steps.
"""

import math
from dataclasses import dataclass

import numpy as np

from shaftline.diagnosis.locator.history import History
from shaftline.recording import Floats
from shaftline.windings import AXES_RAD

SHORTEST_CYCLE = 12  # samples: a margin under the 16 that are promised
POINTS = 16
GRID = 1.04  # between candidate periods
NEARBY = GRID ** np.arange(-12.0, 13.0)

STEADY_MISMATCH = 0.04
CLOSE_MISMATCH = 0.1  # what the grid alone can leave of a steady cycle with strong harmonics
LOOSE_MISMATCH = 0.3
EVEN_TURN = 0.93  # an open switch leaves about 0.82, six-step commutation 0.955
LEAST_FUNDAMENTAL = 0.35  # of the alternating power; keeps out multiples of the period
LEAST_FUNDAMENTAL_IF_CLOSE = 0.12  # with a whole leg open, most of the power can be in the third harmonic
LEAST_ALTERNATING = 0.1  # of all power; keeps out ripple on a direct current
LEAST_KEPT = 0.35  # of the amplitude at shorter periods; keeps out aliases of a faster cycle
RIPPLE_HZ = 1000  # faster than this, a pattern that does not turn is taken for PWM ripple

_EDGES = np.linspace(-2, 0, 2 * POINTS + 1)
_TURN = np.exp(1j * math.tau * np.arange(POINTS) / POINTS)
_BOTH_WAYS = np.stack([_TURN, _TURN.conj()]) / POINTS
_MEAN_AND_FUNDAMENTAL = np.stack([np.ones(POINTS), math.sqrt(2) * _TURN.real, math.sqrt(2) * _TURN.imag]) / POINTS
_TO_VECTORS = np.kron(np.eye(2), np.exp(1j * np.array(AXES_RAD[:3]))[:, None])


@dataclass(frozen=True)
class Cycle:
    period: float  # in steps of the history
    mismatch: float  # between the last two cycles: 0 alike, 1 unrelated
    amplitude: float  # of a sine with the same power
    even_turn: bool = False  # found by the vector's turning, not by repetition

    @property
    def steady(self) -> bool:
        return self.mismatch < STEADY_MISMATCH


def follow_cycle(history: History, end: float, period: float, *, floor: float) -> Cycle | None:
    """The cycle that ends at `end`, if its period is near the last one."""
    periods = period * NEARBY
    return _best_cycle(
        history, end, periods[(periods >= SHORTEST_CYCLE) & (periods <= history.longest_cycle)], floor, 0
    )


def find_cycle(history: History, end: float, *, floor: float) -> Cycle | None:
    """The cycle that ends at `end`, whatever its period. Under the amplitude `floor`, only a turning vector counts."""
    count = math.log(min(end, history.longest_cycle) / SHORTEST_CYCLE, GRID)
    periods = SHORTEST_CYCLE * GRID ** np.arange(count)
    return _best_cycle(history, end, periods, floor, 1 / RIPPLE_HZ / history.step_s)


def _best_cycle(history: History, end: float, periods: Floats, floor: float, ripple_period: float) -> Cycle | None:
    if len(periods) < 3:
        return None
    both = history.means(end + periods[:, None] * _EDGES)
    before, now = both[:, :POINTS], both[:, POINTS:]
    phases = now.shape[-1]
    power = _power(now) / POINTS
    parts = _MEAN_AND_FUNDAMENTAL @ now
    alternating = power - _power(parts[:, :1])
    amplitude = np.sqrt(2 * power / phases)

    fundamental = _power(parts[:, 1:])
    possible = (fundamental > LEAST_FUNDAMENTAL_IF_CLOSE * alternating) & (alternating > LEAST_ALTERNATING * power)
    possible &= amplitude > LEAST_KEPT * np.maximum.accumulate(amplitude)
    if not possible.any():
        return None
    plausible = possible & (fundamental > LEAST_FUNDAMENTAL * alternating)
    mismatch = _power(now - before) / (2 * POINTS * np.maximum(alternating, 1e-200))
    allowed = (amplitude > floor) & (periods > ripple_period)
    best = _lowest(mismatch, plausible & allowed, LOOSE_MISMATCH)
    best = best or _lowest(mismatch, possible & allowed, CLOSE_MISMATCH)
    if best is None or mismatch[best] > STEADY_MISMATCH:
        vectors = now @ _TO_VECTORS[:phases, : phases // 3]
        unevenness = 1 - np.abs(_BOTH_WAYS @ (vectors / np.maximum(np.abs(vectors), 1e-300))).max(axis=(1, 2))
        turning = _lowest(unevenness, plausible, 1 - EVEN_TURN)
        if turning is not None:
            return Cycle(
                _refined(periods, unevenness, turning), float(mismatch[turning]), float(amplitude[turning]), True
            )
    return (
        None
        if best is None
        else Cycle(_refined(periods, mismatch, best), float(mismatch[best]), float(amplitude[best]))
    )


def _power(values: Floats) -> Floats:
    return np.einsum("cpk,cpk->c", values, values)


def _lowest(cost: Floats, allowed: np.ndarray, limit: float) -> int | None:
    """The best allowed candidate that is a true dip, not merely the end of the range."""
    dips = allowed[1:-1] & (cost[1:-1] < np.minimum(np.minimum(cost[:-2], cost[2:]), limit))
    return int(np.where(dips, cost[1:-1], np.inf).argmin()) + 1 if dips.any() else None


def _refined(periods: Floats, cost: Floats, index: int) -> float:
    """The bottom of the parabola through a dip."""
    left, middle, right = cost[index - 1 : index + 2].tolist()
    return float(periods[index]) * GRID ** ((left - right) / (2 * (left - 2 * middle + right)))
