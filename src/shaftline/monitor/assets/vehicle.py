"""Several thrusters, heard through one shared sensor."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

from shaftline.models.model import Model
from shaftline.monitor.alarms import Kind
from shaftline.monitor.assets.asset import Activity, Asset, State
from shaftline.monitor.assets.listener import Listener
from shaftline.monitor.assets.sensed import Sensed
from shaftline.monitor.assets.thruster import STOPPED, TAPE_WINDOWS
from shaftline.monitor.board import Board
from shaftline.monitor.commands import STALE_S, Commands
from shaftline.monitor.feed import Delivery
from shaftline.monitor.settings import SharedSettings
from shaftline.recording import Source

COMMANDS_LOST = "commands lost"


class Heard(Asset):
    """A thruster that is known only through a shared sensor."""

    kind = "thruster"
    health_means = Listener.HEALTH_MEANS

    def __init__(self, name: str, vehicle: str, board: Board, model: Model) -> None:
        super().__init__(name, board)
        self.sensed_by, self.listener = vehicle, Listener(self, model)

    def evidence(self) -> dict[str, Any]:
        return self.listener.evidence()

    def rest(self, activity: Activity) -> None:
        """The result of a dockside check stays in view after the thruster has stopped."""
        passed = " It was healthy when it last ran alone." if self.listener.passed else ""
        self.activity = activity._replace(reason=activity.reason + passed)


class Vehicle(Sensed):
    """What the sensor hears is a thruster's only while that one alone runs. Otherwise it is the vehicle's."""

    kind = "vehicle"
    health_means = Listener.HEALTH_MEANS

    def __init__(
        self,
        name: str,
        settings: SharedSettings,
        board: Board,
        models: tuple[Model, Model],
        commands: Commands,
    ) -> None:
        super().__init__(name, settings, board)
        self._commands = commands
        self._keep_s = TAPE_WINDOWS * max(model.card.window_s for model in models)
        self._listener = Listener(self, models[0])
        self._thrusters = {
            servo: Heard(thruster, name, board, models[1]) for thruster, servo in settings.thrusters.items()
        }
        self._listeners = [self._listener, *(thruster.listener for thruster in self._thrusters.values())]
        self._masked = Activity(State.SHARED, f"Judged only while it runs alone; until then, see {name}.")
        self._held: deque[Delivery] = deque()
        self._known_s: float | None = None  # when the commands were last known
        self._running: frozenset[int] | None = None

    @property
    def assets(self) -> list[Asset]:
        return [self, *self._thrusters.values()]

    def evidence(self) -> dict[str, Any]:
        names = [self._thrusters[servo].name for servo in sorted(self._running or ())]
        return {**self._listener.evidence(), "running": names}

    def _start(self, sources: list[Source]) -> tuple[Sequence[Source], float]:
        for listener in self._listeners:
            listener.start([sources[0].header])
        return sources, self._keep_s

    def _judge(self, delivery: Delivery, position: int) -> None:
        """Blocks wait for the autopilot's next report, for until then another thruster may have started."""
        self._held.append(delivery)
        latest = self._commands.latest
        reported = latest.at if latest and delivery.taken_at - latest.at < STALE_S else math.inf
        while self._held and (self._held[0].taken_at <= reported or delivery.end_s - self._held[0].end_s > STALE_S):
            self._route(self._held.popleft())

    def _route(self, delivery: Delivery) -> None:
        reports = self._commands.during(delivery.taken_at - delivery.duration_s, delivery.taken_at)
        self._check_commands(reports is not None, delivery.end_s)
        sets = {running.intersection(self._thrusters) for running in reports or ()}
        self._running = running = frozenset().union(*sets) if sets else None
        if running is None or all(len(one) > 1 for one in sets):
            chosen = self._listener
        elif len(sets) == len(running) == 1:
            chosen = self._thrusters[min(running)].listener
        else:
            chosen = None  # all are stopped, or one is starting or stopping
        for servo, thruster in self._thrusters.items():
            if thruster.listener is not chosen:
                thruster.rest(STOPPED if running is not None and servo not in running else self._masked)
        if chosen is not self._listener:
            self.activity = Activity(State.IDLE, "Fewer than two thrusters are running.")
        for listener in self._listeners:
            if listener is chosen:
                listener.hear(delivery, 0)
            else:
                listener.skip(0)

    def _check_commands(self, known: bool, at_s: float) -> None:
        if known or self._known_s is None:
            self._known_s = at_s
        if known:
            self.conditions.end(COMMANDS_LOST, at_s, "The autopilot's commands are coming again.")
        elif at_s - self._known_s > 2 * STALE_S:
            reason = "No SERVO_OUTPUT_RAW comes from the autopilot, so no thruster can be named; check the MAVLink link"
            self.raise_alarm(COMMANDS_LOST, Kind.DOUBT, reason, self._known_s, at_s)
