"""The propeller paper's recordings, simulated, and those of the harder tests."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shaftline.errors import InputError
from shaftline.files import is_recording
from shaftline.papers.parts import Course, Part
from shaftline.recording import Floats
from shaftline.simulation.thruster import CONDITIONS, PAPER_PWM_US, RATE_HZ, ThrusterRun, thruster_runs
from shaftline.simulation.thruster.rig import CHANNELS

UNSEEN_PWM_US = (1325, 1375, 1425, 1575, 1625, 1675)
UNSEEN_PROPELLERS = 4  # of each condition
SEA_SNR_DB = (10, 0)


@dataclass(frozen=True)
class ThrusterCell:
    """One run, cut into seconds."""

    run: ThrusterRun

    @property
    def label(self) -> str:
        return self.run.propeller.condition

    @property
    def row(self) -> dict[str, object]:
        return {**self.run.row, "duration_s": self.run.duration_s}

    def simulate(self) -> Floats:
        return np.ascontiguousarray(self.run.record().samples.reshape(len(CHANNELS), -1, RATE_HZ).swapaxes(0, 1))


def paper_parts(windows: int, seed: int) -> tuple[Course, Part]:
    """One run for each propeller and speed. Its last fifth is the test, and the tenth before that the validation."""
    cells = tuple(map(ThrusterCell, thruster_runs(propellers=1, duration_s=windows, seed=seed)))
    train, validation, test = (
        Part(cells, range(windows * first // 10, windows * end // 10)) for first, end in ((0, 7), (7, 8), (8, 10))
    )
    return Course(tuple(CONDITIONS), CHANNELS, RATE_HZ, 1.0, train, validation, one_run_a_cell=True, seed=seed), test


def harder_parts(windows: int, seed: int, sea_noise: Path | None) -> dict[str, Part]:
    """Runs that no method has seen, each with a new placing of the hydrophone and new sensor errors."""
    random = np.random.default_rng([seed, 1])

    def runs(duration_s: int, propellers: int = 1, pwm_us: tuple[int, ...] = PAPER_PWM_US) -> list[ThrusterRun]:
        made = thruster_runs(propellers=propellers, pwm_us=pwm_us, duration_s=duration_s, seed=seed)
        return [replace(run, seed=int(random.integers(2**31))) for run in made]

    again = runs(windows)
    known = {run.propeller for run in again}
    others = runs(max(windows // UNSEEN_PROPELLERS, 1), 1 + UNSEEN_PROPELLERS)
    tests = {
        "new runs": again,
        "unseen speeds": runs(windows, pwm_us=UNSEEN_PWM_US),
        "unseen propellers": [run for run in others if run.propeller not in known],
    }
    if sea_noise is not None:
        clips = _clips(sea_noise)
        chosen = random.permutation(len(again)) * len(clips) // len(again)
        for snr_db in SEA_SNR_DB:
            noisy = [replace(run, noise=clips[k], snr_db=snr_db) for run, k in zip(again, chosen, strict=True)]
            tests[f"sea noise, {snr_db} dB"] = noisy
    return {name: Part(tuple(map(ThrusterCell, made)), range(int(made[0].duration_s))) for name, made in tests.items()}


def _clips(folder: Path) -> list[Path]:
    clips = sorted(filter(is_recording, folder.resolve().glob("*")))
    if not clips:
        raise InputError(f"{folder}: holds no recordings; give --sea-noise a folder of hydrophone clips")
    return clips
