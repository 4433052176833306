"""The propeller paper's features: FFT magnitudes, each spectrum scaled to run from 0 to 1."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from shaftline.models.card import Input
from shaftline.recording import Floats

VERSION = 1


def extract(windows: Sequence[Floats], inputs: Sequence[Input], *, channels: Sequence[int], bins: int) -> Floats:
    """(windows, channels, bins), for the inputs at the places `channels`."""
    return np.stack([scaled_magnitudes(windows[k], bins) for k in channels], axis=1)


def scaled_magnitudes(samples: Floats, bins: int) -> Floats:
    """From the first bin above zero, so that a sensor's offset changes nothing, to half the sample rate.

    A spectrum of another length is fitted to `bins` by taking the tallest of each group, which loses no line.

    >>> scaled_magnitudes(np.array([3.0, 1.0, 3.0, 1.0]), 2)
    array([0., 1.])
    """
    magnitudes = np.abs(fft.rfft(samples))[..., 1:]
    if (given := magnitudes.shape[-1]) != bins:
        magnitudes = np.maximum.reduceat(magnitudes, np.arange(bins) * given // bins, axis=-1)
    magnitudes -= magnitudes.min(axis=-1, keepdims=True)
    tallest = magnitudes.max(axis=-1, keepdims=True)
    magnitudes /= np.where(tallest > 0, tallest, 1)
    return magnitudes
