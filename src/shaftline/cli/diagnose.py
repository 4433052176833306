"""`shaftline diagnose`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shaftline.cli.options import Channels, Join, Json, Rate, Report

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
) -> None:
    """Name the open switches in phase currents or, with a model, judge a propeller.

    Exit status: 0 healthy, 3 a fault, 4 undetermined, 2 bad input.
    """
    from shaftline import api, fleet
    from shaftline.reports.terminal import describe_diagnosis, printable

    loaded = api.load_model(model) if model else None
    options: dict[str, Any] = {"rate_hz": rate, "channels": channels}
    inputs: list[Any] = [paths] if join else fleet.recordings_in(paths)
    judged = []
    for recording, diagnosis in zip(inputs, fleet.diagnose_all(inputs, loaded, **options), strict=True):
        judged.append((recording, diagnosis))
        if diagnosis.status == "error":
            print(f"error: {printable(diagnosis.reason)}", file=sys.stderr)
        if as_json:
            print(json.dumps(diagnosis.to_dict()), flush=True)
        elif diagnosis.status != "error":
            print(describe_diagnosis(diagnosis), flush=True)
    if report:
        write_report(report, judged, loaded, options)
    statuses = {diagnosis.status for _, diagnosis in judged}
    raise typer.Exit(next(code for status, code in EXIT_CODES.items() if status in statuses))


def write_report(
    path: Path, judged: Sequence[tuple[Any, "Diagnosis"]], model: "Model | None", options: dict[str, Any]
) -> None:
    from shaftline.atomic import write_text

    if model is not None:
        from shaftline.reports.model_diagnosis import render_model_diagnoses

        write_text(path, render_model_diagnoses([diagnosis for _, diagnosis in judged], model))
        return
    from shaftline.reports.drive import render_drive_diagnoses

    write_text(path, render_drive_diagnoses(judged, **options))
