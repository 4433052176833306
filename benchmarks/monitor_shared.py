"""Eight simulated thrusters heard by one hydrophone: what is found at the dockside and under way, and who is blamed.

python benchmarks/monitor_shared.py [--vehicles N]

Every tested vehicle has propellers that neither model was trained on. Throttles change every two seconds under way.
"""

import tempfile
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import typer

import shaftline
from shaftline.datasets import DataSet
from shaftline.monitor import Monitor, Vessel
from shaftline.monitor.feed import Delivery
from shaftline.monitor.sources.played import Given
from shaftline.simulation.thruster import RATE_HZ, Propeller, Rig, thruster_runs

SERVOS = range(1, 9)
CONDITIONS = ("healthy", "fully-broken", "fouled")
COMMANDS_US = (1300, 1350, 1400, 1600, 1650, 1700)
STEP_S, REPORT_S = 2, 0.1

Plan = list[dict[int, float]]  # the command of each thruster that runs, a step at a time


def under_way(seconds: int, rng: np.random.Generator) -> Plan:
    groups = [rng.choice(SERVOS, rng.integers(4, 9), replace=False).tolist() for _ in range(seconds // STEP_S)]
    return [{servo: rng.choice(COMMANDS_US) for servo in group} for group in groups]


def dockside() -> Plan:
    return [step for servo in SERVOS for step in [{}, *[{servo: 1650}] * 5]]


def hydrophone(plan: Plan, condition: str, damaged: int, vehicle: int) -> shaftline.Recording:
    propellers = {k: Propeller(condition if k == damaged else "healthy", 10_000 + 10 * vehicle + k) for k in SERVOS}
    rigs = {k: Rig(propeller, pwm_us=1600, seed=propeller.serial) for k, propeller in propellers.items()}
    sound = np.random.default_rng(vehicle).normal(0, 1e-3, (len(plan), STEP_S * RATE_HZ))
    for step, commands in zip(sound, plan, strict=True):
        for servo, pwm_us in commands.items():
            rigs[servo].pwm_us = pwm_us
            step += rigs[servo].advance(len(step))[1]
    return shaftline.Recording(sound.ravel(), rate_hz=RATE_HZ, channels=["sound"])


def blamed(plan: Plan, recording: shaftline.Recording, folder: Path) -> set[str]:
    """The assets that get a fault alarm. The clock of both sound and commands is simulated."""
    models = {"model": folder / "together.onnx", "solo_model": folder / "solo.onnx"}
    settings = {
        "sources": {"in": Given(given=recording)},
        "shared": {"vehicle": {"source": "in", "thrusters": {f"t{k}": k for k in SERVOS}, **models}},
        "mavlink": {"endpoint": "udpout:127.0.0.1:14550"},  # never opened
        "dashboard": {"enabled": False},
    }
    with Monitor(Vessel.checked(settings)) as monitor:
        (board := threading.Thread(target=monitor.board.run, daemon=True)).start()
        for block in recording.blocks(round(REPORT_S * RATE_HZ)):
            at_s, end_s = block.start_s + REPORT_S / 3, block.start_s + REPORT_S
            monitor.commands.add(at_s, frozenset(plan[int(at_s / STEP_S)]))
            monitor.assets["vehicle"].take(0, Delivery(recording.header, block, end_s, end_s))
        monitor.board.close()
        board.join()
        return {alarm.asset for alarm in monitor.board.standing if alarm.kind == "fault"}


def main(vehicles: int = 6) -> None:
    rng, counts = np.random.default_rng(0), Counter()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        alone = DataSet.from_runs(thruster_runs(conditions=CONDITIONS, pwm_us=COMMANDS_US, duration_s=4))
        shaftline.train(alone, folder / "solo.onnx", channels="sound")
        labels = CONDITIONS * 12
        dives = [hydrophone(under_way(12, rng), label, 1 + k % 8, k) for k, label in enumerate(labels)]
        shaftline.train(DataSet.from_recordings(dives, labels), folder / "together.onnx")
        for vehicle, condition in enumerate(CONDITIONS * vehicles, len(labels)):
            damaged = int(rng.integers(1, 9))
            for case, plan, right in (
                ("dockside", dockside(), f"t{damaged}"),
                ("under way", under_way(40, rng), "vehicle"),
            ):
                found = blamed(plan, hydrophone(plan, condition, damaged, vehicle), folder)
                expected = set() if condition == "healthy" else {right}
                counts[case, condition, "found"] += bool(found & expected)
                counts[case, condition, "false"] += len(found - expected)
    for case in ("dockside", "under way"):
        for condition in CONDITIONS:
            found, false = (counts[case, condition, what] for what in ("found", "false"))
            print(f"{case}, {vehicles} vehicles, {condition}: {found} found, {false} false alarms")


if __name__ == "__main__":
    typer.run(main)
