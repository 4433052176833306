"""The one gate before every model: is the machine running, and is it the machine that the model knows?

A plain distance would refuse every new speed. So a signal is recognised in either of two ways: its spectrum has the
machine's ripples, whatever its slope, or it holds the machine's harmonic series, at whatever pitch. Only a signal that
had neither in training is held to a distance.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from shaftline.models.card import Profile, Watch
from shaftline.models.survey import MEAN, SPREAD, Survey, Surveyor
from shaftline.recording import Floats
from shaftline.signals import spectra

Flags = NDArray[np.bool_]

HARMONICS = np.round(np.log(np.arange(1, 25)) / spectra.GRID_STEP).astype(int)
LEAD = 10  # grid steps under the pitch at which a pattern begins
PATTERN_STEPS = 2 * ((LEAD + HARMONICS[-1] + LEAD) // 2)
MOST_FACTOR = 4.0  # of a current at a given speed: damage explains about 1.6, and the next range of a probe is 10


class State(IntEnum):
    JUDGED = 0
    IDLE = 1
    DEAD_SENSOR = 2
    UNRECOGNISED = 3
    REVERSED_PROBE = 4
    MISSCALED_PROBE = 5


class Traits(NamedTuple):
    """One input's windows, a row each. The three kinds of ripple have length 1, so a product is a correlation."""

    band_ripples: Floats
    floor_ripples: Floats
    pattern: Floats  # the lines from the pitch upwards
    outline: Floats  # the band levels in order of size


class Likeness(NamedTuple):
    """Of each window, to the nearest of some exemplars."""

    fixed: Floats
    moving: Floats
    distance: Floats


def traits(survey: Survey, k: int, pitch: NDArray[np.intp]) -> tuple[Traits, Floats]:
    """The traits of input `k`, and the strength of its harmonic series at the pitch."""
    bands, floor, lines = survey[f"bands{k}"], survey[f"floor{k}"], survey[f"lines{k}"]
    padded = np.zeros((len(lines), LEAD + survey["series"].shape[1] + PATTERN_STEPS), np.float32)
    padded[:, LEAD : LEAD + lines.shape[1]] = lines
    aligned = np.clip(sliding_window_view(padded, PATTERN_STEPS, axis=1)[np.arange(len(lines)), pitch] - 1, 0, 3)
    aligned -= spectra.running_mean(aligned, 61)
    in_band = np.searchsorted(HARMONICS, lines.shape[1] - pitch)
    series = aligned[:, LEAD + HARMONICS].sum(axis=1) / (in_band + 2) ** 0.25
    outline = np.sort(bands) - bands.mean(axis=1, keepdims=True)
    return Traits(_ripples(bands, 9), _ripples(floor, 15), _unit(aligned[:, ::2] + aligned[:, 1::2]), outline), series


def likeness(windows: Traits, exemplars: Sequence[Floats], hidden: Flags | None = None) -> Likeness:
    """`hidden` (windows, exemplars) marks the exemplars that a window may not be compared with."""
    bands, floor, pattern = (mine @ theirs.T for mine, theirs in zip(windows[:3], exemplars, strict=False))
    penalty = 0 if hidden is None else 2 * hidden
    return Likeness(
        fixed=((bands + floor) / 2 - penalty).max(axis=1),
        moving=(floor - penalty).max(axis=1) + (pattern - penalty).max(axis=1),
        distance=nearest(windows.outline, exemplars[3], hidden),
    )


def recognised(watch: Watch, like: Likeness, series: Floats) -> Flags:
    return (
        (like.fixed >= watch.fixed)
        | ((series >= watch.series) & (like.moving >= watch.moving))
        | (like.distance < watch.distance)
    )


def squared_distances(rows: Floats, points: Floats) -> Floats:
    return np.vecdot(rows, rows)[:, None] + np.vecdot(points, points) - 2 * rows @ points.T


