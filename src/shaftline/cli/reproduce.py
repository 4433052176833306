"""`shaftline reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaftline.cli.options import Jobs, Seed, named_values

if TYPE_CHECKING:
    from shaftline.papers.reproduction import Reproduction

app = typer.Typer(no_args_is_help=True, help="Reproduce a paper on simulated data, beside its own figures.")

Out = Annotated[Path, typer.Option(metavar="DIR", help="For results.json and report.html. A second run resumes.")]
Full = Annotated[bool, typer.Option("--full", help="The paper's size, which may take an hour.")]
Windows = Annotated[int | None, typer.Option(metavar="N", help="Windows of each condition, for another size.")]
Harder = Annotated[bool, typer.Option(help="Add the tests and the methods that the paper left out.")]
Options = Annotated[
    list[str] | None, typer.Option("--option", metavar="NAME=VALUE", help="An option of every network. Repeatable.")
]


@app.command()
def propeller(
    out: Out,
    full: Full = False,
    sea_noise: Annotated[Path | None, typer.Option(metavar="DIR", help="Hydrophone clips to test under.")] = None,
    drone: Annotated[Path | None, typer.Option(metavar="DATASET", help="A measured data set of one sensor.")] = None,
    windows: Windows = None,
    harder: Harder = True,
    option: Options = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """The CNN on a thruster's current and sound: Tables 2 to 4, spectra and t-SNE maps."""
    from shaftline.papers.propeller import PropellerExperiment, reproduce_propeller

    settings = {"full": full, "windows": windows, "harder": harder, "options": _parsed(option), "seed": seed}
    experiment = PropellerExperiment.checked({**settings, "sea_noise": sea_noise, "drone": drone})
    _show(reproduce_propeller(out, experiment, jobs=jobs), out)


@app.command()
def inverter(
    out: Out,
    full: Full = False,
    wavelet: Annotated[str, typer.Option(metavar="NAME", help="Any discrete wavelet of PyWavelets.")] = "db4",
    window: Annotated[float, typer.Option(metavar="SECONDS", help="Of one sample.")] = 0.048,
    speed: Annotated[float, typer.Option(metavar="PU", help="As a fraction of the paper's 170 rpm.")] = 1.0,
    windows: Windows = None,
    harder: Harder = True,
    option: Options = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """The Res-BiLSTM on a six-phase drive's currents: Tables 3 to 5, curves, confusion matrices and waveforms."""
    from shaftline.papers.inverter import InverterExperiment, reproduce_inverter

    options = {"wavelet": wavelet, **_parsed(option)}
    settings = {"full": full, "windows": windows, "harder": harder, "options": options, "seed": seed}
    experiment = InverterExperiment.checked({**settings, "window_s": window, "speed_pu": speed})
    _show(reproduce_inverter(out, experiment, jobs=jobs), out)


def _parsed(options: list[str] | None) -> dict[str, str]:
    given = named_values("--option", options, example="batch=64")
    return {name.replace("-", "_"): value for name, value in given.items()}


def _show(reproduction: "Reproduction", out: Path) -> None:
    print(f"{reproduction.describe()}\n\nWrote {out / 'report.html'} and {out / 'results.json'}")
