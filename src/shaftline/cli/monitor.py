"""`shaftline monitor`."""

import gc
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shaftline.cli.options import Channels, Join, Json, Rate
from shaftline.errors import InputError

if TYPE_CHECKING:
    from shaftline.monitor import Vessel

Port = Annotated[int | None, typer.Option(min=0, max=65535, metavar="N", help="The dashboard's; 0 takes a free one.")]


def monitor(
    files: Annotated[list[str] | None, typer.Argument(metavar="[SETTINGS.toml]", help="The vessel.")] = None,
    replay: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Play a recording instead, with no settings.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For --replay.  [default: the switch locator]")
    ] = None,
    fast: Annotated[bool, typer.Option("--fast", help="Play files and simulators as fast as they go.")] = False,
    rate: Rate = None,
    channels: Channels = None,
    join: Join = False,
    port: Port = None,
    check: Annotated[bool, typer.Option("--check", help="Check the settings and the models, and stop.")] = False,
    as_json: Json = False,
) -> None:
    """Watch drives and thrusters live, with alarms, a dashboard, MQTT and MAVLink. Prints each change of an alarm."""
    files = files or []
    if replay and len(replay) + len(files) > 1 and not join:
        raise InputError("--replay plays one recording; leave out the settings, or add --join for files of one")
    if not replay and (len(files) != 1 or Path(files[0]).suffix.lower() != ".toml"):
        raise InputError("give one settings file, as shaftline monitor vessel.toml, or a recording with --replay FILE")
    if not replay and (model or rate or channels or join):
        raise InputError(f"--model, --rate, --channels and --join go with --replay; set them in {files[0]} instead")
    from shaftline.monitor import read_vessel
    from shaftline.monitor.ready_made import replay_vessel

    if replay:
        vessel = replay_vessel([*replay, *files], model, rate_hz=rate, channels=channels)
        if fast and port is None:
            vessel = vessel.with_dashboard(enabled=False)
        port = port or 0
    else:
        vessel = read_vessel(files[0])
    if check:
        _check(vessel, (replay or files)[0])
    else:
        watch(vessel, fast=fast, as_json=as_json, port=port)


def _check(vessel: "Vessel", name: str) -> None:
    from shaftline.monitor import Monitor

    # The monitor may be running already, and holding the history and the ports.
    aside = {"history": vessel.history.changed({"folder": None}), "mavlink": None}
    with Monitor(vessel.with_dashboard(enabled=False).model_copy(update=aside)) as checked:
        print(f"{name}: no mistake found; it watches {', '.join(checked.assets)}")


def watch(vessel: "Vessel", *, fast: bool = False, as_json: bool = False, port: int | None, note: str = "") -> None:
    from shaftline.monitor import Monitor
    from shaftline.monitor.outputs.lines import Lines
    from shaftline.reports.terminal import printable

    def tell(text: str) -> None:
        print(printable(text), file=sys.stderr, flush=True)

    if port is not None:
        vessel = vessel.with_dashboard(port=port)
    with Monitor(vessel, fast=fast) as running:
        running.outputs.append(Lines(running, as_json=as_json))
        url = next((output.url for output in running.outputs if hasattr(output, "url")), None)

        def stays() -> bool:
            """Someone at a terminal may want to look at the dashboard after a short file has ended."""
            if staying := bool(url) and sys.stdout.isatty() and not as_json and not running.failure:
                tell("The samples have ended. The dashboard stays until Ctrl-C.")
            return staying

        on_interrupt(running.stop)
        tell(f"Watching {', '.join(running.assets)}. {note}".rstrip() + (f" Dashboard: {url}" if url else ""))
        for alarm in running.board.standing:
            state = "active" if alarm.active else "cleared but not acknowledged"
            tell(f"From an earlier run, {state}: {alarm.asset}: {alarm.alarm}, raised {alarm.raised_at}")
        gc.freeze()  # a collection that walked all the libraries' objects would hold up an alarm by 100 ms
        sys.setswitchinterval(0.001)  # an alarm passes through four threads
        running.run(on_end=stays)
    if running.failure:
        raise InputError(printable(running.failure))
    if all(feed.settings.played for feed in running.feeds):
        for asset in running.assets.values():
            if diagnosis := asset.diagnosis():
                tell(f"{asset.name}: {diagnosis.status.upper()}. {diagnosis.reason}")


def on_interrupt(action: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: action())
