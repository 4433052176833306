"""Whether a fast signal comes from the machine that a model knows.

A plain distance would refuse every new speed. So a signal is recognised in either of two ways: its spectrum has the
machine's ripples, whatever its slope, or it holds the machine's harmonic series, at whatever pitch. Only a signal that
had neither in training is held to a distance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shaftline.models.card import Watch
from shaftline.models.survey import Survey
from shaftline.recording import Floats
from shaftline.signals import spectra
from shaftline.signals.distances import Flags, nearest

LEAD = 10  # grid steps under the pitch at which a pattern begins
PATTERN_STEPS = 2 * ((LEAD + spectra.HARMONICS[-1] + LEAD) // 2)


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
    aligned = (spectra.stretches(lines, pitch - LEAD, PATTERN_STEPS) - 1).clip(0, 3)
    aligned -= spectra.running_mean(aligned, spectra.CONTRAST_SPAN)
    weight = spectra.series_weight(lines.shape[1]).take(lines.shape[1] - pitch, mode="clip")
    series = aligned[:, LEAD + spectra.HARMONICS].sum(axis=1) / weight
    outline = spectra.centred(np.sort(bands))
    return Traits(_ripples(bands, 9), _ripples(floor, 15), _unit(aligned[:, ::2] + aligned[:, 1::2]), outline), series


def likeness(windows: Traits, exemplars: Sequence[Floats], hidden: Flags | None = None) -> Likeness:
    """`hidden` (windows, exemplars) marks the exemplars that a window may not be compared with."""
    known = Traits(*exemplars)
    bands, floor = windows.band_ripples @ known.band_ripples.T, windows.floor_ripples @ known.floor_ripples.T
    pattern = windows.pattern @ known.pattern.T
    penalty = 0 if hidden is None else 2 * hidden
    return Likeness(
        fixed=((bands + floor) / 2 - penalty).max(axis=1),
        moving=(floor - penalty).max(axis=1) + (pattern - penalty).max(axis=1),
        distance=nearest(windows.outline, known.outline, hidden),
    )


def recognised(watch: Watch, like: Likeness, series: Floats) -> Flags:
    return (
        (like.fixed >= watch.fixed)
        | ((series >= watch.series) & (like.moving >= watch.moving))
        | (like.distance < watch.distance)
    )


def _ripples(levels: Floats, span: int) -> Floats:
    """Limited, so that one loud tone does not decide."""
    return _unit(np.tanh(2 * (levels - spectra.running_mean(levels, min(span, levels.shape[1] - 1 | 1)))))


def _unit(rows: Floats) -> Floats:
    centred = spectra.centred(rows)
    return centred / np.sqrt(np.vecdot(centred, centred)[:, None] + np.float32(1e-9))
