"""`shaftline inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from shaftline.cli.options import Channels, Join, Json, Rate
from shaftline.errors import InputError


def inspect(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="A recording, or several with --join.")],
    rate: Rate = None,
    channels: Channels = None,
    join: Join = False,
    as_json: Json = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Also plot every channel.")] = None,
) -> None:
    """Show what was understood of a file: format, rate, channels, units, clipping and gaps."""
    from shaftline.files import inspection
    from shaftline.reports.inspection import describe_inspection, to_json

    if len(files) > 1 and not join:
        raise InputError("inspect takes one file; add --join if these are the channels of one recording")
    found = inspection.inspect(files, rate_hz=rate, channels=channels)
    if plot:
        from shaftline.reports.inspection_plot import save_plot

        save_plot(found, plot)
    print(to_json(found) if as_json else describe_inspection(found))
