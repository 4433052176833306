"""The demo: a simulated ship's drive loses a switch, is diagnosed, and heals itself."""

from dataclasses import dataclass
from pathlib import Path

from shaftline.api import diagnose
from shaftline.atomic import write_text
from shaftline.files import write
from shaftline.findings import Diagnosis
from shaftline.healing.loop import HealedRun, heal
from shaftline.reports.healing import render_healing
from shaftline.simulation.drive import preset, simulate_drive

DURATION_S = 0.6


@dataclass(frozen=True)
class Demo:
    capture: Path  # of the drive left alone
    diagnosis: Diagnosis
    healed: HealedRun
    report: Path


def run_demo(folder: Path) -> Demo:
    drive = preset("ship", control={"command_pu": 0.7}, open_at_s={"B-": 0.3})  # about half torque on a propeller
    capture, report = folder / "capture.csv", folder / "report.html"
    write(simulate_drive(drive, duration_s=DURATION_S), capture)
    healed = heal(drive, duration_s=DURATION_S)
    write_text(report, render_healing(healed))
    return Demo(capture, diagnose(capture), healed, report)
