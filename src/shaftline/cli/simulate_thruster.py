"""`shaftline simulate thruster`."""

from pathlib import Path
from typing import Annotated

import typer

from shaftline.cli.options import Seed
from shaftline.cli.sea_noise import DEFAULT_SNR_DB, MoreNoise, Noise, Snr, noise_clips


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

    clips = noise_clips(noise, more_noise, snr)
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
