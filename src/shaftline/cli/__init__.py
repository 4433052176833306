"""The `shaftline` command. Each module here parses, calls the library and prints; heavy imports wait until then."""

import io
import sys
import warnings
from typing import Annotated

import typer

from shaftline.cli import (
    demo,
    diagnose,
    evaluate,
    inspect,
    monitor,
    record,
    recover,
    reproduce,
    simulate_dataset,
    simulate_drive,
    simulate_thruster,
    train,
)
from shaftline.errors import ShaftlineError

BAD_INPUT = 2

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
simulate = typer.Typer(no_args_is_help=True, help="Make recordings of simulated drives and thrusters.")

app.command()(demo.demo)
app.command()(inspect.inspect)
app.command()(diagnose.diagnose)
app.command()(train.train)
app.command()(evaluate.evaluate)
app.command()(recover.recover)
app.command()(monitor.monitor)
app.command()(record.record)
app.add_typer(reproduce.app, name="reproduce")
app.add_typer(simulate, name="simulate")
simulate.command()(simulate_drive.drive)
simulate.command()(simulate_thruster.thruster)
simulate.add_typer(simulate_dataset.app, name="dataset")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"shaftline {version('shaftline')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find open inverter switches and damaged propellers in marine electric propulsion."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show is no error
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app(prog_name="shaftline")
    except ShaftlineError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
