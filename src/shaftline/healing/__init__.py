"""From a drive's diagnosis to what can be done about it. This is advice and simulation: no real drive is commanded."""

from dataclasses import replace

from shaftline.diagnosis.locator import DriveDiagnosis, SwitchLocator
from shaftline.recording import Source
from shaftline.recovery import recover


def diagnose_drive(currents: Source) -> DriveDiagnosis:
    """Run the locator over a source whose channels are named A to Z."""
    locator = SwitchLocator(currents.header)
    for block in currents.blocks():
        locator.feed(block)
    return with_advice(locator.diagnosis())


def with_advice(diagnosis: DriveDiagnosis) -> DriveDiagnosis:
    """Add the recovery advice to a six-phase fault."""
    if diagnosis.phases != 6 or not diagnosis.blamed:
        return diagnosis
    return replace(diagnosis, recovery=recover(diagnosis.blamed, neutrals=diagnosis.neutrals))
