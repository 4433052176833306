"""What is measured of every window, whatever the method. Nothing here is learnt.

A survey is a structured array with a row a window. Input `k` has the fields `level{k}` and, if its window is long
enough for a spectrum, `bands{k}`, `floor{k}` and `lines{k}`. Spectra are natural logarithms of power. For
sound and vibration they are relative to the window's own mean, so that a change of gain changes `level{k}` alone.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaftline.models.card import Input
from shaftline.models.threads import one_thread
from shaftline.recording import Floats
from shaftline.signals import spectra

Survey = NDArray[Any]

FEWEST_FOR_SPECTRUM = 128  # samples in a window
MEAN, SPREAD, ROUGHNESS, SLOPE, LOWEST, HIGHEST = range(6)  # the columns of `level`; with a spectrum, the first two
DYNAMIC_RANGE = 1e-13  # of the window's power: the rounding of single precision
FLAT = 1e-6  # of the mean: a spread that is only its rounding
LINE_CAP = 3.0  # in the search for harmonics, so that one loud line does not outvote a series


class Axes:
    """The frequencies of one input's fields, in FFT bins."""

    def __init__(self, top: int) -> None:
        self.band_edges = spectra.band_edges(top, 0.08, min(8, max(top // 24, 2)))
        self.fine_edges = spectra.band_edges(top, spectra.GRID_STEP, 1)
        self.grid = spectra.log_grid(top)
        fine = spectra.centres(self.fine_edges)
        self.floor = spectra.floor_of(fine)
        self.grid_in_fine = np.interp(self.grid, fine, np.arange(len(fine)))
        self.grid_in_floor = np.interp(self.grid, self.floor, np.arange(len(self.floor)))


class Surveyor:
    def __init__(self, inputs: Sequence[Input], window_s: float) -> None:
        self.inputs, self.window_s = tuple(inputs), window_s
        self.axes = {
            k: Axes(int(one.band_hz * window_s))
            for k, one in enumerate(inputs)
            if one.samples(window_s) >= FEWEST_FOR_SPECTRUM
        }

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        widths = {f"level{k}": 2 if k in self.axes else 6 for k in range(len(self.inputs))}
        for k, axes in self.axes.items():
            widths[f"bands{k}"] = len(axes.band_edges) - 1
            widths[f"floor{k}"], widths[f"lines{k}"] = len(axes.floor), len(axes.grid)
        widths["series"] = max((len(axes.grid) for axes in self.axes.values()), default=1)
        return np.dtype([(name, np.float32, (width,)) for name, width in widths.items()])

    @one_thread()
    def __call__(self, windows: Sequence[Floats]) -> Survey:
        survey = np.empty(len(windows[0]), self.dtype)
        lines = np.zeros(survey["series"].shape, np.float32)
        for k, samples in enumerate(windows):
            level, mean = survey[f"level{k}"], samples.mean(axis=1)
            centred = samples - mean[:, None]
            spread = np.sqrt(np.vecdot(centred, centred) / centred.shape[1])
            level[:, MEAN], level[:, SPREAD] = mean, spread * (spread > FLAT * np.abs(mean))
            if k in self.axes:
                variance = np.square(np.where(level[:, SPREAD] > 0, spread, 1))[:, None]
                self._add_spectra(survey, k, spectra.power_spectrum(centred), variance)
                lines[:, : len(self.axes[k].grid)] += survey[f"lines{k}"].clip(0, LINE_CAP)
            else:
                level[:, ROUGHNESS:] = _course(samples, centred)
        survey["series"] = spectra.harmonic_sum(lines) if self.axes else 0
        return survey

    def _add_spectra(self, survey: Survey, k: int, power: Floats, variance: Floats) -> None:
        axes, least = self.axes[k], DYNAMIC_RANGE * variance + np.finfo(np.float32).tiny
        bands, fine = (np.log(spectra.band_means(power, edges) + least) for edges in (axes.band_edges, axes.fine_edges))
        floor = spectra.floor_of(fine)
        under = spectra.interpolate(floor, axes.grid_in_floor)
        survey[f"lines{k}"] = spectra.interpolate(fine, axes.grid_in_fine) - under
        for name, levels in (("bands", bands), ("floor", floor)):
            survey[f"{name}{k}"] = levels if self.inputs[k].keeps_level else spectra.centred(levels)


def _course(samples: Floats, centred: Floats) -> Floats:
    """What stands in for the spectrum of a slow signal: its roughness, slope, lowest and highest."""
    count, steps = centred.shape[1], np.diff(centred)
    roughness = np.sqrt(np.vecdot(steps, steps) / max(count - 1, 1))
    slope = np.vecdot(centred, np.linspace(-6 / count, 6 / count, count, dtype=np.float32))
    return np.column_stack([roughness, slope, samples.min(axis=1), samples.max(axis=1)])
