"""Watching a vessel live: sources feed detectors, findings become alarms, and outputs follow the alarm history."""

from shaftline.monitor.engine import Monitor
from shaftline.monitor.settings import Vessel, read_vessel

__all__ = ["Monitor", "Vessel", "read_vessel"]
