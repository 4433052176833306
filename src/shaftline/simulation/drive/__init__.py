"""A switched three- or six-phase drive, simulated from its circuit."""

from shaftline.simulation.drive.settings import PRESETS, Drive, preset
from shaftline.simulation.drive.simulator import DriveSimulator, Trace, simulate_drive

__all__ = ["PRESETS", "Drive", "DriveSimulator", "Trace", "preset", "simulate_drive"]
