"""`shaftline record`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from shaftline.cli.monitor import on_interrupt
from shaftline.cli.options import Channels, named_values


def record(
    settings: Annotated[Path, typer.Argument(metavar="SETTINGS.toml", help="Only its sources are used.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The data set to add to, or to begin.")],
    label: Annotated[str, typer.Option(help="The machine's condition, such as healthy or fouled.")],
    duration: Annotated[float, typer.Option(metavar="S", help="Ctrl-C ends it sooner, and saves.")] = 30.0,
    source: Annotated[list[str] | None, typer.Option(metavar="NAME", help="May be repeated.  [default: all]")] = None,
    channels: Channels = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="For the manifest, such as speed=1600.")
    ] = None,
    file_format: Annotated[str, typer.Option("--format", help="npz, csv, wav, flac or parquet.")] = "npz",
) -> None:
    """Save a labelled recording from a vessel's sources into a data set, for `train`."""
    from shaftline.monitor import recorder
    from shaftline.monitor.settings import read_sources

    columns = named_values("--column", column, example="speed=1600")
    vessel = read_sources(settings)
    interruptions: list[bool] = []
    on_interrupt(lambda: interruptions.append(True))
    print(f"Recording {duration:g} s.", file=sys.stderr, flush=True)
    for path in recorder.record(
        vessel,
        out,
        label=label,
        duration_s=duration,
        sources=source or (),
        channels=channels,
        columns=columns,
        suffix=f".{file_format.lower().lstrip('.')}",
        stopped=lambda: bool(interruptions),
    ):
        print(path)
