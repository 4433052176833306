"""Judging a run of time stamps: even (though rounded, jittered or broken by gaps), or a solver's uneven steps."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from shaftline.recording import Floats

Indices = NDArray[np.intp]

CONTEXT_ROWS = 32

_SLOWER_RUN = 8  # long steps in a row
_SLOWEST = 1000  # times the usual step; rows further apart are a sleeping logger's


class Fit(NamedTuple):
    """The straight lines through even stamps. Each of `breaks` is the first row after a gap."""

    step_s: float
    scatter_s: float
    breaks: Indices


def quantile(values: Floats, share: float = 0.5) -> float:
    """The lower of two where it falls between them. NumPy's own take ten times as long, and import masked arrays."""
    at = int(share * (len(values) - 1))
    return float(np.partition(values, at)[at])


def context_rows(times_s: Floats) -> int:
    """How many rows to each side tell a gap from coarse rounding, which repeats a stamp and then leaps."""
    changes = times_s[1:] != times_s[:-1]
    if changes.all():
        return CONTEXT_ROWS
    return max(CONTEXT_ROWS, 2 * int(np.diff(np.flatnonzero(changes), prepend=-1, append=len(changes)).max()))


def even_rate(times_s: Floats, stated_hz: float | None) -> float | None:
    """The rate of even stamps, or None. Of the rates that fit, the stated or the roundest one is taken."""
    fit = _best_fit(times_s)
    if fit is None:
        return None
    longest = max(end - first for first, end in pairwise([0, *fit.breaks.tolist(), len(times_s)]))
    doubt_s = 2 * fit.scatter_s / longest + 1e-11 * fit.step_s
    rounder = (rate for n in range(12) for rate in (float(f"{1 / fit.step_s:.{n}e}"), 1 / float(f"{fit.step_s:.{n}e}")))
    rate_hz = next((r for r in (stated_hz, *rounder) if r and abs(1 / r - fit.step_s) <= doubt_s), 1 / fit.step_s)
    return float(f"{rate_hz:.13g}")


def fit_even(times_s: Floats, step_s: float) -> Fit | None:
    """Fit lines of about `step_s` a row, or None if the stamps stray from them by more than rounding or jitter."""
    rows = np.arange(len(times_s), dtype=np.float64)
    lateness = times_s - times_s[0] - rows * step_s
    if (scatter_s := float(lateness.max() - lateness.min())) < 1e-5 * step_s:
        return Fit(step_s, scatter_s, np.zeros(0, np.intp))
    steps = np.diff(times_s)
    breaks = _lasting_shifts(lateness, steps, step_s, context_rows(times_s))
    if _slows_down(breaks, steps, step_s):
        return None
    steps = np.delete(steps, breaks - 1)
    if len(breaks) > 1 + len(times_s) // 10 or not len(steps) or not _rounded_or_jittered(steps, step_s):
        return None
    starts = np.append(0, breaks)
    lengths = np.diff(starts, append=len(times_s))
    rows, lateness = (x - np.repeat(np.add.reduceat(x, starts) / lengths, lengths) for x in (rows, lateness))
    drift_s = float(np.sum(rows * lateness) / np.sum(rows * rows))
    scatter_s = float(np.abs(lateness - drift_s * rows).max())
    allowed_s = max(step_s, float(steps.max()))
    if scatter_s > allowed_s or abs(drift_s) > 0.03 * step_s + allowed_s / lengths.max():
        return None
    return Fit(step_s + drift_s, scatter_s, breaks)


def uneven_rate(times_s: Floats) -> float | None:
    """A rate to resample at: that of the usual step, kept between the mean rate and four times it."""
    steps = np.delete(np.diff(times_s), uneven_breaks(times_s) - 1)
    if not np.any(steps > 0):
        return None
    steps = steps[steps > 0]
    return float(f"{1 / np.clip(quantile(steps), steps.mean() / 4, steps.mean()):.4g}")


def uneven_breaks(times_s: Floats) -> Indices:
    """A solver lengthens its steps by degrees. A lone step far beyond all the others is a gap."""
    steps = np.diff(times_s)
    if not len(steps):
        return np.zeros(0, np.intp)
    beside = np.maximum(np.append(steps[1:], 0), np.append(0, steps[:-1]))
    long_step = quantile(steps, 0.98)
    return np.flatnonzero((steps < 0) | ((steps > 5 * long_step) & (steps > 3 * beside) & (long_step > 0))) + 1


def _best_fit(times_s: Floats) -> Fit | None:
    """Rounded stamps show their step only over many rows, and stamps with rows lost only from one row to the next."""
    steps = np.diff(times_s)
    usual_s = quantile(steps)
    exact = fit_even(times_s, usual_s) if usual_s > 0 else None
    if exact and not len(exact.breaks):
        return exact
    lag = max(1, min(context_rows(times_s), len(times_s) // 3))
    spans = times_s[lag:] - times_s[:-lag]
    usual_span, tick = quantile(spans), steps[steps > 0].min(initial=np.inf)
    mean_s = float(spans[np.abs(spans - usual_span) < 1.5 * tick].mean()) / lag
    rounded = fit_even(times_s, mean_s) if mean_s > 0 else None
    if exact is None or rounded is None:
        return exact or rounded
    explains_more = len(exact.breaks) - len(rounded.breaks) > 3 and rounded.scatter_s < 0.55 * usual_s
    return rounded if explains_more else exact


def _lasting_shifts(lateness: Floats, steps: Floats, step_s: float, context: int) -> Indices:
    """Jitter and rounding are made up for within a few rows; a gap leaves all that follows late."""
    suspects = np.flatnonzero((steps > 1.5 * step_s) | (steps < 0)) + 1
    if not len(suspects):
        return suspects
    # Where time starts over, the rows beyond say nothing about a gap before it, so those leaps are taken out first.
    restarts = np.flatnonzero(steps < -2 * step_s) + 1
    leaps = np.zeros_like(lateness)
    leaps[restarts] = steps[restarts - 1] - step_s
    windows = sliding_window_view(np.pad(lateness - np.cumsum(leaps), context, mode="edge"), context)
    shifts = windows[suspects + context].min(axis=1) - windows[suspects].max(axis=1)
    return np.union1d(suspects[shifts > 0.5 * step_s], restarts)


def _slows_down(breaks: Indices, steps: Floats, step_s: float) -> bool:
    """One long step after another is a stretch at a lower rate, and not a gap after every row."""
    long = breaks[(steps[breaks - 1] > 0) & (steps[breaks - 1] < _SLOWEST * step_s)]
    return bool(np.any(long[_SLOWER_RUN:] - long[:-_SLOWER_RUN] == _SLOWER_RUN))


def _rounded_or_jittered(steps: Floats, step_s: float) -> bool:
    errors = steps / step_s - 1
    # Jitter errs both ways, while a solver that stops at events only ever cuts a step short.
    is_jittered = np.mean(np.abs(errors) < 0.5) > 0.9 and np.sum(errors < -0.4) <= 2 + 3 * np.sum(errors > 0.3)
    repeats = np.mean(steps == 0)
    if is_jittered or repeats > 0.55:
        return True
    tick = np.abs(steps[steps != 0]).min()
    is_digit = any(abs(power - round(power)) < 0.005 for power in (np.log10(tick), np.log2(tick)))
    on_ticks = is_digit and tick > step_s / 20 and np.all(np.abs(steps / tick - np.round(steps / tick)) < 0.02)
    return bool(on_ticks and (repeats > 0.1 or np.all(np.abs(steps - step_s) < 1.01 * tick)))
