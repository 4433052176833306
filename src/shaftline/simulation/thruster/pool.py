"""From forces on the thruster to pressure at a hydrophone 0.9 m away, 0.3 m under the surface of a pool."""

import numpy as np

from shaftline.recording import Floats

SOUND_M_S = 1480.0
RANGE_M, DEPTH_M = 0.9, 0.3
CUT_OFF_HZ = 185.0  # a pool 2 m deep carries no lower sound
REVERBERATION_S = 0.25  # to fall by 60 dB
HOUSING_MODES = ((620.0, 0.05), (1750.0, 0.04), (3400.0, 0.03), (5100.0, 0.03))  # Hz and damping; not published
TAPS = 4096
LEAD = 64  # samples of delay, which keep the band-limited response causal


def responses(rate_hz: float, rng: np.random.Generator) -> Floats:
    """Impulse responses in Pa/N, for a force on the water and for one on the housing. Each is a new placing."""
    hertz = np.fft.rfftfreq(TAPS, 1 / rate_hz)
    wavenumber = 2 * np.pi * hertz / SOUND_M_S
    range_m, depth_m = RANGE_M + rng.normal(0, 0.03), DEPTH_M + rng.normal(0, 0.015)
    # The surface is a pressure-release mirror.
    path = _dipole(wavenumber, range_m) - _dipole(wavenumber, float(np.hypot(range_m, 2 * depth_m)))
    tail = rng.normal(size=TAPS) * 1e-3 ** (np.arange(TAPS) / (rate_hz * REVERBERATION_S))
    carried = 1 / (1 + (CUT_OFF_HZ / np.maximum(hertz, 1)) ** 4)
    path += 0.5 * np.abs(_dipole(wavenumber, range_m)) * carried * np.fft.rfft(tail / np.linalg.norm(tail))
    path *= 1j * hertz / (1j * hertz + 10)  # the charge amplifier's high-pass
    path *= np.exp(-2j * np.pi * hertz * LEAD / rate_hz) / (1 + (hertz / (0.45 * rate_hz)) ** 40)
    housing = np.zeros_like(path)
    for nominal_hz, damping in HOUSING_MODES:
        ratio = 1j * hertz / (nominal_hz * rng.normal(1, 0.01))
        housing += 0.05 * ratio / (1 + 2 * damping * ratio + ratio**2)
    return np.fft.irfft([path, path * housing])


def _dipole(wavenumber: Floats, range_m: float) -> Floats:
    """Pressure on the axis of a point force, near field included."""
    return (1 / range_m + 1j * wavenumber) * np.exp(-1j * wavenumber * range_m) / (4 * np.pi * range_m)
