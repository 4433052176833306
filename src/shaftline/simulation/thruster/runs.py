"""Runs of the rig, one at a time or as a data set."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from shaftline.errors import InputError
from shaftline.files import open_source
from shaftline.recording import Floats, Recording
from shaftline.signals.noise import add_noise
from shaftline.signals.resampling import resample
from shaftline.simulation.thruster.propeller import CONDITIONS, Propeller
from shaftline.simulation.thruster.rig import CHANNELS, RATE_HZ, Rig
from shaftline.simulation.thruster.t200 import operating_point

PAPER_PWM_US = (1300, 1350, 1400, 1450, 1550, 1600, 1650, 1700)
LONGEST_S = 3600


@dataclass(frozen=True)
class ThrusterRun:
    """One run at one command. Until `onset_s` the propeller is a healthy one.

    `noise` is a recording of the sea, mixed into the sound at `snr_db`.

    >>> ThrusterRun(Propeller("half-broken"), pwm_us=1600, duration_s=2).record().channels
    ('current', 'sound')
    """

    propeller: Propeller
    pwm_us: float = 1600
    duration_s: float = 10.0
    seed: int = 0
    onset_s: float = 0.0
    noise: Path | None = None
    snr_db: float = 10.0

    def __post_init__(self) -> None:
        if not 0.01 <= self.duration_s <= LONGEST_S:
            raise InputError(f"duration must be from 0.01 to {LONGEST_S} s, got {self.duration_s:g}")
        if not 0 <= self.onset_s < self.duration_s:
            raise InputError(f"the damage must begin within the run's {self.duration_s:g} s, got {self.onset_s:g}")
        if not -100 <= self.snr_db <= 200:
            raise InputError(f"snr must be from -100 to 200 dB, got {self.snr_db:g}")
        operating_point(self.pwm_us)

    @property
    def row(self) -> dict[str, object]:
        """The run's columns in a manifest."""
        noise = {"noise": self.noise.name, "snr_db": self.snr_db} if self.noise else {}
        return {
            "label": self.propeller.condition,
            "speed": f"{self.pwm_us:g}",
            "propeller": f"{self.propeller.condition}-{self.propeller.serial}",
            "severity": round(self.propeller.damage, 3),
            "seed": self.seed,
            **noise,
        }

    def record(self) -> Recording:
        samples = np.concatenate(list(self._seconds()), axis=1, dtype=np.float32)
        if self.noise:
            rng = np.random.default_rng([self.seed, 1])
            samples[1] = add_noise(samples[1], _sea(self.noise), snr_db=self.snr_db, rng=rng)
        return Recording(samples, rate_hz=RATE_HZ, channels=CHANNELS, name=f"simulated {self.propeller.condition} run")

    def _seconds(self) -> Iterator[Floats]:
        onset, end = round(self.onset_s * RATE_HZ), round(self.duration_s * RATE_HZ)
        before = Propeller("healthy", self.propeller.serial)
        rig = Rig(before if onset else self.propeller, pwm_us=self.pwm_us, seed=self.seed)
        for first, last in itertools.pairwise(sorted({*range(0, end, RATE_HZ), onset, end})):
            rig.propeller = before if first < onset else self.propeller
            yield rig.advance(last - first)


def thruster_runs(
    *,
    propellers: int = 3,
    pwm_us: Sequence[float] = PAPER_PWM_US,
    conditions: Sequence[str] = tuple(CONDITIONS),
    duration_s: float = 5.0,
    noise: Sequence[Path] = (),
    snr_db: float = 10.0,
    seed: int = 0,
) -> list[ThrusterRun]:
    """A run at every command for each of `propellers` specimens of every condition. Another seed gives others."""
    rng = np.random.default_rng(seed)
    serials = range(1000 * seed, 1000 * seed + propellers)
    return [
        ThrusterRun(
            Propeller(condition, serial),
            pwm_us=command,
            duration_s=duration_s,
            seed=run_seed,
            noise=Path(noise[run_seed % len(noise)]) if noise else None,
            snr_db=snr_db,
        )
        for condition, serial, command in itertools.product(conditions, serials, pwm_us)
        for run_seed in [int(rng.integers(2**31))]
    ]


@lru_cache(maxsize=64)
def _sea(path: Path) -> Floats:
    clip = Recording.from_source(open_source(path))
    if clip.samples[0].std() == 0 or clip.duration_s < 0.1:
        raise InputError(f"{path}: is silent or under 0.1 s long, so it cannot serve as noise; give another file")
    return resample(clip.samples[0], round(clip.duration_s * RATE_HZ))
