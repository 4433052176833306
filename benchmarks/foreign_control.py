"""The locator on drives whose controllers it has never met: motulator's, some sensorless, on our switched plant.

python benchmarks/foreign_control.py [--seed N] [--count N]

The machines are the 2.2 kW induction and interior-magnet motors of motulator's examples.
"""

from collections import Counter
from functools import partial
from types import SimpleNamespace

import numpy as np
import typer
from motulator.drive.control import im, sm
from motulator.drive.utils import InductionMachineInvGammaPars, SynchronousMachinePars

import shaftline
from shaftline.parallel import parallel_map
from shaftline.simulation.drive import DriveSimulator, preset
from shaftline.simulation.drive.controller import GATES_OFF
from shaftline.simulation.drive.variety import single_and_double_faults

RATE_HZ, DC_VOLTAGE_V, INERTIA_KG_M2, LIMIT_A = 4000, 540, 0.015, 10
FAULT_S, DURATION_S = 0.6, 0.9
INDUCTION = {"kind": "induction", "pole_pairs": 2, "resistance_ohm": 3.7, "inductance_d_h": 0.021, "flux_wb": 0.95}
INDUCTION |= {"rotor_resistance_ohm": 2.1, "magnetising_inductance_h": 0.224, "rated_current_a": 5}
MAGNET = {"pole_pairs": 3, "resistance_ohm": 3.6, "inductance_d_h": 0.036, "inductance_q_h": 0.051, "flux_wb": 0.545}
MAGNET |= {"rated_current_a": 5.7}
KINDS = ("im-vector", "im-sensorless", "im-vhz", "ipm-vector", "ipm-sensorless")


def controller_of(kind):
    sensorless = kind.endswith("sensorless")
    if kind.startswith("ipm"):
        machine = SynchronousMachinePars(n_p=3, R_s=3.6, L_d=0.036, L_q=0.051, psi_f=0.545)
        limits = sm.CurrentReferenceCfg(machine, max_i_s=LIMIT_A, nom_w_m=471)
        return sm.CurrentVectorControl(machine, limits, J=INERTIA_KG_M2, sensorless=sensorless)
    machine = InductionMachineInvGammaPars(n_p=2, R_s=3.7, R_R=2.1, L_sgm=0.021, L_M=0.224)
    if kind == "im-vhz":
        return im.VHzControl(im.VHzControlCfg(machine, nom_psi_s=1.04))
    limits = im.CurrentReferenceCfg(machine, max_i_s=LIMIT_A)
    return im.CurrentVectorControl(machine, limits, J=INERTIA_KG_M2, sensorless=sensorless)


def record(index, *, seed):
    """A start from rest, then a fault or, one time in four, a stop or a reversal. Gives kind, fault and currents."""
    random = np.random.default_rng([seed, index])
    kind, speed_pu, torque_pu = KINDS[index % len(KINDS)], random.uniform(0.3, 0.85), random.uniform(0.1, 0.9)
    fault = single_and_double_faults(3)[random.integers(21)] if index % 4 else ()
    later_pu = speed_pu if fault else random.choice([0, -speed_pu])
    on_propeller = random.random() < 0.5
    drive = preset(
        machine={"phases": 3, "rated_speed_rpm": 1500} | (MAGNET if kind.startswith("ipm") else INDUCTION),
        inverter={"dc_voltage_v": DC_VOLTAGE_V, "switching_hz": RATE_HZ, "dead_time_s": 0, "trip_current_pu": 100},
        load={
            "inertia_kg_m2": INERTIA_KG_M2,
            "propeller_pu": on_propeller * torque_pu / speed_pu**2,
            "torque_pu": [(0.3, 0), (0.3, (not on_propeller) * torque_pu)],
        },
        control={"command_pu": 0, "current_bandwidth_hz": 200},
        sensors={"rate_hz": RATE_HZ, "random_start": False, "clock_error_ppm": 0, "noise_pu": 0.01},
        open_at_s=dict.fromkeys(fault, FAULT_S + 0.04 * random.random()),
    )
    simulator, controller = DriveSimulator(drive, seed=index), controller_of(kind)
    plant, duty, pole_pairs = simulator._plant, simulator._controller.duty, drive.machine.pole_pairs
    controller.ref.w_m = lambda t: (speed_pu if t < FAULT_S else later_pu) * drive.machine.rated_speed_rad_s
    axes = np.exp(-2j * np.pi / 3 * np.arange(3))
    measurements = SimpleNamespace(
        converter=SimpleNamespace(meas_dc_voltage=lambda: DC_VOLTAGE_V),
        machine=SimpleNamespace(meas_currents=lambda: (plant.current_ab * axes).real),
        mechanics=SimpleNamespace(
            meas_speed=lambda: plant.speed / pole_pairs, meas_position=lambda: np.angle(plant.rotor) / pole_pairs
        ),
    )
    samples = []
    for _ in range(round(DURATION_S * RATE_HZ)):
        with np.errstate(all="ignore"):
            _, wanted = controller(measurements)
        samples.append(simulator.advance(1).samples)
        duty[:3] = np.nan_to_num(np.clip(wanted, 1e-6, 1 - 1e-6), nan=GATES_OFF)  # a lost observer stops the drive
    return kind, fault, np.hstack(samples)


def main(seed: int = 5, count: int = 100, jobs: int | None = None):
    tally = Counter()
    for kind, fault, currents in parallel_map(
        partial(record, seed=seed), range(count), description="Drives", jobs=jobs
    ):
        diagnosis = shaftline.diagnose(shaftline.Recording(currents, rate_hz=RATE_HZ, channels=["ia", "ib", "ic"]))
        blamed = set(diagnosis.blamed)
        outcome = (
            "right" if blamed == set(fault) else "a switch missed" if blamed < set(fault) else "a sound switch blamed"
        )
        tally["faulty" if fault else "sound", outcome] += 1
        if outcome != "right":
            print(f"{kind}: {fault} gave {diagnosis.status} {sorted(blamed)}")
    for (state, outcome), number in sorted(tally.items()):
        print(f"{state} drives, {outcome}: {number}")


if __name__ == "__main__":
    typer.run(main)
