"""The speed table's rows for folders of captures: six phases, 5 kHz and 0.25 s each, a quarter of them faulty."""

import os
from pathlib import Path

from timing import SEED, Row, command

from shaftline.files import write
from shaftline.simulation.drive import preset, simulate_drive
from shaftline.switches import SWITCHES

DISTINCT = 48


def rows():
    for number in range(DISTINCT):
        faults = {SWITCHES[number // 4]: 0.1} if number % 4 == 0 else {}
        drive = preset(sensors={"rate_hz": 5000}, open_at_s=faults)
        write(simulate_drive(drive, duration_s=0.25, seed=SEED + number), f"{number}.csv")
    for count in (1000, 10_000):
        Path(f"fleet{count}").mkdir()
        for number in range(count):
            os.link(f"{number % DISTINCT}.csv", f"fleet{count}/{number}.csv")
        line = f"diagnose fleet{count} --summary all.csv"
        one_core_s, _ = command(f"{line} --jobs 1")
        yield Row(f"`diagnose --summary`, {count:,} captures", command(line), peer=("`--jobs 1`", one_core_s))
