"""Changing the number of samples in a stretch of signal."""

import numpy as np

from shaftline.recording import Floats


def resample(samples: Floats, count: int) -> Floats:
    """The same stretch of time in `count` samples along the last axis, with nothing aliased.

    The line from the first sample to the last is taken out and put back, so that a drift does not ring.

    >>> resample(np.arange(4.0), 2)
    array([0., 2.])
    """
    given = samples.shape[-1]
    if given == count:
        return samples
    first, slope = samples[..., :1], (samples[..., -1:] - samples[..., :1]) / max(given - 1, 1)
    spectrum = np.fft.rfft(samples - first - slope * np.arange(given, dtype=samples.dtype), norm="forward")
    kept = spectrum[..., : (min(given, count) + 1) // 2]
    return (
        np.fft.irfft(kept, count, norm="forward")
        + first
        + slope * np.arange(count, dtype=samples.dtype) * given / count
    )
