"""Weighing windows one after another: when a fault has lasted long enough, and what it all comes to."""

from collections import Counter, deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shaftline.diagnosis.propeller.doubts import DOUBTS, Doubts
from shaftline.diagnosis.propeller.timeline import Timeline
from shaftline.findings import Finding, Status
from shaftline.models.card import Card
from shaftline.models.gate import State
from shaftline.models.model import Judgement
from shaftline.recording import Floats

# Neighbouring windows err together, so none counts for more than 20 to 1, and it takes five of those to turn.
MOST_NATS = 3.0
DRIFT_NATS = 1.0  # faults are rarer than in training: odds under 3 to 1 build no case
TURNING_NATS = 9.5
LEAST_LEAD = 0.05  # of the way from chance to certainty
FINDINGS_KEPT = 200


@dataclass
class Sums:
    """Totals over some judged windows."""

    windows: int = 0
    nats: Floats | float = 0.0  # each label's log-probability under the leader's, limited
    probabilities: Floats | float = 0.0
    score: float = 0.0
    features: Floats | float = 0.0

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.windows + other.windows,
            self.nats + other.nats,
            self.probabilities + other.probabilities,
            self.score + other.score,
            self.features + other.features,
        )

    def probability(self, label: int) -> float:
        return float(np.asarray(self.probabilities)[label] / self.windows)


class Outcome(NamedTuple):
    """The label, None if there is none to give, and the windows that speak for it."""

    label: int | None
    sums: Sums


class Tally:
    """A cumulative-sum test turns to "fault", and the same test turns back."""

    def __init__(self, card: Card) -> None:
        self._card = card
        self.healthy = card.healthy
        self._faults = np.array([k for k in range(len(card.labels)) if k != self.healthy])
        self.states: Counter[State] = Counter()
        self.doubts = Doubts(card)
        self.timeline = Timeline(card)
        self.findings: deque[Finding] = deque(maxlen=FINDINGS_KEPT)
        self.first_onset_s: float | None = None
        self.fault: int | None = None
        self._all, self._past_faults, self._episode, self._run = Sums(), Sums(), Sums(), Sums()
        self._lead = self._run_onset_s = self._episode_onset_s = 0.0

    def add(self, start_s: Floats, judgement: Judgement) -> list[Finding]:
        logs = np.log(judgement.probabilities + 1e-30)
        nats = np.maximum(logs - logs.max(axis=1, keepdims=True), -MOST_NATS)
        against = logs[:, self._faults].max(axis=1) - logs[:, self.healthy or 0]
        scores = np.zeros(len(logs)) if judgement.scores is None else judgement.scores
        found: list[Finding] = []
        for k, (at_s, state) in enumerate(zip(start_s.tolist(), map(State, judgement.states.tolist()), strict=True)):
            window = Sums(1, nats[k], judgement.probabilities[k], float(scores[k]), judgement.features[k])
            self.states[state] += 1
            self.timeline.add(at_s, state, judgement.probabilities[k], window.score)
            found += self.doubts.add(at_s, state, int(judgement.doubted[k]))
            if state is not State.JUDGED:
                self._lead = max(self._lead - (MOST_NATS if state in DOUBTS else 0.0), 0.0)
                continue
            self._all += window
            if self.healthy is not None and self.doubts.standing is None:
                found += self._weigh_fault(at_s, window, min(max(float(against[k]), -MOST_NATS), MOST_NATS))
        self.findings.extend(found)
        return found

    def outcome(self) -> Outcome:
        """A fault that lasted decides, however late or brief. Otherwise the whole does, if two thirds were judged."""
        faulty = self._past_faults + self._episode + (Sums() if self.fault is None else self._run)
        if faulty.windows:
            return Outcome(self._worst(faulty), faulty)
        if not self.mostly_judged:
            return Outcome(None, self._all)
        leader, chance = int(np.argmax(self._all.nats)), 1 / len(self._card.labels)
        stands_out = np.max(self._all.probabilities) / self._all.windows > chance + LEAST_LEAD * (1 - chance)
        return Outcome(leader if stands_out else None, self._all)

    @property
    def mostly_judged(self) -> bool:
        return self._all.windows > 2 * self.doubts.windows

    def _worst(self, sums: Sums) -> int:
        return int(self._faults[np.asarray(sums.nats)[self._faults].argmax()])

    def _weigh_fault(self, at_s: float, window: Sums, nats: float) -> list[Finding]:
        if self._lead == 0:
            if self.fault is not None:
                self._episode += self._run
            self._run, self._run_onset_s = Sums(), at_s
        self._run += window
        self._lead = max(self._lead + (nats if self.fault is None else -nats) - DRIFT_NATS, 0.0)
        if self._lead >= TURNING_NATS:
            return self._raise(at_s) if self.fault is None else self._end(at_s)
        return [] if self.fault is None else self._relabel(at_s)

    def _raise(self, at_s: float) -> list[Finding]:
        self._episode, self._run, self._lead = self._run, Sums(), 0.0
        self._episode_onset_s = self._run_onset_s
        self.first_onset_s = self._run_onset_s if self.first_onset_s is None else self.first_onset_s
        self.fault = self._worst(self._episode)
        return [self._fault_finding(self.fault, at_s)]

    def _end(self, at_s: float) -> list[Finding]:
        assert self.fault is not None and self.healthy is not None
        confidence = self._run.probability(self.healthy)
        ended = self._finding(self.fault, Status.HEALTHY, self._run_onset_s, at_s, confidence, "is no longer seen")
        self._past_faults += self._episode
        self._episode, self._run, self._lead, self.fault = Sums(), Sums(), 0.0, None
        return [ended]

    def _relabel(self, at_s: float) -> list[Finding]:
        assert self.fault is not None
        nats, leader = np.asarray(self._episode.nats), self._worst(self._episode)
        if nats[leader] - nats[self.fault] < TURNING_NATS:
            return []
        reason = f"now looks more like {self._card.labels[leader]}"
        ended = self._finding(self.fault, Status.HEALTHY, at_s, at_s, self._episode.probability(leader), reason)
        self.fault = leader
        return [ended, self._fault_finding(leader, at_s)]

    def _fault_finding(self, label: int, at_s: float) -> Finding:
        reason = f"in {self._episode.windows} windows" + ("" if self._card.validation else " (model not validated)")
        return self._finding(label, Status.FAULT, self._episode_onset_s, at_s, self._episode.probability(label), reason)

    def _finding(self, label: int, status: Status, onset_s: float, at_s: float, confidence: float, why: str) -> Finding:
        name = self._card.labels[label]
        return Finding(name, status, onset_s, at_s + self._card.last_sample_s, confidence, f"{name} {why}")
