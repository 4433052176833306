"""Where alarms and states go. Each output has its own thread and place in the history, so none waits on another."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

from shaftline.monitor.fields import blaming
from shaftline.optional import require

if TYPE_CHECKING:
    from shaftline.monitor.engine import Monitor


class Output(ABC):
    name = ""
    awaited = False  # when the sources end, the monitor waits for it however slow it is
    trouble: str | None = None  # why it is not getting through

    @abstractmethod
    def run(self) -> None:
        """Serve until the board has `finished`, and send what is left."""

    def report(self, trouble: str | None) -> None:
        """Log each change in whether it gets through."""
        if trouble != self.trouble:
            logging.getLogger("shaftline.monitor").warning("%s: %s", self.name, trouble or "working again")
        self.trouble = trouble

    def close(self) -> None:  # noqa: B027
        """Give up whatever was opened before `run`."""


def configured_outputs(monitor: "Monitor") -> Iterator[Output]:
    vessel = monitor.vessel
    if vessel.mqtt:
        with blaming("mqtt"):
            require("paho.mqtt.client", extra="monitor", purpose="MQTT")
            from shaftline.monitor.outputs.mqtt import Mqtt

            yield Mqtt(vessel.mqtt, monitor)
    if vessel.mavlink:
        with blaming("mavlink"):
            require("pymavlink", extra="monitor", purpose="MAVLink")
            from shaftline.monitor.outputs.mavlink import Mavlink

            yield Mavlink(vessel.mavlink, monitor)
    if vessel.dashboard.enabled:
        with blaming("dashboard"):
            for module in ("fastapi", "uvicorn", "prometheus_client"):
                require(module, extra="monitor", purpose="The dashboard")
            from shaftline.monitor.dashboard.server import Dashboard

            yield Dashboard(vessel.dashboard, monitor)
