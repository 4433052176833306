import numpy as np
import pytest

import shaftline
from shaftline.datasets import DataSet
from shaftline.simulation.drive import preset, simulate_drive
from shaftline.simulation.thruster import Propeller, ThrusterRun, thruster_runs


def _drive(duration_s, **open_at_s):
    return simulate_drive(preset(sensors={"rate_hz": 5000}, open_at_s=open_at_s), duration_s=duration_s, seed=3)


@pytest.fixture(scope="session")
def sound_drive():
    return _drive(4)


@pytest.fixture(scope="session")
def faulty_drive():
    return _drive(1.2, **{"A+": 0.5})


@pytest.fixture(scope="session")
def mended_drive(faulty_drive, sound_drive):
    """A+ opens, and after a gap conducts again."""
    samples = np.hstack([faulty_drive.samples, sound_drive.samples[:, :5000]])
    return shaftline.Recording(samples, rate_hz=5000, channels=sound_drive.header.channels, gaps=[(6000, 1.5)])


@pytest.fixture(scope="session")
def thruster_data():
    runs = thruster_runs(conditions=["healthy", "fully-broken"], pwm_us=(1350, 1600, 1650, 1700), duration_s=3, seed=1)
    return [run.record() for run in runs], [run.propeller.condition for run in runs]


@pytest.fixture(scope="session")
def thruster_model(thruster_data, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "thruster.onnx"
    shaftline.train(DataSet.from_recordings(*thruster_data), path, validate=False, window_s=1)
    return path


@pytest.fixture(scope="session")
def breaking_thruster():
    return ThrusterRun(Propeller("fully-broken", 77), pwm_us=1650, duration_s=10, onset_s=3, seed=77).record()
