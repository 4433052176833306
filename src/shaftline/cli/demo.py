"""`shaftline demo`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the capture and the report.")] = Path("shaftline-demo"),
) -> None:
    """Simulate a six-phase drive that loses a switch, diagnose it, heal it, and write a report."""
    print("Simulating a ship's drive; the first run also compiles the simulator.", file=sys.stderr)
    from shaftline.demo import run_demo
    from shaftline.reports.terminal import describe_diagnosis, healing_story

    result = run_demo(out)
    print(describe_diagnosis(result.diagnosis))
    print("\nThe same drive, healing itself:", *healing_story(result.healed), sep="\n  ")
    print(f"\nReport: {result.report}")
