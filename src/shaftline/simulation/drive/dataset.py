"""Labelled runs of the ship's drive, for `simulate dataset drive`."""

from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from shaftline.recording import Recording
from shaftline.simulation.drive.settings import Drive, preset
from shaftline.simulation.drive.simulator import simulate_drive
from shaftline.simulation.drive.variety import single_and_double_faults
from shaftline.switches import CATEGORIES, category

SETTLING_S = 0.25
DURATION_S = 2.0


@dataclass(frozen=True)
class DriveRun:
    drive: Drive
    seed: int
    row: dict[str, str | float]  # its manifest columns

    def record(self) -> Recording:
        """The run once its fault has settled, so that every window shows the label."""
        whole = simulate_drive(self.drive, duration_s=SETTLING_S + DURATION_S, seed=self.seed)
        samples = whole.samples[:, round(SETTLING_S * whole.rate_hz) :]
        return Recording(samples, rate_hz=whole.rate_hz, channels=whole.header.channels, name=whole.header.name)


def drive_runs(count: int, *, phases: int, seed: int) -> list[DriveRun]:
    """Runs that take the inverter paper's seven classes in turn, with faults in set ABC, at 30-100 % torque."""
    random = np.random.default_rng(seed)
    faults = {label: cycle([f for f in single_and_double_faults(3) if category(f) == label]) for label in CATEGORIES}
    runs = []
    for label in islice(cycle(["healthy", *CATEGORIES]), count):
        fault = next(faults[label]) if label in faults else ()
        torque_pu = int(random.integers(3, 11)) / 10
        speed_pu = round(torque_pu**0.5, 3)  # on the propeller's curve
        drive = preset(
            machine={"phases": phases},
            load={"held_speed_pu": speed_pu},
            control={"mode": "torque", "command_pu": torque_pu},
            inverter={"trip_current_pu": 10},
            open_at_s=dict.fromkeys(fault, 0.0),
        )
        row: dict[str, str | float] = {
            "label": label,
            "open_switches": " ".join(fault),
            "torque": torque_pu,
            "speed": speed_pu,
        }
        runs.append(DriveRun(drive, int(random.integers(2**31)), row))
    return runs
