"""Vessels that need no settings file: one recording played back, and the demo."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shaftline.channels import phase_currents
from shaftline.datasets import open_sensors
from shaftline.files import open_source
from shaftline.monitor.fields import as_name
from shaftline.monitor.settings import OWN_NAME, Vessel
from shaftline.optional import require

DEMO_DRIVES: dict[str, dict[str, Any]] = {
    "port drive": {"fault": "B-", "at_s": 10},
    "starboard drive": {"speed_pu": 0.8},
}
DEMO_THRUSTERS: dict[str, dict[str, Any]] = {
    "bow thruster": {"pwm_us": 1650, "fault": "fully-broken", "at_s": 20},
    "stern thruster": {"pwm_us": 1400},
    "port pod": {"pwm_us": 1700},
    "starboard pod": {"pwm_us": 1600, "fault": "fouled", "at_s": 30},
}


def replay_vessel(
    paths: Sequence[str | Path], model: Path | None = None, *, rate_hz: float | None = None, channels: str | None = None
) -> Vessel:
    """One asset, whose files are opened just as `diagnose` opens them. Several are the channels of one recording."""
    name = as_name(Path(paths[0]).stem)
    name += "_" * (name == OWN_NAME)
    if model is None:
        sources = [phase_currents(open_source(paths, rate_hz=rate_hz, channels=channels))]
        table, asset = "drives", dict[str, Any](channels=sources[0].header.names)
    else:
        from shaftline.models.inputs import find_inputs
        from shaftline.models.model import Model

        sources = [one for one in open_sensors(paths, rate_hz=rate_hz, channels=channels) if one.header.channels]
        find_inputs(Model.load(model).card.inputs, [source.header for source in sources])  # refuses as `diagnose` does
        table, asset = "thrusters", {"model": model}
    inputs = {f"file {number}": source for number, source in enumerate(sources, 1)}
    return Vessel.checked({"name": "replay", "sources": inputs, table: {name: {**asset, "source": list(inputs)}}})


def demo_vessel(folder: Path) -> Vessel:
    """Simulated drives and thrusters whose faults appear in the first minute. The model is trained into `folder`."""
    from shaftline.api import train
    from shaftline.datasets import DataSet
    from shaftline.simulation.thruster import thruster_runs

    require("fastapi", extra="monitor", purpose="The live demo")
    model = folder / "simulated-thruster.onnx"
    train(DataSet.from_runs(thruster_runs(pwm_us=(1400, 1600, 1650, 1700), duration_s=4, seed=1)), model)
    machines = [("drive", DEMO_DRIVES), ("thruster", DEMO_THRUSTERS)]
    simulated = [(name, {"machine": machine, **run}) for machine, runs in machines for name, run in runs.items()]
    return Vessel.checked(
        {
            "name": "simulated vessel",
            "sources": {name: {"kind": "simulator", "seed": k, **run} for k, (name, run) in enumerate(simulated)},
            "drives": {name: {"source": name} for name in DEMO_DRIVES},
            "thrusters": {name: {"source": name, "model": model} for name in DEMO_THRUSTERS},
        }
    )
