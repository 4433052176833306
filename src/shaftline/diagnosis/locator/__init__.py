"""The switch locator: names open inverter switches from phase currents alone."""

from shaftline.diagnosis.locator.detector import SwitchLocator
from shaftline.diagnosis.locator.verdict import DriveDiagnosis, OpenSwitch

__all__ = ["DriveDiagnosis", "OpenSwitch", "SwitchLocator"]
