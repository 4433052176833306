"""A vessel's settings: its sources, the assets that they measure, and where alarms go."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from shaftline.files.settings import Settings, read_toml
from shaftline.monitor.fields import (
    Chosen,
    Existing,
    Host,
    Lower,
    Name,
    OneOrMore,
    Place,
    Port,
    Secret,
    as_name,
    is_loopback,
    paths_from,
)
from shaftline.monitor.sources import AnyInput

OWN_NAME = "monitor"  # the asset of the monitor's alarms about itself
MOST_ASSETS = 256
SHORTEST_TOKEN = 16
ENDPOINT = re.compile(r"(udpin|udpout|tcp):([^:]+):(\d{1,5})")

Servo = Annotated[int, Field(ge=1, le=16)]


class AssetSettings(Settings):
    source: Annotated[tuple[Annotated[str, Lower], ...], OneOrMore, Field(min_length=1)]
    channels: Chosen = None

    @property
    def needs_servos(self) -> bool:
        return False


class ThrusterSettings(AssetSettings):
    model: Existing
    servo: Servo | None = None
    """Its output on the autopilot. While that commands a stop, the thruster is idle whatever its sensors hear."""

    @property
    def needs_servos(self) -> bool:
        return self.servo is not None


class SharedSettings(AssetSettings):
    """One sensor that hears several thrusters."""

    thrusters: dict[Name, Servo] = Field(min_length=1)
    model: Existing
    """Judges the vehicle while several thrusters run."""
    solo_model: Existing | None = None
    """Judges a thruster that runs alone, if `model` does not."""

    @property
    def needs_servos(self) -> bool:
        return True


class HistorySettings(Settings):
    folder: Place | None = None
    """None keeps no history beyond the run. A settings file has a folder beside it by default."""
    budget_mb: float = Field(default=256, ge=16, le=1e6)


class DashboardSettings(Settings):
    enabled: bool = True
    host: Host = "127.0.0.1"
    port: int = Field(default=8750, ge=0, le=65535)
    """0 takes any that is free."""
    token: Secret = ""

    @model_validator(mode="after")
    def _guarded(self) -> Self:
        if (self.token or not is_loopback(self.host)) and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", self.token):
            raise ValueError(
                f"token must be {SHORTEST_TOKEN} or more ASCII characters without spaces, and any host but loopback "
                "needs one; make it with openssl rand -hex 16"
            )
        return self


class MqttSettings(Settings):
    host: Host
    port: Port | None = None
    prefix: str = Field("shaftline", pattern=r"^[^#+$\x00][^#+\x00]*$")
    username: Secret = ""
    password: Secret = ""
    tls: bool | None = None
    """By default on with a certificate, on port 8883, or where a password would otherwise cross a network."""
    ca_file: Existing | None = None
    cert_file: Existing | None = None
    key_file: Existing | None = None

    @property
    def encrypted(self) -> bool:
        exposed = self.password and not is_loopback(self.host)
        return bool(self.ca_file or self.cert_file or self.port == 8883 or exposed) if self.tls is None else self.tls

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.password and not self.username:
            raise ValueError("password needs a username")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
        return self


class MavlinkSettings(Settings):
    endpoint: Annotated[str, Lower]
    system: int = Field(1, ge=1, le=254)
    """The vehicle's."""
    component: int = Field(25, ge=2, le=255)
    """The monitor's own. 25 is MAV_COMP_ID_USER1."""
    neutral_us: float = Field(1500, gt=0)
    dead_band_us: float = Field(25, ge=0)

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if not (parts := ENDPOINT.fullmatch(self.endpoint)) or not 0 < int(parts[3]) < 65536:
            raise ValueError(f"endpoint must be udpin, udpout or tcp, then :HOST:PORT, got {self.endpoint!r}")
        return self


class Vessel(Settings):
    name: Name = "vessel"
    sources: dict[Name, AnyInput] = Field(min_length=1, max_length=MOST_ASSETS)
    drives: dict[Name, AssetSettings] = Field({}, max_length=MOST_ASSETS)
    thrusters: dict[Name, ThrusterSettings] = Field({}, max_length=MOST_ASSETS)
    shared: dict[Name, SharedSettings] = Field({}, max_length=MOST_ASSETS)
    history: HistorySettings = HistorySettings()
    dashboard: DashboardSettings = DashboardSettings()
    mqtt: MqttSettings | None = None
    mavlink: MavlinkSettings | None = None

    @property
    def assets(self) -> dict[str, AssetSettings]:
        """By key, such as `drives.port`."""
        tables = ("drives", "thrusters", "shared")
        return {f"{table}.{name}": asset for table in tables for name, asset in getattr(self, table).items()}

    @property
    def used_sources(self) -> list[str]:
        return list(dict.fromkeys(name for asset in self.assets.values() for name in asset.source))

    def with_dashboard(self, **changes: object) -> Self:
        return self.model_copy(update={"dashboard": self.dashboard.changed(changes)})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if mistakes := [*self._name_mistakes(), *self._source_mistakes()]:
            raise ValueError("; ".join(mistakes))
        return self

    def _name_mistakes(self) -> Iterator[str]:
        heard = [(f"shared.{n}.thrusters.{name}", name) for n, one in self.shared.items() for name in one.thrusters]
        taken = {OWN_NAME}
        for key, name in [(key, key.partition(".")[2]) for key in self.assets] + heard:
            if name in taken:
                yield f"{key}: the name {name!r} is taken; give each asset its own"
            taken.add(name)
        for name, shared in self.shared.items():
            if len(set(shared.thrusters.values())) < len(shared.thrusters):
                yield f"shared.{name}.thrusters: two are on one servo output; give each its own"

    def _source_mistakes(self) -> Iterator[str]:
        if len(readers := [name for name, source in self.sources.items() if source.kind == "stdin"]) > 1:
            yield f"sources.{readers[1]}: standard input is already read by sources.{readers[0]}"
        for key, asset in self.assets.items():
            if unknown := [name for name in asset.source if name not in self.sources]:
                yield f"{key}.source: there is no [sources.{unknown[0]}]; choose from {', '.join(self.sources)}"
                continue
            if len(asset.source) > (len(set(asset.source)) if isinstance(asset, ThrusterSettings) else 1):
                yield f"{key}.source: only a thruster takes several sources, and each once"
            if asset.needs_servos:
                if self.mavlink is None:
                    yield f"{key}: servo commands come by MAVLink; add [mavlink] with its endpoint"
                if not all(self.sources[name].clocked for name in asset.source):
                    yield f"{key}.source: files in a folder come too late to be matched with servo commands"


def read_vessel(path: str | os.PathLike[str]) -> Vessel:
    """Read and check a settings file. Paths in it start at its own folder."""
    path = Path(path)
    values = {"name": as_name(path.stem), "history": {}, **read_toml(path)}
    if isinstance(values["history"], dict):
        values["history"].setdefault("folder", f"{path.stem}-history")
    with paths_from(path.parent):
        return Vessel.checked(values, name=str(path))


def read_sources(path: str | os.PathLike[str]) -> Vessel:
    """Only the sources of a settings file: they are recorded before its models exist."""
    with paths_from(Path(path).parent):
        return Vessel.checked(
            {key: table for key, table in read_toml(path).items() if key == "sources"}, name=str(path)
        )
