"""The HTML report on drives: the verdict, the bridge, the currents and the recovery advice."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

from shaftline.advice import STRATEGIES
from shaftline.api import Input
from shaftline.channels import phase_currents
from shaftline.diagnosis.locator import DriveDiagnosis
from shaftline.errors import ShaftlineWarning
from shaftline.files import open_source
from shaftline.findings import Diagnosis, Status, standing
from shaftline.recording import Source
from shaftline.reports.bridge import bridge_svg
from shaftline.reports.drive_plots import Marks, currents_figure, excerpt, vector_figure
from shaftline.reports.overview import severity
from shaftline.reports.page import render
from shaftline.switches import with_paper_name
from shaftline.windings import SETS

CYCLES_BEFORE, CYCLES_AFTER = 3, 5
MOST_ILLUSTRATED = 30


def render_drive_diagnoses(judged: Sequence[tuple[Input, Diagnosis]], **reading: Any) -> str:
    """A page with a section for each recording and its diagnosis, the worst first. The first thirty get plots.

    `reading` holds the options with which the recordings were read.
    """
    sections: list[dict[str, Any]] = []
    with warnings.catch_warnings(action="ignore", category=ShaftlineWarning):  # given when first read
        for recording, diagnosis in sorted(judged, key=lambda pair: severity(pair[1])):
            illustrated = len(sections) < MOST_ILLUSTRATED and diagnosis.status is not Status.ERROR
            sections.append(
                section(diagnosis, phase_currents(open_source(recording, **reading)) if illustrated else None)
            )
    return render("drive.html", sections=sections)


def section(diagnosis: Diagnosis, currents: Source | None) -> dict[str, Any]:
    """What the template's `drive_section` shows."""
    if currents is None or not isinstance(diagnosis, DriveDiagnosis):
        return {"diagnosis": diagnosis, "illustrated": False}
    onsets_s = [finding.onset_s for finding in standing(diagnosis.findings) if finding.status is not Status.HEALTHY]
    onset_s, whole, marks = min(onsets_s, default=math.inf), excerpt(currents), onset_marks(diagnosis)
    close = None
    if diagnosis.frequency_hz:
        centre_s = min(onset_s, whole.times_s[-1] - CYCLES_AFTER / diagnosis.frequency_hz)
        from_s, to_s = (
            centre_s - CYCLES_BEFORE / diagnosis.frequency_hz,
            centre_s + CYCLES_AFTER / diagnosis.frequency_hz,
        )
        close = (
            excerpt(currents, from_s, to_s) if whole.times_s[-1] - whole.times_s[0] > 1.5 * (to_s - from_s) else None
        )
    return {
        "diagnosis": diagnosis,
        "illustrated": True,
        "bridge": bridge_svg(
            diagnosis.phases, [found.switch for found in diagnosis.open_switches], diagnosis.cannot_tell
        ),
        "switches": [(with_paper_name(found.switch), found) for found in diagnosis.open_switches],
        "whole": currents_figure(whole, marks),
        "close": close and currents_figure(close, marks),
        "vector": vector_figure(close or whole, onset_s),
        "strategies": STRATEGIES,
    }


def onset_marks(diagnosis: DriveDiagnosis) -> list[Marks]:
    """For each set, the first onset of each condition that concerns it."""
    first = {f.condition: f for f in reversed(standing(diagnosis.findings)) if f.status is not Status.HEALTHY}
    return [
        [
            (found.onset_s, f"{condition} open" if found.status is Status.FAULT else condition)
            for condition, found in first.items()
            if not set(condition) & set(other)
        ]
        for other in reversed(SETS)
    ]
