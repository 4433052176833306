"""What all assets share: findings become alarms with their waveforms, and alarms and activity become a state."""

import math
import time
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from shaftline.findings import Diagnosis, Finding, Status
from shaftline.monitor.alarms import Alarm, Kind
from shaftline.monitor.assets.conditions import Conditions
from shaftline.monitor.assets.memory import Tape, Trend
from shaftline.monitor.board import Board
from shaftline.recording import Recording

AFTER_S = 0.25  # of waveform that is kept after the deciding sample
TREND_SPANS_S = (2, 288)  # 300 of each: ten minutes and a day


class State(StrEnum):
    """From best to worst. MAVLink sends the position in this list."""

    HEALTHY = "healthy"
    IDLE = "idle"
    SHARED = "shared"  # it runs with others that the same sensor hears
    STARTING = "starting"
    UNDETERMINED = "undetermined"
    NO_SIGNAL = "no signal"
    FAULT = "fault"


class Activity(NamedTuple):
    """What an asset would be called if it had no alarm. `health` runs from 0 to 1, and is only for the trend."""

    state: State
    reason: str
    health: float | None = None


_STATES = {Kind.FAULT: State.FAULT, Kind.SOURCE: State.NO_SIGNAL, Kind.DOUBT: State.UNDETERMINED}


class Asset:
    """Changed by the engine's thread alone. Others may call `status`, and read the tapes and trends."""

    kind = ""
    health_means = ""

    def __init__(self, name: str, board: Board) -> None:
        self.name, self._board = name, board
        self.sensed_by = name  # the asset that has the alarms about its sources
        self.conditions = Conditions(name, board)
        self.activity = Activity(State.STARTING, "Waiting for enough samples to judge.")
        self.tapes: Sequence[Tape] = ()
        self.trends = [Trend(span_s) for span_s in TREND_SPANS_S]
        self._clock = 0.0, time.monotonic()
        self._awaited: list[tuple[int, float, float]] = []  # an alarm, and its waveform's end on the axis and the clock

    @property
    def now_s(self) -> float:
        """The time of the latest sample, run on by the clock while no other comes."""
        at_s, then = self._clock
        return at_s + time.monotonic() - then

    def status(self) -> dict[str, Any]:
        standing = self._board.standing
        alarms = [alarm for alarm in standing if alarm.asset == self.name]
        state, reason, health = self.activity
        for kind, its_state in _STATES.items():
            owner = self.sensed_by if kind is Kind.SOURCE else self.name
            if causes := [a.reason for a in standing if a.active and (a.asset, a.kind) == (owner, kind)]:
                state, reason = its_state, " ".join(causes)
                break
        return {
            "asset": self.name,
            "kind": self.kind,
            "state": state,
            "reason": reason,
            "health": None if health is None else round(health, 3),
            "alarms": [
                {"id": a.id, "alarm": a.alarm, "active": a.active, "acknowledged": a.acknowledged_at is not None}
                for a in alarms
            ],
        }

    def evidence(self) -> dict[str, Any]:
        """What the dashboard shows beside the signals, and an alarm keeps."""
        return {}

    def diagnosis(self) -> Diagnosis | None:
        """What `diagnose` would say of the samples so far."""
        return None

    def reach(self, at_s: float) -> None:
        """The samples have come as far as `at_s`."""
        self._clock = at_s, time.monotonic()
        self.conditions.advance(at_s)
        self.keep_waveforms(at_s)

    def keep_waveforms(self, reached_s: float = -math.inf) -> None:
        """Store those that are complete, or that have waited long enough for samples that do not come."""
        for awaited in list(self._awaited):
            alarm_id, end_s, deadline = awaited
            if reached_s >= end_s or time.monotonic() > deadline:
                self._awaited.remove(awaited)
                if waveform := self._waveform(end_s):
                    self._board.keep_waveform(alarm_id, waveform)

    def report(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if finding.status is Status.HEALTHY:
                self.conditions.end(finding.condition, finding.detected_s, finding.reason)
                continue
            kind = Kind.FAULT if finding.status is Status.FAULT else Kind.DOUBT
            times = finding.onset_s, finding.detected_s
            self.raise_alarm(finding.condition, kind, finding.reason, *times, confidence=finding.confidence)

    def raise_alarm(
        self, condition: str, kind: Kind, reason: str, onset_s: float, at_s: float, *, confidence: float = 1.0
    ) -> None:
        evidence = self.evidence() if kind is Kind.FAULT and condition not in self.conditions.active else {}
        alarm = Alarm(
            asset=self.name,
            alarm=condition,
            kind=kind,
            reason=reason if reason.endswith(".") else f"{reason}.",
            onset_s=onset_s,
            at_s=at_s,
            confidence=confidence,
            evidence={**evidence, "source": " + ".join(tape.header.name for tape in self.tapes)},
        )
        if (alarm_id := self.conditions.begin(alarm)) is not None:
            after_s = min([AFTER_S, *(tape.length_s / 4 for tape in self.tapes)])
            self._awaited.append((alarm_id, at_s + after_s, time.monotonic() + 4 * AFTER_S))

    def note_health(self, at_s: float, activity: Activity) -> None:
        self.activity = activity
        if activity.health is not None:
            for trend in self.trends:
                trend.add(at_s, activity.health)

    def end_inherited(self, at_s: float, unproven: Iterable[str] = ()) -> None:
        """Clear the alarms of an earlier run, now that the asset has been judged for long enough without them."""
        for condition in sorted(self.conditions.inherited - set(unproven)):
            if self.conditions.active[condition] != Kind.SOURCE:
                self.conditions.end(condition, at_s, f"{condition} has not been seen since the restart.")

    def _waveform(self, end_s: float) -> Recording | None:
        """Of several sources, the fastest."""
        tape = max(self.tapes, key=lambda tape: tape.header.rate_hz, default=None)
        return tape.cut(tape.length_s, min(end_s, tape.end_s)) if tape else None
