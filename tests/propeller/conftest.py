import numpy as np
import pytest

import shaftline
import shaftline.files
from shaftline.datasets import DataSet, write_dataset
from shaftline.simulation.thruster import Propeller, ThrusterRun, thruster_runs

SPEEDS = (1350, 1400, 1650, 1700)


@pytest.fixture(scope="session")
def pool(tmp_path_factory):
    """A folder of simulated runs: three propellers of three conditions, at four speeds."""
    runs = thruster_runs(pwm_us=SPEEDS, conditions=("healthy", "fully-broken", "fouled"), duration_s=3, seed=1)
    return write_dataset(runs, tmp_path_factory.mktemp("pool")).parent


@pytest.fixture(scope="session")
def model(pool):
    return shaftline.train(pool)


@pytest.fixture(scope="session")
def healthy_model():
    runs = thruster_runs(conditions=["healthy"], duration_s=4, seed=2)
    return shaftline.train(DataSet.from_runs(runs), healthy_only=True, validate=False)


@pytest.fixture(scope="session")
def run():
    """A recording of a propeller that no model here was trained on."""

    def record(condition="healthy", pwm_us=1650, duration_s=6, **options):
        return ThrusterRun(Propeller(condition, 77), pwm_us, duration_s, seed=77, **options).record()

    return record


@pytest.fixture(scope="session")
def fan():
    """A small machine that costs nothing to make: a harmonic series, whose first line grows when it is bent."""

    def record(label, seed, *, shaft_hz=30.0, seconds=4, rate_hz=2000):
        rng = np.random.default_rng(seed)
        turns = shaft_hz * rng.normal(1, 0.003) * np.arange(seconds * rate_hz) / rate_hz
        heights = np.r_[1.0 if label == "bent" else 0.05, 0.5 / np.arange(2, 13) ** 0.5]
        waves = np.sin(2 * np.pi * (np.outer(np.arange(1, 13), turns) + rng.random((12, 1))))
        return shaftline.Recording(0.1 * (heights @ waves + rng.normal(0, 0.2, len(turns))), rate_hz=rate_hz)

    return record


@pytest.fixture
def fan_folder(tmp_path, fan):
    """A folder a label, with three recordings in each."""
    for seed, label in enumerate(["healthy", "bent"] * 3):
        shaftline.files.write(fan(label, seed), tmp_path / "fans" / label / f"{seed}.wav")
    return tmp_path / "fans"
