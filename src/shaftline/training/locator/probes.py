"""What probes, recorders and imperfect machines do to currents. None of it opens a switch."""

import math

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from shaftline.recording import Floats
from shaftline.simulation.drive.variety import log_uniform
from shaftline.windings import AXES_RAD

_AXES = np.exp(1j * np.array(AXES_RAD[:3]))[:, None]


def as_recorded(random: Generator, currents: Floats, *, amplitude: float, cycle: float) -> Floats:
    """Noise, offset and filtering, and now and then AC coupling, glitches, clipping or coarse steps.

    `cycle` is in samples.
    """
    phases = len(currents)
    if random.random() < 0.25:
        currents = _low_pass(currents, cycle * log_uniform(random, 0.003, 0.03))
    if random.random() < 0.15:
        currents = currents * random.uniform(0.88, 1.12, (phases, 1))
    if random.random() < 0.08:
        currents = currents - _low_pass(currents, cycle * log_uniform(random, 0.4, 10))
    elif random.random() < 0.04:
        currents = currents - currents.mean(axis=1, keepdims=True)

    snr_db = random.choice([random.uniform(16, 24), random.uniform(24, 50)])
    noise: Floats = random.standard_normal(currents.shape)
    if random.random() < 0.2:
        noise = _low_pass(noise, max(cycle * log_uniform(random, 0.005, 0.05), 0.1))
    currents = currents + noise / noise.std() * amplitude / math.sqrt(2) * 10 ** (-snr_db / 20)
    currents += amplitude * random.normal(
        0, random.choice([0.005, 0.02, 0.06, 0.3], p=[0.5, 0.3, 0.185, 0.015]), (phases, 1)
    )
    if random.random() < 0.1:
        glitches = random.random(currents.shape) < min(0.3 / cycle, 0.01)
        currents += glitches * amplitude * random.normal(0, 0.6, currents.shape)
    if random.random() < 0.06:
        limit = amplitude * random.uniform(0.8, 2)
        currents = currents.clip(-limit, limit)
    if random.random() < 0.1:
        step = amplitude * log_uniform(random, 0.01, 0.12)
        currents = (currents / step).round() * step
    return currents


def with_machine_flaws(random: Generator, currents: Floats, *, cycle: float) -> Floats:
    """A sound inverter's currents with space harmonics and, over some stretch, the unbalance of shorted turns."""
    flawed = []
    start, end = np.sort(random.uniform(-0.5, 1.5, 2)) * currents.shape[1]
    during = (np.arange(currents.shape[1]) > start) & (np.arange(currents.shape[1]) < end)
    for one_set in currents.reshape(-1, 3, currents.shape[1]):
        vector = 2 / 3 * (one_set * _AXES).sum(axis=0)
        direction = np.exp(1j * np.angle(vector))
        unbalance, leakage, fifth, seventh = random.uniform(0, [0.6, 0.4, 0.15, 0.1]) * np.exp(
            math.tau * 1j * random.random(4)
        )
        short = _low_pass(during * 1.0, cycle * log_uniform(random, 0.01, 0.3))
        changed = vector * (1 + fifth * direction**-6 + seventh * direction**6) + short * unbalance * vector.conj()
        changed *= 1 + short * random.uniform(-0.2, 1)
        flawed.append((changed * _AXES.conj()).real + short * (leakage * vector).real * (random.random() < 0.5))
    return np.concatenate(flawed)


def with_bad_probe(random: Generator, currents: Floats, probe: int, *, may_die: bool) -> Floats:
    """One probe reversed, or dead from some moment on."""
    currents = currents.copy()
    if may_die and random.random() < 0.7:
        currents[probe, int(max(random.uniform(-0.2, 0.9), 0) * currents.shape[1]) :] = 0
    else:
        currents[probe] *= -1
    return currents


def ending_in_noise(random: Generator, currents: Floats, *, amplitude: float, cycle: float) -> Floats:
    """From the start or from some moment on, only noise: white to brown, and the same in part on every probe."""
    phases, length = currents.shape
    noise: Floats = random.standard_normal((phases, length))
    for _ in range(random.integers(1, 3)):
        noise = _low_pass(noise, cycle * log_uniform(random, 0.005, 2))
    noise = np.tensordot(np.eye(phases) + random.normal(0, 0.3, (phases, phases)), noise, 1)
    sound = np.arange(length) < random.uniform(-0.4, 0.7) * length
    return np.where(sound, currents, noise / noise.std() * amplitude * log_uniform(random, 0.1, 2))


def _low_pass(signal: Floats, time_constant: float) -> Floats:
    keep = math.exp(-1 / time_constant)
    return lfilter([1 - keep], [1, -keep], signal)
