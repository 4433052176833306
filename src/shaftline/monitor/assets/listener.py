"""A model's detector at work for one asset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shaftline.diagnosis.propeller import ModelDetector, ModelDiagnosis
from shaftline.findings import Finding, Status
from shaftline.models import gate
from shaftline.models.model import Model
from shaftline.monitor.assets.asset import Activity, Asset, State
from shaftline.monitor.feed import Delivery
from shaftline.recording import Block, Header

PROOF_WINDOWS = 10  # healthy ones in a row, before an alarm from an earlier run is taken to be over
WARY_WINDOWS = 4  # a lone odd window does not change the state; a detector needs about this many to speak
MISSED_WINDOWS = 10  # of samples that complete no window, before the last one no longer speaks for the asset
MOST_SKEW_S = 1.0
NO_WINDOW = Activity(
    State.UNDETERMINED, "Samples come, but make no whole window: they are broken by gaps, or one source lags another."
)


@dataclass
class _Axis:
    """How one source's times are shifted to stay in step with the first source's."""

    first_s: float | None = None
    shift_s: float = 0.0
    zero_at: float = 0.0  # the clock at its first sample, as its latest one implies
    skipped: bool = False


class Listener:
    HEALTH_MEANS = "the model's probability that a window is healthy"

    def __init__(self, asset: Asset, model: Model, *, drifting: bool = False) -> None:
        """`drifting` says that the sources are live, each on a clock of its own."""
        self._asset, self._model, self._drifting = asset, model, drifting
        self._detector: ModelDetector | None = None
        self._sound = 0  # healthy windows in a row
        self._unjudged_s = 0.0  # of samples since the last window

    def start(self, headers: Sequence[Header]) -> None:
        self._detector = ModelDetector(self._model, *headers)
        self._axes = [_Axis() for _ in headers]
        self._sound, self._unsure = 0, WARY_WINDOWS  # windows in a row

    @property
    def passed(self) -> bool:
        """Whether it has been heard for long enough that a fault would have shown, and was healthy."""
        return self._sound >= WARY_WINDOWS

    def diagnosis(self) -> ModelDiagnosis | None:
        return self._detector.diagnosis() if self._detector else None

    def evidence(self) -> dict[str, Any]:
        diagnosis = self.diagnosis()
        decided_by = [str(part) for part in diagnosis.evidence] if diagnosis else []
        return {"model": self._model.name, "simulated_model": self._model.card.simulated, "decided_by": decided_by}

    def skip(self, position: int) -> None:
        """A block of this source was not the asset's to judge."""
        self._axes[position].skipped, self._unjudged_s = True, 0.0

    def hear(self, delivery: Delivery, position: int) -> None:
        assert self._detector is not None
        self._asset.report(self._detector.feed(self._in_step(delivery, position), position))
        for window in self._detector.latest:
            self._note(window.state, window.health, delivery.end_s)
        self._unjudged_s = 0.0 if self._detector.latest else self._unjudged_s + delivery.duration_s
        if self._unjudged_s > MISSED_WINDOWS * self._model.card.window_s * len(self._axes):
            self._asset.activity = NO_WINDOW

    def conclude(self, at_s: float) -> None:
        """A recording too short for a fault to last is still called faulty by `diagnose`, and so it is here."""
        diagnosis = self.diagnosis()
        if diagnosis and diagnosis.status is Status.FAULT and diagnosis.label and diagnosis.onset_s is None:
            onset_s = self._axes[0].first_s or 0.0
            finding = Finding(diagnosis.label, Status.FAULT, onset_s, at_s, diagnosis.confidence, diagnosis.reason)
            self._asset.report([finding])

    def _in_step(self, delivery: Delivery, position: int) -> Block:
        """Two recorders' clocks part by seconds a day, and a detector pairs their windows by counting samples."""
        axis, block = self._axes[position], delivery.block
        axis.first_s = block.start_s if axis.first_s is None else axis.first_s
        axis.zero_at = delivery.taken_at - (delivery.end_s + axis.shift_s - axis.first_s)
        skew_s = axis.zero_at - self._axes[0].zero_at
        begun = self._axes[0].first_s is not None and block.start_s > axis.first_s
        if self._drifting and begun and abs(skew_s) > MOST_SKEW_S:
            axis.shift_s, axis.skipped = axis.shift_s + skew_s, True
        after_gap, axis.skipped = block.after_gap or axis.skipped, False
        return Block(block.samples, block.start_s + axis.shift_s, after_gap)

    def _note(self, state: gate.State, health: float | None, at_s: float) -> None:
        sound = health is not None and health > 0.5
        self._sound, self._unsure = (self._sound + 1, 0) if sound else (0, self._unsure + 1)
        if state is gate.State.IDLE:
            self._unsure = WARY_WINDOWS
            activity = Activity(State.IDLE, "It is not heard running.")
        elif self._unsure < WARY_WINDOWS:
            activity = Activity(State.HEALTHY, "Like the model's healthy recordings.", health)
        elif health is not None:
            activity = Activity(State.UNDETERMINED, "The latest windows look unlike healthy ones.", health)
        else:
            activity = Activity(State.UNDETERMINED, "The model does not recognise the latest windows.")
        self._asset.note_health(at_s, activity)
        if self._sound >= PROOF_WINDOWS:
            self._asset.end_inherited(at_s)
