"""`shaftline simulate dataset`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaftline.cli.options import Jobs, Scheduler, Seed
from shaftline.cli.sea_noise import DEFAULT_SNR_DB, MoreNoise, Noise, Snr, noise_clips
from shaftline.errors import InputError

if TYPE_CHECKING:
    from shaftline.datasets.writing import Run

Out = Annotated[Path, typer.Option(metavar="DIR")]
Format = Annotated[str, typer.Option("--format", help="npz, csv, wav, flac or parquet.")]

app = typer.Typer(
    no_args_is_help=True,
    help="Simulate a labelled data set. After an interruption, the same command resumes.",
    context_settings={"token_normalize_func": str.lower},
)


@app.command()
def drive(
    out: Out,
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="Number of runs.")] = 220,
    phases: Annotated[int, typer.Option(metavar="3|6")] = 6,
    file_format: Format = "npz",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
) -> None:
    """Phase currents of the inverter paper's seven classes, 2 s a run."""
    from shaftline.simulation.drive.dataset import drive_runs

    _write("drive", drive_runs(count, phases=phases, seed=seed), out, file_format, jobs, scheduler)


@app.command()
def thruster(
    out: Out,
    more_noise: MoreNoise = None,
    propellers: Annotated[int, typer.Option(min=1, max=1000, help="Specimens of each condition.")] = 3,
    pwm: Annotated[str | None, typer.Option(metavar="US,US", help="Commands.  [default: eight]")] = None,
    conditions: Annotated[str | None, typer.Option(metavar="NAME,NAME", help="[default: all]")] = None,
    duration: Annotated[float, typer.Option(metavar="S", help="Length of a run.")] = 5.0,
    noise: Noise = None,
    snr: Snr = None,
    file_format: Format = "npz",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
) -> None:
    """Current and sound of a T200, each propeller at each command."""
    from shaftline.simulation.thruster import CONDITIONS, PAPER_PWM_US, thruster_runs

    runs = thruster_runs(
        propellers=propellers,
        pwm_us=_numbers(pwm) if pwm else PAPER_PWM_US,
        conditions=[name.strip().lower() for name in conditions.split(",")] if conditions else list(CONDITIONS),
        duration_s=duration,
        noise=noise_clips(noise, more_noise, snr),
        snr_db=DEFAULT_SNR_DB if snr is None else snr,
        seed=seed,
    )
    _write("thruster", runs, out, file_format, jobs, scheduler)


def _write(
    machine: str, runs: Sequence["Run"], out: Path, file_format: str, jobs: int | None, scheduler: str | None
) -> None:
    from shaftline.cluster import on_cluster
    from shaftline.datasets.writing import write_dataset

    with on_cluster(scheduler):
        manifest = write_dataset(runs, out, suffix=f".{file_format.lstrip('.')}", jobs=jobs)
    print(f"{manifest}: {len(runs)} simulated {machine} runs")


def _numbers(text: str) -> list[float]:
    try:
        return [float(item) for item in text.split(",")]
    except ValueError:
        raise InputError(f"--pwm must be numbers with commas between, such as 1400,1600; got {text!r}") from None
