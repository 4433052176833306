"""Mixing recorded noise into a signal."""

import numpy as np

from shaftline.recording import Floats


def add_noise(samples: Floats, noise: Floats, *, snr_db: float, rng: np.random.Generator) -> Floats:
    """Add a clip at the same rate, from a random place in it. The ratio is of variances, so offsets do not count.

    A short clip is played forwards and backwards in turn, which leaves no click at the joins.
    """
    loop = np.concatenate([noise, noise[::-1]])
    stretch = np.resize(np.roll(loop, -rng.integers(len(loop))), samples.shape[-1])
    stretch = stretch - stretch.mean()
    return samples + stretch * (samples.std() / max(stretch.std(), 1e-30) * 10 ** (-snr_db / 20))
