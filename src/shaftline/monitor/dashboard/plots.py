"""Samples reduced to what a screen can show."""

from typing import Any

import numpy as np

from shaftline.recording import Floats, Recording
from shaftline.signals import spectra

COLUMNS = 600
MOST_CHANNELS = 16


def waveform(recording: Recording, *, first_s: float = -np.inf, last_s: float = np.inf) -> dict[str, Any]:
    """The lowest and the highest sample in each column, so that no peak is lost."""
    times_s = recording.times_s
    first = min(int(np.searchsorted(times_s, first_s)), len(times_s) - 1)
    shown = slice(first, max(int(np.searchsorted(times_s, last_s)), first + 1))
    samples, times_s = recording.samples[:MOST_CHANNELS, shown], times_s[shown]
    starts = np.unique(np.linspace(0, len(times_s), COLUMNS, endpoint=False).astype(np.intp))
    lows, highs = np.minimum.reduceat(samples, starts, axis=1), np.maximum.reduceat(samples, starts, axis=1)
    channels = zip(recording.header.channels, lows, highs, strict=False)
    return {
        "times_s": times_s[starts].round(7).tolist(),
        "channels": [
            {"name": c.name, "unit": c.unit, "low": _short(low), "high": _short(high)} for c, low, high in channels
        ],
    }


def spectrum(recording: Recording) -> dict[str, Any]:
    """The tallest line in each band of a logarithmic axis, in dB under each channel's tallest."""
    samples = recording.samples[:MOST_CHANNELS].astype(np.float64)
    power = spectra.power_spectrum(samples - samples.mean(axis=1, keepdims=True)) if samples.shape[1] > 16 else None
    if power is None:
        return {"hz": [], "channels": []}
    edges = spectra.band_edges(power.shape[1], 0.015, 1)
    tallest = np.maximum.reduceat(power[:, : edges[-1]], edges[:-1], axis=1) + 1e-300
    levels_db = np.maximum(10 * np.log10(tallest / tallest.max(axis=1, keepdims=True)), -100)
    levels_db[~power.any(axis=1)] = -100
    return {
        "hz": (spectra.centres(edges) / recording.duration_s).round(3).tolist(),
        "channels": [
            {"name": n, "db": db.round(1).tolist()} for n, db in zip(recording.channels, levels_db, strict=False)
        ],
    }


def _short(values: Floats) -> list[float]:
    """Rounded to a thousandth of their range, which keeps the JSON small."""
    span = float(np.ptp(values)) or 1.0
    return values.astype(np.float64).round(3 - int(np.floor(np.log10(span)))).tolist()
