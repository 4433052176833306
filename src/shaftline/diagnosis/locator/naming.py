"""From the network's odds to named switches, for one winding set."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from shaftline.diagnosis.locator.lasting import Lasting
from shaftline.diagnosis.locator.network import study
from shaftline.diagnosis.locator.watch import Look
from shaftline.findings import Finding, Status
from shaftline.models.runtime import Graph
from shaftline.recording import Floats
from shaftline.switches import opposite, return_path, with_paper_name

# Log-odds, set on simulated drives that neither training nor the benchmark uses.
CERTAIN = 6.0  # one look names the switch
LIKELY = 3.0  # names it if it lasts
SUSPECT = 0.0  # if it lasts, the drive is not called healthy
VIEW_SPREAD = 2.0  # by how much a glance may fall short of the mean of all views

EXERCISED = 0.3  # of the set's amplitude
EITHER = " or "


class SetJudge:
    """Knows which of a set's six switches have been exercised, which are open, and which nothing can be said of."""

    def __init__(self, phases: str, graph: Graph) -> None:
        self._graph = graph
        self.switches = tuple(phase + side for phase in phases for side in "+-")
        self.open: set[str] = set()  # named, or one of a pair
        self.idle: set[str] = set()
        self.joined = False  # current has been seen to flow between the neutrals
        self.exercised: set[str] = set()
        self.unexplained: set[str] = set()  # looked open, and the drive has not run soundly since
        self.log_odds: dict[str, float] = dict.fromkeys(self.switches, -math.inf)  # at the last look
        self._named: dict[str, Lasting] = {}  # by condition: on once it conducts again
        self._likely = {switch: Lasting(rise=2, fall=0) for switch in self.switches}
        self._suspect = {switch: Lasting(rise=4, fall=5) for switch in self.switches}
        self._conducting: set[str] = set()

    def hidden(self, switch: str) -> bool:
        """True where no current could flow through the switch, sound or not."""
        blocked = not self.joined and {*return_path(switch)} <= self.open | self.idle
        return switch not in self.open and (blocked or switch in self.idle)

    def note_conduction(self, cycle: Floats, amplitude: float) -> None:
        peaks = np.column_stack([cycle.max(axis=1), -cycle.min(axis=1)]).ravel().tolist()
        self._conducting = {s for s, peak in zip(self.switches, peaks, strict=True) if peak > EXERCISED * amplitude}
        self.exercised |= self._conducting

    def judge(
        self, look: Look, window: NDArray[np.float32], glance: Floats, running_since_s: float
    ) -> Iterator[Finding]:
        self.log_odds = dict(zip(self.switches, glance.tolist(), strict=True))
        candidates = [
            s for s, odds in self.log_odds.items() if s not in self.open and odds > SUSPECT and not self.hidden(s)
        ]
        if any(self.log_odds[switch] > (LIKELY if look.cycle else CERTAIN) - VIEW_SPREAD for switch in candidates):
            log_odds, ages = study(self._graph, window)
            self.log_odds = dict(zip(self.switches, log_odds.tolist(), strict=True))
            for switch in sorted(candidates, key=self.log_odds.__getitem__, reverse=True):
                onset_s = look.time_s - max(float(ages[self.switches.index(switch)]), 0) * look.period_s
                onset_s = max(onset_s, running_since_s) if switch in self.exercised else running_since_s
                yield from self._name(switch, look, onset_s)
        if look.cycle and look.cycle.steady:
            self.unexplained.clear()
        self.unexplained.update(switch for switch in candidates if self.log_odds[switch] > SUSPECT)
        if look.checkpoint:
            yield from self._reconsider(look)

    def _name(self, switch: str, look: Look, onset_s: float) -> Iterator[Finding]:
        log_odds = self.log_odds[switch]
        if switch in self.open or self.hidden(switch):
            return
        if log_odds < CERTAIN:
            likely_since_s = (
                self._likely[switch].update(log_odds > LIKELY, look.time_s, look.period_s) if look.cycle else None
            )
            if likely_since_s is None or not self._likely[switch].on:
                return
            onset_s = min(onset_s, likely_since_s)
        blamed = sorted([switch, *self._in_series_with(switch)])
        condition = EITHER.join(blamed)
        self.open.update(blamed)
        self._named[condition] = Lasting(rise=5, fall=0)
        reason = f"{EITHER.join(map(with_paper_name, blamed))} is open."
        confidence = round(1 / (1 + math.exp(-log_odds)), 3)
        yield Finding(condition, Status.FAULT, min(onset_s, look.time_s), look.time_s, confidence, reason)

    def _in_series_with(self, switch: str) -> list[str]:
        """With a whole leg out of use, the switch that carries the very same current."""
        first, second = return_path(switch)
        unused = self.open | self.idle
        pairs = () if self.joined else ((first, second), (second, first))
        return [partner for out, partner in pairs if {out, opposite(out)} <= unused and partner not in unused]

    def _reconsider(self, look: Look) -> Iterator[Finding]:
        """End the faults of switches that conduct again, and begin or end suspicions."""
        time_s, period_s = look.time_s, look.period_s
        for switch, log_odds in self.log_odds.items():
            if log_odds < LIKELY or not look.cycle:
                self._likely[switch].update(False, time_s, period_s)
            present = bool(look.cycle) and log_odds > SUSPECT and switch not in self.open and not self.hidden(switch)
            if (began_s := self._suspect[switch].update(present, time_s, period_s)) is not None:
                status = Status.UNDETERMINED if present else Status.HEALTHY
                reason = suspicion(switch) if present else "No longer seen."
                yield Finding(f"suspect {switch}", status, began_s, time_s, float(not present), reason)
        for condition, sound in list(self._named.items()):
            switches = condition.split(EITHER)
            conducts = all(s in self._conducting and self.log_odds[s] < -LIKELY for s in switches)
            if (began_s := sound.update(conducts and bool(look.cycle), time_s, period_s)) is not None:
                self.open.difference_update(switches)
                del self._named[condition]
                yield Finding(condition, Status.HEALTHY, began_s, time_s, 1.0, f"{condition} conducts again.")


def suspicion(switch: str) -> str:
    return (
        f"The currents are distorted as if {with_paper_name(switch)} were open, but too faintly to be sure. "
        "Capture for longer, with the motor driving a heavier load."
    )
