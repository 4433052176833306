"""A thruster with sensors of its own, watched by a trained model."""

from collections.abc import Sequence
from typing import Any

from shaftline.diagnosis.propeller import ModelDiagnosis
from shaftline.models.model import Model
from shaftline.monitor.assets.asset import Activity, State
from shaftline.monitor.assets.listener import Listener
from shaftline.monitor.assets.sensed import Sensed
from shaftline.monitor.board import Board
from shaftline.monitor.commands import Commands
from shaftline.monitor.feed import Delivery
from shaftline.monitor.settings import ThrusterSettings
from shaftline.recording import Source

TAPE_WINDOWS = 8  # enough to reach back before the onset of a clear fault
STOPPED = Activity(State.IDLE, "The autopilot has it stopped.")


class Thruster(Sensed):
    kind = "thruster"
    health_means = Listener.HEALTH_MEANS

    def __init__(
        self,
        name: str,
        settings: ThrusterSettings,
        board: Board,
        model: Model,
        commands: Commands,
        *,
        live: bool,
    ) -> None:
        super().__init__(name, settings, board)
        self._servo, self._commands = settings.servo, commands
        self._listener = Listener(self, model, drifting=live)
        self._ended = 0
        self.deciding_s = model.card.window_s

    def diagnosis(self) -> ModelDiagnosis | None:
        return self._listener.diagnosis()

    def evidence(self) -> dict[str, Any]:
        return self._listener.evidence()

    def finish(self, position: int) -> None:
        self._ended += 1
        if self._ended == len(self._lines):
            self._listener.conclude(self.tapes[0].end_s if self.tapes else 0.0)
        super().finish(position)

    def _start(self, sources: list[Source]) -> tuple[Sequence[Source], float]:
        self._listener.start([source.header for source in sources])
        return sources, TAPE_WINDOWS * self.deciding_s

    def _judge(self, delivery: Delivery, position: int) -> None:
        reports = self._servo and self._commands.during(delivery.taken_at - delivery.duration_s, delivery.taken_at)
        if reports and not all(self._servo in running for running in reports):
            self.activity = STOPPED
            self._listener.skip(position)
        else:
            self._listener.hear(delivery, position)
