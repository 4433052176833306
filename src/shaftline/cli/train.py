"""`shaftline train`."""

from pathlib import Path
from typing import Annotated

import typer

from shaftline.cli.options import Channels, Jobs, Rate, Seed

Dataset = Annotated[
    Path, typer.Argument(metavar="DATASET", help="A folder with manifest.csv, or with a folder a label.")
]
MethodName = Annotated[str | None, typer.Option("--method", metavar="NAME", help="Another method than the default.")]
HealthyOnly = Annotated[bool, typer.Option("--healthy-only", help="Learn from the healthy recordings alone.")]
Window = Annotated[float | None, typer.Option("--window", metavar="SECONDS", help="[default: the method's own, 1 s]")]
HoldOut = Annotated[
    str | None,
    typer.Option("--hold-out", metavar="COLUMN", help="Test on unseen values of manifest columns: speed,propeller."),
]


def train(
    dataset: Dataset,
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The model file to write.")],
    method: MethodName = None,
    healthy_only: HealthyOnly = False,
    window: Window = None,
    hold_out: HoldOut = None,
    validate: Annotated[bool, typer.Option(help="Cross-validate first, and keep the score in the model.")] = True,
    rate: Rate = None,
    channels: Channels = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Train a model on labelled recordings, and say how it scores on recordings that it has not seen."""
    from shaftline import api
    from shaftline.reports.scores import describe_model

    model = api.train(
        dataset,
        out,
        method=method,
        healthy_only=healthy_only,
        window_s=window,
        hold_out=hold_out,
        validate=validate,
        rate_hz=rate,
        channels=channels,
        seed=seed,
        jobs=jobs,
    )
    print(describe_model(model))
