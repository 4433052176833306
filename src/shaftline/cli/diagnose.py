"""`shaftline diagnose`."""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shaftline.cli.options import Channels, Jobs, Join, Json, Rate, Report, Scheduler
from shaftline.errors import InputError

if TYPE_CHECKING:
    from shaftline.findings import Diagnosis
    from shaftline.models.model import Model

EXIT_CODES = {"fault": 3, "error": 2, "undetermined": 4, "healthy": 0}  # over many files, the first that occurs


def diagnose(
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Recordings, or folders of them.")],
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="From `train`.  [default: the switch locator]")
    ] = None,
    rate: Rate = None,
    channels: Channels = None,
    join: Join = False,
    as_json: Json = False,
    report: Report = None,
    summary: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv|.parquet", help="One table, and a page beside it. Such a run can be resumed."),
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Name the open switches in phase currents or, with a model, judge a propeller.

    Exit status: 0 healthy, 3 a fault, 4 undetermined, 2 bad input.
    """
    from shaftline import api, fleet
    from shaftline.cluster import on_cluster
    from shaftline.reports.terminal import describe_diagnosis, printable

    journal = None
    if summary:
        from shaftline.fleet.summary import journal_for, page_beside, write_summary

        if report and report.resolve() == page_beside(summary).resolve():
            raise InputError(f"{report}: is the name of the summary's page too; give --report another")
        journal = journal_for(summary)
    loaded = api.load_model(model) if model else None
    options: dict[str, Any] = {"rate_hz": rate, "channels": channels}
    inputs: list[Any] = [paths] if join else fleet.recordings_in(paths, leave_out=summary)
    judged = []
    with on_cluster(scheduler):
        diagnoses = fleet.diagnose_all(inputs, loaded, jobs=jobs, journal=journal, **options)
        for recording, diagnosis in zip(inputs, diagnoses, strict=True):
            judged.append((recording, diagnosis))
            if diagnosis.status == "error":
                print(f"error: {printable(diagnosis.reason)}", file=sys.stderr)
            if as_json:
                print(json.dumps(diagnosis.to_dict()), flush=True)
            elif diagnosis.status != "error" and not summary:
                print(describe_diagnosis(diagnosis), flush=True)
    if summary:
        write_summary([diagnosis for _, diagnosis in judged], summary)
        counts = Counter(str(diagnosis.status) for _, diagnosis in judged)
        tally = ", ".join(f"{counts[status]} {status}" for status in EXIT_CODES if counts[status])
        print(f"{summary} and {page_beside(summary)}: {tally}", file=sys.stderr if as_json else sys.stdout)
    if report:
        _write_report(report, judged, loaded, options)
    statuses = {diagnosis.status for _, diagnosis in judged}
    raise typer.Exit(next(code for status, code in EXIT_CODES.items() if status in statuses))


def _write_report(
    path: Path, judged: Sequence[tuple[Any, "Diagnosis"]], model: "Model | None", options: dict[str, Any]
) -> None:
    from shaftline.atomic import write_text

    if model is not None:
        from shaftline.reports.model_diagnosis import render_model_diagnoses

        write_text(path, render_model_diagnoses([diagnosis for _, diagnosis in judged], model))
        return
    from shaftline.reports.drive import render_drive_diagnoses

    write_text(path, render_drive_diagnoses(judged, **options))
