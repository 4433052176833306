"""The current references as a table for a controller."""

import os

import numpy as np

from shaftline.advice import Advice
from shaftline.atomic import write_text
from shaftline.errors import InputError
from shaftline.recovery.strategies import ROTOR_ANGLES_RAD, references
from shaftline.windings import PHASES


def export_references(advice: Advice, path: str | os.PathLike[str], *, strategy: str | None = None) -> None:
    """Write a CSV row for each strategy and each electrical degree, in multiples of the sound drive's peak current."""
    lines = [",".join(["strategy", "rotor_angle_deg", *(f"i{phase.lower()}_pu" for phase in PHASES)])]
    for name in [strategy] if strategy else [possible.name for possible in advice.strategies]:
        if (currents := references(name, advice.open_switches, neutrals=advice.neutrals)) is not None:
            rows = zip(np.degrees(ROTOR_ANGLES_RAD), currents.T, strict=True)
            lines += [",".join([name, f"{angle:.0f}", *(f"{i:.6f}" for i in row)]) for angle, row in rows]
    if len(lines) == 1:
        raise InputError(f"{path}: not written, since {strategy or 'every strategy'} fails to give smooth torque here")
    write_text(path, "\n".join(lines) + "\n")
