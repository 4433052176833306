"""The monitor's resident memory over a day of replayed signal. Linux only; it starts a mosquitto.

python benchmarks/monitor_memory.py [--hours H]

One thruster and one drive, each a two-minute file on a loop with a fault that comes and goes, are played with `--fast`,
MQTT, the history and one open dashboard.
"""

import tempfile
import time
from contextlib import ExitStack, chdir
from pathlib import Path

import numpy as np
import typer
from speed_monitor import MODEL, breaking_thruster, processor_s, resident_mb, train_model, watched
from timing import SEED

import shaftline
from shaftline import files
from shaftline.simulation.drive import preset, simulate_drive

SETTINGS = [
    "history.budget_mb = 32",
    'sources.d0 = {kind = "replay", file = "drive.npz", repeat = 0}',
    'sources.t0 = {kind = "replay", file = "thruster.npz", repeat = 0}',
    'drives.d0.source = "d0"',
    f'thrusters.t0 = {{source = "t0", model = "{MODEL}"}}',
]


def write_signals() -> None:
    drive = preset(machine={"phases": 3}, sensors={"rate_hz": 2000})
    sound = simulate_drive(drive, duration_s=119, seed=SEED)
    faulty = simulate_drive(drive.changed({"open_at_s": {"A+": 0.7}}), duration_s=1, seed=SEED)
    samples = np.hstack([sound.samples, faulty.samples])
    files.write(shaftline.Recording(samples, rate_hz=sound.rate_hz, channels=sound.channels), "drive.npz")
    files.write(breaking_thruster(SEED, 120), "thruster.npz")


def main(hours: float = 24) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), ExitStack() as stack:
        train_model()
        write_signals()
        monitor, arrivals = watched(stack, "day", SETTINGS, "--fast")
        for mark in np.linspace(0, hours, 9)[1:]:
            while not arrivals or arrivals[-1][1]["at_s"] < 3600 * mark:
                if monitor.poll() is not None:
                    raise RuntimeError(f"the monitor ended with status {monitor.returncode}")
                time.sleep(0.2)
            disk_mb = sum(path.stat().st_size for path in Path("day-history").iterdir()) / 1e6
            print(f"{mark:4.1f} h: {resident_mb(monitor):.1f} MB, {len(arrivals)} changes, {disk_mb:.1f} MB on disk")
        print(f"{processor_s(monitor):.0f} s of processor time")


if __name__ == "__main__":
    typer.run(main)
