"""Times each command and its Python call, small and ten times the usual size, beside its peers. Needs the peers extra.

python benchmarks/speed.py [AREA]...

Inputs are made afresh from a random seed. Times are wall-clock, so leave the machine idle.
"""

import tempfile
from contextlib import chdir
from importlib import import_module
from typing import Annotated

import typer
from timing import HEADING, SEED

AREAS = ("drives", "reading", "propellers", "networks", "monitor", "fleets")


def main(areas: Annotated[list[str] | None, typer.Argument(help=f"Some of {', '.join(AREAS)}.")] = None):
    print(f"seed {SEED}\n\n{HEADING}")
    for area in areas or AREAS:
        print(f"| **{area.capitalize()}** | | | | | | |")
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            for row in import_module(f"speed_{area}").rows():
                print(row, flush=True)


if __name__ == "__main__":
    typer.run(main)
