"""The inverter paper's samples, simulated, and those of the harder tests."""

from dataclasses import asdict, dataclass, replace

import numpy as np

from shaftline.papers.parts import Course, Part
from shaftline.recording import Floats
from shaftline.simulation.drive import Drive, DriveSimulator, preset
from shaftline.simulation.drive.variety import single_and_double_faults
from shaftline.switches import CATEGORIES, category

LABELS = ("normal", *CATEGORIES)
FAULTS = ((), *single_and_double_faults(3))
TORQUE_PU = (0.3, 1.0)
SETTLING_S = 0.1
PAPER_SNR_DB = (25, 22, 20, 19)
HARDER_SNR_DB = (0, -10)


def paper_drive(fault: tuple[str, ...], *, torque_pu: float, speed_pu: float, at_s: float = 0.0) -> Drive:
    """Protection is off, as in the paper, whose drive runs on after every fault."""
    return preset(
        "paper",
        control={"command_pu": torque_pu},
        load={"held_speed_pu": speed_pu},
        inverter={"trip_current_pu": 10},
        open_at_s=dict.fromkeys(fault, at_s),
    )


@dataclass(frozen=True)
class DriveCell:
    """One of the 22 conditions. Each window is a run of its own, with its own torque, rotor angle and sampling phase.

    Sampled in step with the PWM carrier instead, the ripple alone would give the fault away.
    """

    fault: tuple[str, ...]
    windows: int
    window_s: float
    speed_pu: float
    seed: tuple[int, ...]
    torque_pu: tuple[float, float] = TORQUE_PU

    @property
    def label(self) -> str:
        return category(self.fault) or LABELS[0]

    @property
    def row(self) -> dict[str, object]:
        return {"label": self.label, **asdict(self)}

    def simulate(self) -> Floats:
        random = np.random.default_rng([*self.seed, FAULTS.index(self.fault)])
        windows = []
        for _ in range(self.windows):
            drive = paper_drive(self.fault, torque_pu=random.uniform(*self.torque_pu), speed_pu=self.speed_pu)
            simulator = DriveSimulator(drive, seed=int(random.integers(2**31)))
            simulator.advance(round(SETTLING_S * drive.sensors.rate_hz))
            windows.append(simulator.advance(round(self.window_s * drive.sensors.rate_hz)).samples.astype(np.float32))
        return np.stack(windows)


def paper_parts(windows: int, window_s: float, speed_pu: float, seed: int) -> tuple[Course, Part]:
    """Each condition's windows, split 8:1:1."""
    cells = tuple(DriveCell(fault, windows, window_s, speed_pu, (seed, 0)) for fault in FAULTS)
    train, validation, test = (
        Part(cells, range(windows * first // 10, windows * end // 10), seed=seed)
        for first, end in ((0, 8), (8, 9), (9, 10))
    )
    header = DriveSimulator(preset("paper")).header
    course = Course(LABELS, header.channels, header.rate_hz, window_s, train, validation, False, seed)
    return course, test


def harder_parts(test: Part, window_s: float, speed_pu: float, seed: int) -> dict[str, Part]:
    def elsewhere(stream: int, speed_pu: float, torque_pu: tuple[float, float]) -> Part:
        cells = (DriveCell(fault, len(test.span), window_s, speed_pu, (seed, stream), torque_pu) for fault in FAULTS)
        return Part(tuple(cells), range(len(test.span)))

    return {
        "torque 5-20 %": elsewhere(1, speed_pu, (0.05, 0.2)),
        "torque 105-120 %": elsewhere(2, speed_pu, (1.05, 1.2)),
        "70 % of the speed": elsewhere(3, 0.7 * speed_pu, TORQUE_PU),
        **{f"{snr_db} dB": replace(test, snr_db=snr_db) for snr_db in HARDER_SNR_DB},
    }
