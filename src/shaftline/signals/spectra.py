"""Power spectra, and their split into a broadband floor and the lines that stand on it. Frequencies are FFT bins."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from shaftline.recording import Floats

TAPER = 0.25  # of the window; a full Hann taper would throw away a third of the evidence
GRID_STEP = 0.005  # on the logarithmic grid, a change of speed is a shift
GRID_FIRST = 5.0
FLOOR_SPAN = 16  # bands
CONTRAST_SPAN = 61  # grid steps, against whose mean a line stands out
HARMONICS = np.round(np.log(np.arange(1, 25)) / GRID_STEP).astype(int)  # grid steps above the first


def centred(values: Floats) -> Floats:
    """Less their mean along the last axis."""
    return values - values.sum(axis=-1, keepdims=True) / values.shape[-1]


def power_spectrum(windows: Floats) -> Floats:
    """Power in each bin, along the last axis, of windows whose mean is zero."""
    sizes = np.abs(fft.rfft(windows * _tukey(windows.shape[-1]), overwrite_x=True))
    return np.square(sizes, out=sizes)


@lru_cache
def _tukey(count: int) -> Floats:
    from_edge = np.minimum(np.arange(count), count - np.arange(count)) / (count * TAPER / 2)
    taper = np.sin(np.pi / 2 * np.minimum(from_edge, 1)) ** 2
    return (taper * np.sqrt(2 / (count * taper @ taper))).astype(np.float32)


@lru_cache
def band_edges(top: int, step: float, narrowest: int) -> NDArray[np.intp]:
    """Edges of bands from bin 2 to `top`, each `step` of its frequency wide, but at least `narrowest` bins."""
    edges = [2]
    while (following := edges[-1] + max(narrowest, int(edges[-1] * step))) <= top:
        edges.append(following)
    return np.array(edges)


def band_means(power: Floats, edges: NDArray[np.intp]) -> Floats:
    return np.add.reduceat(power[..., : edges[-1]], edges[:-1], axis=-1) / (edges[1:] - edges[:-1]).astype(np.float32)


def centres(edges: NDArray[np.intp]) -> Floats:
    return (edges[:-1] + edges[1:] - 1) / 2


def floor_of(levels: Floats) -> Floats:
    """The median of each `FLOOR_SPAN` neighbours, at every half span: what is left without the lines."""
    half = FLOOR_SPAN // 2
    halves = levels[..., : levels.shape[-1] // half * half].reshape(*levels.shape[:-1], -1, half)
    spans = np.concatenate([halves[..., :-1, :], halves[..., 1:, :]], axis=-1)
    spans.sort()
    return (spans[..., half - 1] + spans[..., half]) / 2


def log_grid(top: float) -> Floats:
    return GRID_FIRST * np.exp(GRID_STEP * np.arange(int(np.log(top / GRID_FIRST) / GRID_STEP)))


def interpolate(values: Floats, places: Floats) -> Floats:
    """`values` at fractional `places` along the last axis."""
    below = np.minimum(places.astype(np.intp), max(values.shape[-1] - 2, 0))
    first = values.take(below, axis=-1)
    return first + (values.take(below + 1, axis=-1, mode="clip") - first) * (places - below).astype(np.float32)


def stretches(rows: Floats, firsts: NDArray[np.intp], count: int) -> Floats:
    """`count` values of each row from a place of its own, and zeros beyond the row's ends."""
    taken = np.zeros((len(rows), count), rows.dtype)
    for row, first, into in zip(rows, firsts.tolist(), taken, strict=True):
        values = row[max(first, 0) : max(first + count, 0)]
        into[max(-first, 0) :][: len(values)] = values
    return taken


def running_mean(values: Floats, span: int) -> Floats:
    """The mean of an odd `span` of neighbours along the last axis, the ends mirrored."""
    half = span // 2
    sums = np.cumsum(np.concatenate([values[..., half::-1], values, values[..., : -half - 1 : -1]], axis=-1), axis=-1)
    return (sums[..., span:] - sums[..., :-span]) / np.float32(span)


def harmonic_sum(lines: Floats) -> Floats:
    """For each frequency on the logarithmic grid, how strongly `lines` holds a harmonic series that begins there.

    Long series count for more than short ones, but less than in proportion, or every subharmonic would tie.
    """
    contrast = lines - running_mean(lines, CONTRAST_SPAN)
    count, sums = lines.shape[-1], np.zeros_like(contrast)
    for shift in HARMONICS[count > HARMONICS].tolist():
        sums[..., : count - shift] += contrast[..., shift:]
    return sums / series_weight(count)[:0:-1]


@lru_cache
def series_weight(most_steps: int) -> Floats:
    """What the sum of a series is divided by, for each number of grid steps that are left above its first line."""
    return (np.searchsorted(HARMONICS, np.arange(most_steps + 1)) + 2).astype(np.float32) ** 0.25
