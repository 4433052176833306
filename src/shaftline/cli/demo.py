"""`shaftline demo`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from shaftline.cli.monitor import Port, watch


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the capture and the report.")] = Path("shaftline-demo"),
    live: Annotated[bool, typer.Option("--live", help="Watch a simulated vessel in the dashboard instead.")] = False,
    port: Port = None,
) -> None:
    """Simulate a six-phase drive that loses a switch, diagnose it, heal it, and write a report."""
    if live:
        print("Training a model on simulated thrusters; the first run also compiles the simulators.", file=sys.stderr)
        from shaftline.monitor.ready_made import demo_vessel

        watch(demo_vessel(out), port=port or 0, note="Faults will appear after 10, 20 and 30 s.")
        return
    print("Simulating a ship's drive; the first run also compiles the simulator.", file=sys.stderr)
    from shaftline.demo import run_demo
    from shaftline.reports.terminal import describe_diagnosis, healing_story

    result = run_demo(out)
    print(describe_diagnosis(result.diagnosis))
    print("\nThe same drive, healing itself:", *healing_story(result.healed), sep="\n  ")
    print(f"\nReport: {result.report}")
