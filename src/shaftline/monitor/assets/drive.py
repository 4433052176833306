"""A drive, watched by the switch locator."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import numpy as np

from shaftline.advice import STRATEGIES
from shaftline.channels import phase_currents
from shaftline.diagnosis.locator import DriveDiagnosis, SwitchLocator
from shaftline.diagnosis.locator.naming import EITHER
from shaftline.findings import Finding, Status
from shaftline.monitor.alarms import Kind
from shaftline.monitor.assets.asset import Activity, State
from shaftline.monitor.assets.sensed import Sensed
from shaftline.monitor.board import Board
from shaftline.monitor.feed import Delivery
from shaftline.monitor.settings import AssetSettings
from shaftline.recording import Recording, Source
from shaftline.recovery import recover
from shaftline.switches import SWITCHES

TAPE_S = 1.0
REVIEW_S = 0.5
PROOF_S = 2.0  # of running, before an alarm from an earlier run is taken to be over


class Drive(Sensed):
    kind = "drive"
    health_means = "weakest half-wave of current over the strongest"

    def __init__(self, name: str, settings: AssetSettings, board: Board) -> None:
        super().__init__(name, settings, board)
        self._locator: SwitchLocator | None = None
        self._reviewed_s = -math.inf
        self._open: tuple[str, ...] = ()
        self._latest: DriveDiagnosis | None = None

    def diagnosis(self) -> DriveDiagnosis | None:
        return self._locator.diagnosis() if self._locator else None

    def evidence(self) -> dict[str, Any]:
        """Only of the switches that are open now: the locator's diagnosis also holds those that have recovered."""
        if (latest := self._latest) is None:
            return {}
        advice = _advice(self._open, latest.neutrals) if self._open and latest.phases == 6 else None
        unseen = [switch for switch in latest.cannot_tell if switch not in self._open]
        return {
            "bridge": {"phases": latest.phases, "open_switches": self._open, "cannot_tell": unseen},
            "advice": advice,
        }

    def _start(self, sources: list[Source]) -> tuple[Sequence[Source], float]:
        currents = phase_currents(sources[0])
        self._locator = SwitchLocator(currents.header)
        return [currents], TAPE_S

    def _judge(self, delivery: Delivery, position: int) -> None:
        assert self._locator is not None
        for finding in self._locator.feed(delivery.block):
            self._announce(finding)
        if delivery.end_s - self._reviewed_s >= REVIEW_S:
            self._review(self._locator, delivery.end_s)

    def _announce(self, finding: Finding) -> None:
        self._latest, self._reviewed_s = self.diagnosis(), -math.inf
        self._note_open([finding.condition] if finding.status is Status.FAULT else [])
        self.report([finding])

    def _note_open(self, new: Sequence[str] = ()) -> None:
        faults = [condition for condition, kind in self.conditions.active.items() if kind == Kind.FAULT]
        named = {switch for condition in (*faults, *new) for switch in condition.split(EITHER)}
        self._open = tuple(switch for switch in SWITCHES if switch in named)

    def _review(self, locator: SwitchLocator, at_s: float) -> None:
        self._reviewed_s = at_s
        self._latest = latest = locator.diagnosis()
        if locator.judged_s >= PROOF_S and self.conditions.inherited:
            doubted = (*latest.cannot_tell, *latest.blamed)
            self.end_inherited(at_s, [c for c in self.conditions.inherited if any(s in c for s in doubted)])
        self._note_open()
        recent = self.tapes[0].cut(REVIEW_S, at_s)
        if recent and locator.judging and latest.frequency_hz is not None:
            obstacle = _obstacle(latest)
            state = State.UNDETERMINED if obstacle else State.HEALTHY
            reason = obstacle or f"None of its {2 * latest.phases} switches is open."
            self.note_health(at_s, Activity(state, reason, _balance(recent)))
        else:
            self.activity = Activity(State.IDLE, "No running machine is seen in the currents.")


def _obstacle(latest: DriveDiagnosis) -> str | None:
    """Why a running drive cannot be called healthy now, whatever it did before."""
    if latest.status is Status.UNDETERMINED and not latest.findings:
        return latest.reason
    if unseen := [s for s in latest.cannot_tell if not any(s in found.condition for found in latest.findings)]:
        return f"{', '.join(unseen)} have not been seen to carry current."
    return None


def _balance(recent: Recording) -> float | None:
    peaks = np.maximum([recent.samples.max(axis=1), -recent.samples.min(axis=1)], 0)
    return float(peaks.min() / peaks.max()) if peaks.any() else None


def advise_ahead() -> None:
    """Work out the advice for each single switch, so that the likeliest alarms do not wait for it."""
    for switch in SWITCHES:
        _advice((switch,), "isolated")


@lru_cache
def _advice(open_switches: tuple[str, ...], neutrals: str) -> dict[str, Any]:
    advice = asdict(recover(open_switches, neutrals=neutrals))
    return {**advice, "strategies": [{**one, "means": STRATEGIES[one["name"]]} for one in advice["strategies"]]}
