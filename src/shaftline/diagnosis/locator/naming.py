"""From the network's odds to named switches, for one winding set."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from shaftline.diagnosis.locator.lasting import Lasting
from shaftline.diagnosis.locator.watch import POINTS_PER_CYCLE, Look
from shaftline.findings import Finding, Status
from shaftline.recording import Floats
from shaftline.switches import opposite, return_path, with_paper_name

# Log-odds, set on simulated drives that neither training nor the benchmark uses. They go by the number of switches
# already named: the network is trained to be wary of a first, and a third is rare.
CERTAIN = (4.8, 3.3, 5.0)  # one look names the switch
CERTAIN_IN_MANOEUVRE = 7.5  # or at light current, where sound currents take many more shapes
LIKELY = (2.0, 1.5, 3.0)  # a mean over LASTING_CYCLES names it
IN_SERIES_ALLOWANCE = 1.2  # a pair is named, so the evidence need not say which of the two
CONFIRMING = 1.5  # of a named switch, after CONFIRMING_CYCLES
ALARMING = 0.5  # if the switch does not conduct afterwards, the drive is not called healthy
SUSPECT = -1.0  # if it lasts, the drive is not called healthy
SOUND = -3.0
LASTING_CYCLES = 1.5
LIGHT_CYCLES = 0.8  # as torque passes through zero, dead time can pin a small current there for a whole half-wave

CONDUCTING, CONDUCTING_IF_SOUND = 0.3, 0.1  # of the usual amplitude; an open switch's diode passes a little too
WAKING_CYCLES = 3.0  # until a switch that was idle has left no trace in the window
CONFIRMING_CYCLES = 1.0  # a switch that has shown as open for less than this is withdrawn if it conducts again
EITHER = " or "

_SIDES = np.array([[1.0], [-1.0]])


@dataclass
class _Charge:
    named_s: float
    confirmed: bool = False
    sound: Lasting = field(default_factory=lambda: Lasting(rise=1, fall=0))

    def confirm(self) -> None:
        self.confirmed, self.sound = True, Lasting(rise=5, fall=0)


class SetJudge:
    """Knows which of a set's six switches have been exercised, which are open, and which nothing can be said of."""

    def __init__(self, phases: str, open_switches: set[str]) -> None:
        """`open_switches` is shared with the other set's judge. It holds those named, and both of a pair."""
        self.switches = tuple(phase + side for phase in phases for side in "+-")
        self.open = open_switches
        self.idle: set[str] = set()
        self._healed = False  # the controller has changed strategy, so sound currents are uneven too
        self.joined = False  # current has been seen to flow between the neutrals
        self.conducted_s = dict.fromkeys(self.switches, -math.inf)  # when each was last seen to
        self._alarming_s: dict[str, float] = {}  # when each last looked open
        self.log_odds = dict.fromkeys(self.switches, -math.inf)  # at the last look
        self._awake_s: dict[str, float] = {}  # when each switch that was idle can be judged again
        self._charges: dict[str, _Charge] = {}  # by condition
        self._lately: list[tuple[float, dict[str, float]]] = []  # the log-odds at the last checkpoints, while turning
        self._suspect = {switch: Lasting(rise=4, fall=5) for switch in self.switches}

    def expect_idle(self, switches: set[str], *, time_s: float, period_s: float) -> None:
        woken = self.idle - switches
        self._awake_s |= dict.fromkeys(woken, time_s + WAKING_CYCLES * period_s)
        self.idle, self._healed = switches & {*self.switches}, True
        for charge in self._charges.values():  # the controller now avoids these, so no later cycle can bear them out
            charge.confirm()

    @property
    def out_of_use(self) -> bool:
        """Whether any of this set's switches is open or idle."""
        return bool(self.idle) or not self.open.isdisjoint(self.switches)

    @property
    def explains_silence(self) -> bool:
        return bool(self.idle) or any(charge.confirmed for charge in self._charges.values())

    def hidden(self, switch: str) -> bool:
        """True where no current could flow through the switch, sound or not."""
        blocked = not self.joined and {*return_path(switch)} <= self.open | self.idle
        return switch not in self.open and (blocked or switch in self.idle)

    def unexplained(self) -> list[str]:
        """The switches that looked open, if briefly, and have not conducted since."""
        return [s for s, at_s in self._alarming_s.items() if at_s > self.conducted_s[s] and self._in_question(s)]

    def note_conduction(self, look: Look, cycle: Floats, amplitude: float) -> None:
        """`cycle` is the set's last one."""
        own_currents = (cycle[:, None, ::-1] * _SIDES).reshape(6, -1)  # the latest first
        trusted = [look.cycle and -math.inf < odds < SOUND and s not in self.open for s, odds in self.log_odds.items()]
        least = np.array([(CONDUCTING_IF_SOUND if sound else CONDUCTING) * amplitude for sound in trusted])
        carrying = own_currents > least[:, None]
        for switch, points, age in zip(self.switches, carrying, carrying.argmax(axis=1).tolist(), strict=True):
            if points[age]:
                self.conducted_s[switch] = look.time_s - (age + 1) / POINTS_PER_CYCLE * look.period_s

    def judge(
        self, look: Look, log_odds: list[float], ages_cycles: list[float], *, running_since_s: float
    ) -> Iterator[Finding]:
        self.log_odds = dict(zip(self.switches, log_odds, strict=True))
        self._awake_s = {switch: at_s for switch, at_s in self._awake_s.items() if at_s > look.time_s}
        if look.checkpoint:
            self._remember(look)
        for odds, switch, age in sorted(zip(log_odds, self.switches, ages_cycles, strict=True), reverse=True):
            if odds > SUSPECT and self._in_question(switch) and self._proved(switch, look, age):
                onset_s = max(look.time_s - age * look.period_s, running_since_s)
                ever_conducted = math.isfinite(self.conducted_s[switch])
                yield self._name(switch, look, onset_s if ever_conducted else running_since_s)
                yield from self._explain_away(look)

        self._alarming_s |= {switch: look.time_s for switch, odds in self.log_odds.items() if odds > ALARMING}
        suspects = {switch for switch, odds in self.log_odds.items() if odds > SUSPECT and self._in_question(switch)}
        if look.checkpoint:
            yield from self._follow_suspects(look, suspects if look.cycle else set())
            yield from self._reconsider(look)

    def withdraw_unconfirmed(self, look: Look, why: str) -> Iterator[Finding]:
        for condition in [condition for condition, charge in self._charges.items() if not charge.confirmed]:
            yield self._end(condition, look, look.time_s, f"Withdrawn: {why}.")

    def _thresholds(self, look: Look) -> tuple[float, float]:
        named = min(len(self.open), 2)
        certain = CERTAIN[named] if named or (look.settled and not look.light) else CERTAIN_IN_MANOEUVRE
        return max(certain, CERTAIN[0]) if self._healed else certain, LIKELY[named]

    def _proved(self, switch: str, look: Look, age_cycles: float) -> bool:
        certain, likely = self._thresholds(look)
        certain -= IN_SERIES_ALLOWANCE * len(self._in_series_with(switch))
        too_soon = look.light and not self.open and age_cycles < LIGHT_CYCLES
        return (self.log_odds[switch] > certain and not too_soon) or self._lasting(switch, look) > likely

    def _in_question(self, switch: str) -> bool:
        return switch not in self.open and switch not in self._awake_s and not self.hidden(switch)

    def _remember(self, look: Look) -> None:
        self._lately = [*self._lately, (look.time_s, self.log_odds)] if look.cycle else []
        while len(self._lately) > 3 and self._lately[1][0] <= look.time_s - LASTING_CYCLES * look.period_s:
            del self._lately[0]

    def _lasting(self, switch: str, look: Look) -> float:
        """The switch's mean log-odds over the last cycles, if the drive has turned throughout."""
        if not look.cycle or self._lately[0][0] > look.time_s - LASTING_CYCLES * look.period_s:
            return -math.inf
        return sum(log_odds[switch] for _, log_odds in self._lately) / len(self._lately)

    def _name(self, switch: str, look: Look, onset_s: float) -> Finding:
        blamed = sorted([switch, *self._in_series_with(switch)])
        condition = EITHER.join(blamed)
        self.open.update(blamed)
        self._charges[condition] = _Charge(look.time_s)
        confidence = round(1 / (1 + math.exp(-max(self.log_odds[switch], 0))), 3)
        reason = f"{EITHER.join(map(with_paper_name, blamed))} is open."
        return Finding(condition, Status.FAULT, min(onset_s, look.time_s), look.time_s, confidence, reason)

    def _in_series_with(self, switch: str) -> list[str]:
        """With a whole leg out of use, the switch that carries the very same current."""
        first, second = return_path(switch)
        unused = self.open | self.idle
        pairs = () if self.joined else ((first, second), (second, first))
        return [partner for out, partner in pairs if {out, opposite(out)} <= unused and partner not in unused]

    def _explain_away(self, look: Look) -> Iterator[Finding]:
        """Two open switches also stop the current of a third, which may have looked open before they did."""
        for condition, charge in list(self._charges.items()):
            alone = condition in self.switches and not self.joined
            if alone and not charge.confirmed and self.open.issuperset(others := return_path(condition)):
                yield self._end(condition, look, look.time_s, f"Withdrawn: {' and '.join(others)} stop its current.")

    def _follow_suspects(self, look: Look, suspects: set[str]) -> Iterator[Finding]:
        for switch, evidence in self._suspect.items():
            trouble = suspicion(switch) if switch in suspects else None
            yield from evidence.findings(f"suspect {switch}", trouble, look)

    def _reconsider(self, look: Look) -> Iterator[Finding]:
        """End the faults of switches that conduct again."""
        for condition, charge in list(self._charges.items()):
            switches = condition.split(EITHER)
            highest = max(self.log_odds[switch] for switch in switches)
            if (
                not charge.confirmed
                and highest > CONFIRMING
                and look.time_s > charge.named_s + CONFIRMING_CYCLES * look.period_s
            ):
                charge.confirm()
            # A stalling motor drives current through the diode for a while, but only a sound switch keeps it up.
            recently_s = look.time_s - (1.5 if look.cycle else 0.5) * look.period_s
            conducts = min(self.conducted_s[s] for s in switches) > max(charge.named_s, recently_s)
            telling = bool(look.cycle) or not charge.confirmed
            began_s = charge.sound.update(conducts and highest < SOUND and telling, look)
            if began_s is not None:
                reason = f"{condition} conducts again." if charge.confirmed else f"Withdrawn: {condition} conducts."
                yield self._end(condition, look, began_s, reason)

    def _end(self, condition: str, look: Look, onset_s: float, reason: str) -> Finding:
        self.open.difference_update(condition.split(EITHER))
        confirmed = self._charges.pop(condition).confirmed
        return Finding(condition, Status.HEALTHY, onset_s, look.time_s, 1.0, reason, withdraws=not confirmed)


def suspicion(switch: str) -> str:
    return (
        f"The currents are distorted as if {with_paper_name(switch)} were open, but too faintly or briefly to be sure. "
        "Capture for longer, with the motor driving its load."
    )
