"""The inverter paper's features: the coefficient sequences of a wavelet packet transform of each current.

They keep their signs. Band energies would not do: an open upper switch and an open lower one have the same.
"""

from collections.abc import Sequence

import numpy as np
import pywt

from shaftline.models.card import Input
from shaftline.recording import Floats

VERSION = 1


def extract(windows: Sequence[Floats], inputs: Sequence[Input], *, wavelet: str, levels: int, steps: int) -> Floats:
    """(windows, inputs x 2 ** levels, steps): each input's bands in turn, from the lowest frequency up."""
    return np.concatenate([block_means(packets(samples, wavelet, levels), steps) for samples in windows], axis=1)


def packets(samples: Floats, wavelet: str, levels: int) -> Floats:
    """From (windows, time) to (windows, bands, coefficients). With an orthogonal wavelet no energy is lost."""
    bands = samples[:, None]
    for _ in range(levels):
        halves = np.stack(pywt.dwt(bands, wavelet, mode="periodization"), axis=2)
        halves[:, 1::2] = halves[:, 1::2, ::-1].copy()  # halving the rate mirrors every second band
        bands = halves.reshape(len(samples), 2 * bands.shape[1], -1)
    return bands


def block_means(sequences: Floats, steps: int) -> Floats:
    """Means of `steps` equal stretches along the last axis; values repeat where there are fewer than that."""
    edges = np.arange(steps + 1) * sequences.shape[-1] // steps
    return np.add.reduceat(sequences, edges[:-1], axis=-1) / np.maximum(np.diff(edges), 1).astype(sequences.dtype)
