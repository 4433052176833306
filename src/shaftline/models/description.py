"""The default features: a survey seen at fixed frequencies, in orders of the machine's own pitch, and as levels.

The pitch is where the machine's strongest harmonic series begins. It need not be the shaft rate (on a thruster it
belongs to the commutation), but it is a fixed multiple of it, which is all that orders need.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shaftline.models.card import FeatureSettings, Profile
from shaftline.models.survey import HIGHEST, LOWEST, MEAN, ROUGHNESS, SLOPE, SPREAD, Survey, Surveyor
from shaftline.recording import Floats
from shaftline.signals import spectra

SETTINGS = FeatureSettings(name="description", version=1)

CELL, CELL_WIDTH = 8, 11  # grid steps between orders, and in each: they overlap, so that no line falls between two
FIRST_ORDER, CELLS = 1 / 64, 188  # up to the 28th harmonic
ORDERS = FIRST_ORDER * np.exp(spectra.GRID_STEP * CELL * np.arange(CELLS))
PITCH_LEEWAY = np.log(2.0) / spectra.GRID_STEP  # a series this far outside the known range counts for 1/e


class Field(NamedTuple):
    """Neighbouring columns of a description: their kind, their input, and their frequencies or orders, if any."""

    kind: str
    input: int
    columns: NDArray[np.intp]
    places: Floats | None = None


@lru_cache(maxsize=4)
def fields(surveyor: Surveyor) -> list[Field]:
    """The layout of a description. The pitch comes first."""
    layout: list[tuple[str, int, int | Floats]] = [("pitch", -1, 1)]
    for k, one in enumerate(surveyor.inputs):
        if one.keeps_level:
            layout.append(("level", k, surveyor.dtype[f"level{k}"].shape[0]))
        if axes := surveyor.axes.get(k):
            layout.append(("bands", k, spectra.centres(axes.band_edges) / surveyor.window_s))
            layout.append(("floor", k, axes.floor / surveyor.window_s))
            layout += [("lines", k, ORDERS), ("under", k, ORDERS)]
    described, first = [], 0
    for kind, k, places in layout:
        count = places if isinstance(places, int) else len(places)
        described.append(Field(kind, k, np.arange(first, first + count), None if isinstance(places, int) else places))
        first += count
    return described


def find_pitch(survey: Survey, pitch_range: tuple[float, float]) -> NDArray[np.intp]:
    """Each window's pitch, as a place on the grid. Speeds that training saw are preferred, and others allowed."""
    return (survey["series"] * _preference(survey["series"].shape[1], *pitch_range)).argmax(axis=1)


@lru_cache
def _preference(count: int, low: float, high: float) -> Floats:
    places = np.arange(count)
    return np.exp(-np.square((places - places.clip(low, high)) / PITCH_LEEWAY)).astype(np.float32)


def pitch_hz(log_pitch: Floats, window_s: float) -> Floats:
    """From a description's first column."""
    return spectra.GRID_FIRST * np.exp(log_pitch) / window_s


def describe(survey: Survey, pitch: NDArray[np.intp], surveyor: Surveyor, profile: Profile) -> Floats:
    """A row a window, laid out as `fields` says."""
    parts = [(pitch * spectra.GRID_STEP)[:, None]]
    for k, one in enumerate(surveyor.inputs):
        if one.keeps_level:
            parts.append(_levels(survey[f"level{k}"], *profile.resolution[k], fast=k in surveyor.axes))
        if axes := surveyor.axes.get(k):
            parts += [survey[f"bands{k}"], survey[f"floor{k}"]]
            parts += _in_orders(survey[f"lines{k}"], survey[f"floor{k}"], axes.grid_in_floor, pitch)
    return np.concatenate(parts, axis=1, dtype=np.float32)


def _levels(level: Floats, of_value: float, of_spread: float, *, fast: bool) -> Floats:
    """Linear below each resolution and logarithmic above, so that a current that goes as a power is a straight line.

    Of a fast signal only the mean and the RMS are kept: its spectrum says the rest.
    """
    if fast:
        return np.arcsinh(np.column_stack([level[:, MEAN], np.hypot(level[:, MEAN], level[:, SPREAD])]) / of_value)
    scales = np.empty(6, np.float32)
    scales[[MEAN, LOWEST, HIGHEST]], scales[[SPREAD, ROUGHNESS, SLOPE]] = of_value, of_spread
    return np.arcsinh(level / scales)


def _in_orders(lines: Floats, floor: Floats, grid_in_floor: Floats, pitch: NDArray[np.intp]) -> list[Floats]:
    """The tallest line in each order's cell, zero where that lies outside the band, and the floor under it."""
    first = pitch + round(np.log(FIRST_ORDER) / spectra.GRID_STEP)
    aligned = spectra.stretches(lines, first - CELL_WIDTH // 2, CELL * (CELLS - 1) + CELL_WIDTH)
    tallest = np.zeros((len(lines), CELLS), np.float32)
    for offset in range(CELL_WIDTH):
        np.maximum(tallest, aligned[:, offset::CELL][:, :CELLS], out=tallest)
    places = np.round(grid_in_floor).astype(np.intp).take(first[:, None] + CELL * np.arange(CELLS), mode="clip")
    return [tallest, floor[np.arange(len(floor))[:, None], places]]
