"""`shaftline simulate drive`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shaftline.cli.options import Report, Seed
from shaftline.errors import InputError

if TYPE_CHECKING:
    from shaftline.simulation.drive import Drive

LONGEST_S, LONGEST_HEALED_S = 86_400, 60  # a healed run is held in memory


def drive(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .npz, .parquet or .wav file.")],
    phases: Annotated[int | None, typer.Option(metavar="3|6", help="[default: 6]")] = None,
    open_switches: Annotated[str, typer.Option("--open", metavar="A+,B-", help="The switches that open.")] = "",
    at: Annotated[
        str | None, typer.Option(metavar="S[,S]", help="When: one time, or one each.  [default: half way]")
    ] = None,
    duration: Annotated[float, typer.Option(metavar="S")] = 1.0,
    rate: Annotated[float | None, typer.Option(metavar="HZ", help="Of the recorder.  [default: 20000]")] = None,
    speed: Annotated[float | None, typer.Option(metavar="PU", help="Speed command.  [default: 0.8 of rated]")] = None,
    torque: Annotated[float | None, typer.Option(metavar="PU", help="Torque command; --speed is then held.")] = None,
    neutrals: Annotated[str | None, typer.Option(metavar="isolated|joined")] = None,
    preset: Annotated[str, typer.Option(metavar="ship|paper", help="The drive to start from.")] = "ship",
    settings: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Changes to any parameter.")] = None,
    heal: Annotated[bool, typer.Option("--heal", help="Let the controller act on what the locator finds.")] = False,
    strategy: Annotated[str | None, typer.Option(metavar="NAME", help="With --heal.  [default: min-loss]")] = None,
    report: Report = None,
    seed: Seed = 0,
) -> None:
    """Simulate the phase currents of a switched drive, with any switches open."""
    from shaftline.files import write
    from shaftline.files.settings import read_toml
    from shaftline.simulation import drive as simulation

    longest_s = LONGEST_HEALED_S if heal else LONGEST_S
    if not 0 < duration <= longest_s:
        raise InputError(f"--duration must be above 0 and at most {longest_s} s, got {duration:g}")
    if strategy and not heal:
        raise InputError("--strategy is what --heal changes to; add --heal")
    chosen = simulation.preset(preset)
    if settings:
        chosen = chosen.changed(read_toml(settings), name=str(settings))
    changes: dict[str, Any] = {
        "machine": _given(phases=phases, neutrals=neutrals),
        "sensors": _given(rate_hz=rate),
        "open_at_s": _opening_times(open_switches, at, duration),
    }
    if torque is not None:
        changes["control"] = {"mode": "torque", "command_pu": torque}
    if torque is not None or chosen.control.mode == "torque":
        changes["load"] = _given(held_speed_pu=speed)
    else:
        changes["control"] = _given(command_pu=speed)
    chosen = chosen.changed(changes, name="simulate drive")

    if heal:
        _heal(chosen, (strategy or "min-loss").lower(), duration, seed, out, report)
        return
    simulator = simulation.DriveSimulator(chosen, duration_s=duration, seed=seed)
    write(simulator, out)
    faults = ", ".join(f"{switch} open from {at_s:g} s" for switch, at_s in chosen.open_at_s.items())
    print(f"{out}: {duration:g} s of a simulated {chosen.machine.phases}-phase drive, {faults or 'healthy'}")
    if simulator.tripped_at_s is not None:
        print(f"warning: the drive tripped on overcurrent at {simulator.tripped_at_s:.4f} s", file=sys.stderr)
    if report:
        from shaftline.api import diagnose
        from shaftline.atomic import write_text
        from shaftline.reports.drive import render_drive_diagnoses

        write_text(report, render_drive_diagnoses([(out, diagnose(out))]))


def _heal(chosen: "Drive", strategy: str, duration_s: float, seed: int, out: Path, report: Path | None) -> None:
    from shaftline.atomic import write_text
    from shaftline.files import write
    from shaftline.healing.loop import heal
    from shaftline.healing.stages import stages
    from shaftline.reports.terminal import describe_diagnosis, healing_story

    run = heal(chosen, strategy=strategy, duration_s=duration_s, seed=seed)
    write(run.recording, out)
    print(f"{out}: {duration_s:g} s of a simulated self-healing drive", *healing_story(run), sep="\n  ")
    for stage in stages(run):
        figures = f"{stage.torque_nm:.4g} Nm, ripple {stage.ripple_pu:.1%}, copper loss {stage.copper_loss_w:.4g} W"
        print(f"  {stage.name}: {figures}")
    print(describe_diagnosis(run.diagnosis))
    if report:
        from shaftline.reports.healing import render_healing

        write_text(report, render_healing(run))


def _given(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}


def _opening_times(open_switches: str, at: str | None, duration_s: float) -> dict[str, float]:
    from shaftline.switches import parse_switches

    switches = parse_switches(open_switches)
    if at is not None and not switches:
        raise InputError("--at is when the switches of --open fail; add --open, such as --open A+")
    try:
        times_s = [duration_s / 2] if at is None else [float(word) for word in at.split(",")]
        opening = dict(zip(switches, times_s * len(switches) if len(times_s) == 1 else times_s, strict=True))
    except ValueError:
        raise InputError(f"--at must be one time in seconds, or one for each switch of --open, got {at!r}") from None
    if not all(0 <= at_s < duration_s for at_s in opening.values()):
        raise InputError(f"--at must lie from 0 to under the --duration of {duration_s:g} s, got {at}")
    return opening
