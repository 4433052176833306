"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from shaftline.errors import InputError


def _web_page(path: Path | None) -> Path | None:
    """`--report *.csv` would otherwise write the report over the first recording."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report is a web page; give --report a name that ends in .html")
    return path


def named_values(option: str, items: list[str] | None, *, example: str) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option, by their names in lower case."""
    pairs = [item.partition("=") for item in items or ()]
    if wrong := [name for name, equals, _ in pairs if not (equals and name.strip())]:
        raise InputError(f"{option} must be NAME=VALUE, such as {example}, got {wrong[0]!r}")
    return {name.strip().lower(): value.strip() for name, _, value in pairs}


Rate = Annotated[float | None, typer.Option("--rate", metavar="HZ", help="Sample rate, for a file that gives none.")]
Channels = Annotated[
    str | None,
    typer.Option("--channels", help="Channels to use: a list, or a mapping such as A=CH1,B=-CH2 (a minus inverts)."),
]
Join = Annotated[bool, typer.Option("--join", help="The files given are channels of one recording.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Report = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", callback=_web_page, help="Also write an HTML report.")
]
Jobs = Annotated[int | None, typer.Option("--jobs", min=1, help="Processes.  [default: every core, for long work]")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The same seed gives the same result.")]
