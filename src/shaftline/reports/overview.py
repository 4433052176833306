"""Many diagnoses as one table, the worst first."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from shaftline.findings import Diagnosis, Status, standing
from shaftline.reports.templating import render
from shaftline.reports.terminal import printable

TITLE = "Fleet summary"
WORST_FIRST = (Status.FAULT, Status.ERROR, Status.UNDETERMINED, Status.HEALTHY)
COLUMNS = {
    "file": "string",
    "status": "string",
    "found": "string",
    "onset_s": "float64",
    "score": "float64",
    "confidence": "float64",
    "reason": "string",
}


def severity(diagnosis: Diagnosis) -> tuple[int, float, int]:
    """Sorts the worst first: by status, then by a healthy-only model's score or the number of switches lost."""
    score = getattr(diagnosis, "score", None) or 0
    return WORST_FIRST.index(diagnosis.status), -score, -len(getattr(diagnosis, "blamed", ()))


def overview_rows(diagnoses: Iterable[Diagnosis]) -> list[dict[str, Any]]:
    rows = []
    for diagnosis in sorted(diagnoses, key=severity):
        faults = [finding for finding in standing(diagnosis.findings) if finding.status is Status.FAULT]
        found = getattr(diagnosis, "label", None) or " ".join(getattr(diagnosis, "blamed", ()))
        onset_s = min((fault.onset_s for fault in faults), default=None)
        values = [printable(diagnosis.file), str(diagnosis.status), found, onset_s, getattr(diagnosis, "score", None)]
        rows.append(dict(zip(COLUMNS, [*values, diagnosis.confidence, printable(diagnosis.reason)], strict=True)))
    return rows


def render_overview(rows: Sequence[dict[str, Any]]) -> str:
    return render("overview.html", title=TITLE, rows=rows, counts=Counter(row["status"] for row in rows))
