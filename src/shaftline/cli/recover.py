"""`shaftline recover`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from shaftline.cli.options import Json
from shaftline.errors import InputError


def recover(
    open_switches: Annotated[str, typer.Option("--open", metavar="A+,Y-", help="The open switches.")],
    neutrals: Annotated[str, typer.Option(metavar="isolated|joined", help="The two sets' star points.")] = "isolated",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Export the current references against rotor angle.")
    ] = None,
    strategy: Annotated[str | None, typer.Option(metavar="NAME", help="Export this strategy alone.")] = None,
    as_json: Json = False,
) -> None:
    """Say what torque and speed a six-phase drive can keep with these switches open, and by which currents."""
    from shaftline import recovery
    from shaftline.reports.terminal import describe_advice

    if strategy and not out:
        raise InputError("--strategy chooses what --out exports; add --out FILE.csv")
    advice = recovery.recover(open_switches, neutrals=neutrals.lower())
    print(json.dumps(asdict(advice)) if as_json else describe_advice(advice))
    if out:
        recovery.export_references(advice, out, strategy=strategy and strategy.lower())