def nearest(rows: Floats, exemplars: Floats, hidden: Flags | None = None) -> Floats:
    """The RMS difference from each row to the nearest exemplar."""
    squares = squared_distances(rows, exemplars)
    squares = squares if hidden is None else np.where(hidden, np.inf, squares)
    return np.sqrt(np.maximum(squares.min(axis=1), 0) / rows.shape[1])


def flat(survey: Survey, surveyor: Surveyor) -> Flags:
    """(windows, inputs)."""
    return np.column_stack([survey[f"level{k}"][:, SPREAD] == 0 for k in range(len(surveyor.inputs))])


def log_size(level: Floats) -> Floats:
    return np.log(np.hypot(level[:, MEAN], level[:, SPREAD]) + 1e-30)


def sizes(survey: Survey, surveyor: Surveyor) -> Floats:
    """How large each input with a spectrum is, (windows, inputs). A recorder's offset is no part of a sound."""
    levels = [(survey[f"level{k}"], surveyor.inputs[k].keeps_level) for k in surveyor.axes]
    return np.column_stack([level[:, SPREAD] + np.abs(level[:, MEAN]) * kept for level, kept in levels])


def shapes(survey: Survey, surveyor: Surveyor) -> Floats:
    """Every input's bands side by side, which is how an idle machine is known."""
    return np.hstack([survey[f"bands{k}"] for k in surveyor.axes])


def gate(
    survey: Survey, described: Floats, surveyor: Surveyor, profile: Profile
) -> tuple[NDArray[np.int8], NDArray[np.intp]]:
    """Each window's state, and the first input that is in doubt."""
    pitch = np.round(described[:, 0] / spectra.GRID_STEP).astype(np.intp)
    still = flat(survey, surveyor)
    strange, backwards, misscaled = np.zeros((3, *still.shape), bool)
    for k, draw in profile.draws.items():
        level, log_pitch = survey[f"level{k}"], described[:, 0]
        backwards[:, k] = draw.sign * level[:, MEAN] < draw.backwards - level[:, SPREAD] / 2
        size = log_size(level) - draw.slope * log_pitch
        unknown = 0 if profile.speeds is None else np.abs(log_pitch - np.clip(log_pitch, *profile.speeds))
        misscaled[:, k] = np.maximum(draw.low - size, size - draw.high) > np.log(MOST_FACTOR) + unknown
    for k, watch in profile.watches.items():
        own, series = traits(survey, k, pitch)
        strange[:, k] = ~recognised(watch, likeness(own, watch.exemplars), series)
    idle = still.all(axis=1)
    if profile.watches:
        quiet = (sizes(survey, surveyor) < profile.quiet_below).all(axis=1)
        idle |= quiet & strange[:, list(profile.watches)].all(axis=1)
    if profile.idle is not None:
        rows = shapes(survey, surveyor)
        at_rest, running = (nearest(rows, exemplars) for exemplars in profile.idle.exemplars)
        idle |= at_rest < np.minimum(running, profile.idle.distance)
    if (levels := profile.levels) is not None:
        mean, scale, exemplars = levels.exemplars
        far = nearest(standardised(described[:, 1:], mean, scale), exemplars) > levels.distance
        strange[far & ~(backwards | misscaled).any(axis=1)] = True
    doubts = np.hstack([still & profile.always_varies, strange, backwards, misscaled])  # in the order of `State`
    kind, doubted = np.divmod(doubts.argmax(axis=1), still.shape[1])
    states = np.where(idle, State.IDLE, np.where(doubts.any(axis=1), State.DEAD_SENSOR + kind, State.JUDGED))
    return states.astype(np.int8), doubted


def standardised(levels: Floats, mean: Floats, scale: Floats) -> Floats:
    """Limited, so that one channel that is far out is a fault to be named and not another machine."""
    return np.clip((levels - mean) * scale, -8, 8)


def _ripples(levels: Floats, span: int) -> Floats:
    """Limited, so that one loud tone does not decide."""
    return _unit(np.tanh(2 * (levels - spectra.running_mean(levels, min(span, levels.shape[1] - 1 | 1)))))


def _unit(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.sqrt(np.vecdot(centred, centred)[:, None] + np.float32(1e-9))
