"""Making the assets that a vessel's settings describe."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from shaftline.errors import ModelError
from shaftline.monitor.assets.drive import Drive
from shaftline.monitor.assets.sensed import Sensed
from shaftline.monitor.board import Board
from shaftline.monitor.commands import Commands
from shaftline.monitor.fields import blaming
from shaftline.monitor.settings import Vessel

if TYPE_CHECKING:
    from shaftline.models.model import Model


def build_assets(vessel: Vessel, board: Board, commands: Commands) -> dict[str, Sensed]:
    """By key, as in `Vessel.assets`. Each is connected to those of its sources whose channels are known already."""
    headers = {}
    for name in vessel.used_sources:
        with blaming(f"sources.{name}"):
            headers[name] = vessel.sources[name].prepare(name)
    assets = dict(zip(vessel.assets, _unconnected(vessel, board, commands), strict=True))
    for key, settings in vessel.assets.items():
        for position, name in enumerate(settings.source):
            if header := headers[name]:
                with blaming(f"{key}.channels"):
                    assets[key].connect(position, header)
    return assets


def _unconnected(vessel: Vessel, board: Board, commands: Commands) -> Iterator[Sensed]:
    yield from (Drive(name, settings, board) for name, settings in vessel.drives.items())
    if not (vessel.thrusters or vessel.shared):
        return
    from shaftline.monitor.assets.thruster import Thruster
    from shaftline.monitor.assets.vehicle import Vehicle

    load = cache(_load)
    for name, thruster in vessel.thrusters.items():
        with blaming(f"thrusters.{name}.model"):
            model = load(thruster.model)
        live = all(vessel.sources[source].live for source in thruster.source)
        yield Thruster(name, thruster, board, model, commands, live=live)
    for name, shared in vessel.shared.items():
        with blaming(f"shared.{name}.model"):
            model = load(shared.model)
        with blaming(f"shared.{name}.solo_model"):
            solo_model = load(shared.solo_model or shared.model)
        yield Vehicle(name, shared, board, (model, solo_model), commands)


def _load(path: Path) -> "Model":
    from shaftline.models.model import Model

    model = Model.load(path)
    if model.card.healthy is None:
        raise ModelError(f"{path}: has no label healthy or normal, so it can raise no alarm; train it with one")
    return model
