"""The options that mix recorded sea noise into a simulated thruster's sound."""

import glob
from pathlib import Path
from typing import Annotated

import typer

from shaftline.errors import InputError

Noise = Annotated[
    list[Path] | None,
    typer.Option("--noise", metavar="FILES", help="Recorded sea noise to mix into the sound: files, or a folder."),
]
MoreNoise = Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")]  # what a shell's * adds after --noise
Snr = Annotated[float | None, typer.Option("--snr", metavar="DB", help="Thruster over sea noise.  [default: 10]")]
DEFAULT_SNR_DB = 10.0


def noise_clips(noise: list[Path] | None, more: list[Path] | None, snr: float | None) -> list[Path]:
    from shaftline.files import is_recording

    if not noise and (more or snr is not None):
        raise InputError(f"{more[0] if more else '--snr'}: has no meaning without --noise; add --noise FILES")
    clips: list[Path] = []
    for path in [*(noise or ()), *(more or ())]:
        matches = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path)))  # noqa: PTH207
        if not (found := [path] if path.is_file() else sorted(filter(is_recording, matches))):
            raise InputError(f"{path}: no recording is there; give --noise files, or a folder of them")
        clips += found
    return clips
