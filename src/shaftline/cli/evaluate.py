"""`shaftline evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from shaftline.cli.options import Channels, Jobs, Json, Rate, Report, Scheduler, Seed
from shaftline.cli.train import Dataset, HealthyOnly, HoldOut, MethodName, Window


def evaluate(
    dataset: Dataset,
    model: Annotated[Path | None, typer.Option(metavar="FILE.onnx", help="Test this model, and train none.")] = None,
    method: MethodName = None,
    healthy_only: HealthyOnly = False,
    window: Window = None,
    hold_out: HoldOut = None,
    as_json: Json = False,
    report: Report = None,
    rate: Rate = None,
    channels: Channels = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Score a method or a model on recordings that it has not seen."""
    from shaftline import api
    from shaftline.cluster import on_cluster
    from shaftline.reports.scores import describe_evaluation

    with on_cluster(scheduler):
        evaluation = api.evaluate(
            dataset,
            model,
            method=method,
            healthy_only=healthy_only,
            window_s=window,
            hold_out=hold_out,
            rate_hz=rate,
            channels=channels,
            seed=seed,
            jobs=jobs,
        )
    print(json.dumps(evaluation.to_dict()) if as_json else describe_evaluation(evaluation))
    if report:
        from shaftline.atomic import write_text
        from shaftline.reports.evaluation import render_evaluation

        write_text(report, render_evaluation(evaluation))
