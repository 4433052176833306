"""`shaftline simulate thruster` and `shaftline simulate dataset`."""

import glob
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from shaftline.cli.options import Jobs, Scheduler, Seed
from shaftline.errors import InputError

Noise = Annotated[
    list[Path] | None,
    typer.Option("--noise", metavar="FILES", help="Recorded sea noise to mix into the sound: files, or a folder."),
]
MoreNoise = Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="")]  # what a shell's * adds after --noise
Snr = Annotated[float | None, typer.Option("--snr", metavar="DB", help="Thruster over sea noise.  [default: 10]")]
DEFAULT_SNR_DB = 10.0


class Machine(StrEnum):
    drive = "drive"
    thruster = "thruster"


def thruster(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .wav, .flac, .npz or .parquet file.")],
    more_noise: MoreNoise = None,
    condition: Annotated[str, typer.Option(help="healthy, half-broken, fully-broken or fouled.")] = "healthy",
    severity: Annotated[float | None, typer.Option(help="Share of a blade lost, or of the area fouled.")] = None,
    at: Annotated[float, typer.Option(metavar="S", help="When the damage begins.")] = 0.0,
    pwm: Annotated[float, typer.Option(metavar="US", help="The command, 1100 to 1900; 1500 is stopped.")] = 1600,
    duration: Annotated[float, typer.Option(metavar="S")] = 10.0,
    noise: Noise = None,
    snr: Snr = None,
    seed: Seed = 0,
) -> None:
    """Simulate the supply current and the sound of a T200 thruster."""
    from shaftline.files import write
    from shaftline.simulation.thruster import Propeller, ThrusterRun

    clips = _clips(noise, more_noise, snr)
    run = ThrusterRun(
        Propeller(condition.lower().replace("_", "-"), serial=seed, severity=severity),
        pwm_us=pwm,
        duration_s=duration,
        seed=seed,
        onset_s=at,
        noise=clips[seed % len(clips)] if clips else None,
        snr_db=DEFAULT_SNR_DB if snr is None else snr,
    )
    write(run.record(), out)
    print(f"{out}: {duration:g} s of a simulated T200 at {pwm:g} µs, {run.propeller.condition}")


def dataset(
    machine: Annotated[Machine, typer.Argument(case_sensitive=False)],
    out: Annotated[Path, typer.Option(metavar="DIR")],
    more_noise: MoreNoise = None,
    propellers: Annotated[int, typer.Option(min=1, max=1000, help="Thruster: specimens of each condition.")] = 3,
    pwm: Annotated[str | None, typer.Option(metavar="US,US", help="Thruster: commands.  [default: eight]")] = None,
    conditions: Annotated[str | None, typer.Option(metavar="NAME,NAME", help="Thruster.  [default: all]")] = None,
    duration: Annotated[float, typer.Option(metavar="S", help="Thruster: length of a run.")] = 5.0,
    noise: Noise = None,
    snr: Snr = None,
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="Drive: number of runs.")] = 220,
    phases: Annotated[int, typer.Option(metavar="3|6", help="Drive.")] = 6,
    file_format: Annotated[str, typer.Option("--format", help="npz, csv, wav, flac or parquet.")] = "npz",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
) -> None:
    """Simulate a labelled data set. After an interruption, the same command resumes."""
    from shaftline.cluster import on_cluster
    from shaftline.datasets.writing import Run, write_dataset

    clips = _clips(noise, more_noise, snr)
    runs: list[Run]
    if machine is Machine.drive:
        from shaftline.simulation.drive.dataset import drive_runs

        if clips or pwm or conditions:
            raise InputError("--noise, --pwm and --conditions are for a thruster; leave them out for a drive")
        runs = list(drive_runs(count, phases=phases, seed=seed))
    else:
        from shaftline.simulation.thruster import CONDITIONS, PAPER_PWM_US, thruster_runs

        runs = list(
            thruster_runs(
                propellers=propellers,
                pwm_us=_numbers(pwm) if pwm else PAPER_PWM_US,
                conditions=[name.strip().lower() for name in conditions.split(",")] if conditions else list(CONDITIONS),
                duration_s=duration,
                noise=clips,
                snr_db=DEFAULT_SNR_DB if snr is None else snr,
                seed=seed,
            )
        )
    with on_cluster(scheduler):
        manifest = write_dataset(runs, out, suffix=f".{file_format.lstrip('.')}", jobs=jobs)
    print(f"{manifest}: {len(runs)} simulated {machine} runs")


def _numbers(text: str) -> list[float]:
    try:
        return [float(item) for item in text.split(",")]
    except ValueError:
        raise InputError(f"--pwm must be numbers with commas between, such as 1400,1600; got {text!r}") from None


def _clips(noise: list[Path] | None, more: list[Path] | None, snr: float | None) -> list[Path]:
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
