"""Power spectra, and their split into a broadband floor and the lines that stand on it. Frequencies are FFT bins."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from shaftline.recording import Floats

TAPER = 0.25  # of the window; a full Hann taper would throw away a third of the evidence
GRID_STEP = 0.005  # on the logarithmic grid, a change of speed is a shift
GRID_FIRST = 5.0
FLOOR_SPAN = 16  # bands


def power_spectrum(centred: Floats) -> Floats:
    """Power in each bin, along the last axis, of windows whose mean is zero."""
    spectrum = fft.rfft(centred * _tukey(centred.shape[-1]), overwrite_x=True)
    return np.square(np.abs(spectrum))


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
    return np.add.reduceat(power[..., : edges[-1]], edges[:-1], axis=-1) / np.diff(edges).astype(np.float32)


def centres(edges: NDArray[np.intp]) -> Floats:
    return (edges[:-1] + edges[1:] - 1) / 2


def floor_of(levels: Floats) -> Floats:
    """The median of each `FLOOR_SPAN` neighbours, at every half span: what is left without the lines."""
    ordered = np.sort(sliding_window_view(levels, FLOOR_SPAN, axis=-1)[..., :: FLOOR_SPAN // 2, :])
    return (ordered[..., FLOOR_SPAN // 2 - 1] + ordered[..., FLOOR_SPAN // 2]) / 2


def log_grid(top: float) -> Floats:
    return GRID_FIRST * np.exp(GRID_STEP * np.arange(int(np.log(top / GRID_FIRST) / GRID_STEP)))


def interpolate(values: Floats, places: Floats) -> Floats:
    """`values` at fractional `places` along the last axis."""
    below = np.minimum(places.astype(np.intp), max(values.shape[-1] - 2, 0))
    first = values.take(below, axis=-1)
    return first + (values.take(below + 1, axis=-1, mode="clip") - first) * (places - below).astype(np.float32)


def running_mean(values: Floats, span: int) -> Floats:
    """The mean of an odd `span` of neighbours along the last axis, the ends mirrored."""
    half = span // 2
    sums = np.cumsum(np.concatenate([values[..., half::-1], values, values[..., : -half - 1 : -1]], axis=-1), axis=-1)
    return (sums[..., span:] - sums[..., :-span]) / np.float32(span)


def harmonic_sum(lines: Floats, harmonics: int = 24) -> Floats:
    """For each frequency on the logarithmic grid, how strongly `lines` holds a harmonic series that begins there.

    Long series count for more than short ones, but less than in proportion, or every subharmonic would tie.
    """
    contrast = lines - running_mean(lines, 61)
    count = lines.shape[-1]
    sums, terms = np.zeros_like(contrast), np.full(count, 2, np.float32)
    for shift in np.round(np.log(np.arange(1, harmonics + 1)) / GRID_STEP).astype(int):
        if shift < count:
            sums[..., : count - shift] += contrast[..., shift:]
            terms[: count - shift] += 1
    return sums / terms**0.25
