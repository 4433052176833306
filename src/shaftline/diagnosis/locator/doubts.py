"""What is wrong with the currents but is no open switch: bad probes, unbalance, a silent set, a trip and a stall."""

import math
from collections.abc import Iterator

import numpy as np

from shaftline.diagnosis.locator.lasting import Lasting
from shaftline.diagnosis.locator.levels import amplitude, mean, power
from shaftline.diagnosis.locator.watch import POINTS_PER_CYCLE, Look
from shaftline.findings import Finding, Status
from shaftline.recording import Floats

MOST_UNBALANCE = 1.2
MOST_STRAY = 0.45  # the currents' sum over their RMS; sloppy probes on a sound motor reach 0.2
MOST_DIRECT = 0.5  # a phase's mean over the amplitude
FLAT = 0.15  # of the strongest phase
SURGE = 1.5  # over the usual amplitude
LOST_CHECKPOINTS = 16  # four cycles
RISE_CYCLES, FALL_CYCLES = 15, 150  # the time constants with which a new level becomes the usual one

_FUNDAMENTAL = np.exp(1j * math.tau * np.arange(POINTS_PER_CYCLE) / POINTS_PER_CYCLE)


class SetCheck:
    """Checks one winding set's probes and balance, at the checkpoints where the drive turns."""

    def __init__(self, phases: str, measured: str) -> None:
        self._phases, self._measured = phases, measured
        self._alive = np.zeros(3, bool)
        self._one_reversed = False  # of two probes
        self._shares = np.zeros(3)  # of the fundamental, smoothed
        self._probe, self._balance = Lasting(rise=1.5, fall=5), Lasting(rise=3, fall=10)
        self._silence = Lasting(rise=2, fall=2)
        self.probe_trouble: str | None = None  # at the last checkpoint
        self.silence_trouble: str | None = None
        self.balance_trouble: str | None = None
        self.unbalance = 1.0

    def check(self, look: Look, cycle: Floats, stray: Floats, *, should_balance: bool) -> Iterator[Finding]:
        """`cycle` is the set's last one, and `stray` is its sum without the mean."""
        direct = mean(cycle, 1)
        currents = cycle - direct[:, None]
        rms = np.sqrt(power(currents, 1))
        stray_share = math.sqrt(power(stray) / power(rms))
        self._alive |= rms > FLAT * rms.max()
        self.probe_trouble = self._find_bad_probe(currents, rms, stray, stray_share)
        yield from self._probe.findings(f"probes {self._phases}", self.probe_trouble, look)

        if not should_balance or self.probe_trouble:
            self.balance_trouble = None
        elif look.cycle and look.cycle.mismatch < 0.15:  # over a changing cycle the phases differ anyway
            self.balance_trouble = self._find_unbalance(currents, stray_share) or self._find_offset(direct, rms)
        else:
            self._balance.since_s = None
            return
        yield from self._balance.findings(f"unbalance {self._phases}", self.balance_trouble, look)

    def check_silence(self, look: Look, silent: bool) -> Iterator[Finding]:
        self.silence_trouble = None
        if silent:
            self.silence_trouble = (
                f"Set {self._phases} carries no current while the other runs. Likely causes: its inverter is off or "
                "has tripped, its cable is open, or its probes are off."
            )
        yield from self._silence.findings(f"silent {self._phases}", self.silence_trouble, look)

    def _find_bad_probe(self, currents: Floats, rms: Floats, stray: Floats, stray_share: float) -> str | None:
        if len(self._measured) == 2:
            for phase, alive in zip(self._phases, self._alive, strict=True):
                if phase in self._measured and not alive:
                    return (
                        f"Phase {phase} is flat from the start: with two probes, an open leg and a dead probe look "
                        "alike. Check the probe, or measure all three currents."
                    )
            fundamental = np.abs(currents @ _FUNDAMENTAL) * math.sqrt(2) / POINTS_PER_CYCLE
            if (fundamental > 0.97 * rms).all():  # only plain sine waves say anything of this
                derived = np.array([phase not in self._measured for phase in self._phases])
                self._one_reversed = bool((np.abs(rms[derived] / rms[~derived] - math.sqrt(3)) < 0.15).all())
            if self._one_reversed:
                return (
                    f"Sensor problem: phases {' and '.join(self._measured)} are 60 degrees apart, not 120, so one of "
                    "their probes is reversed. Turn it round, or invert it with a minus in --channels."
                )
        elif stray_share > MOST_STRAY:
            if rms.min() < FLAT * rms.max():
                return (
                    f"Sensor problem: the probe on phase {self._phases[rms.argmin()]} reads nothing, yet the other two "
                    "currents do not cancel. Check that probe, or leave it out with --channels."
                )
            if_reversed = power(stray - 2 * currents, 1)
            if if_reversed.min() < 0.1 * power(stray):
                return (
                    f"Sensor problem: the probe on phase {self._phases[if_reversed.argmin()]} is reversed against the "
                    "other two. Turn it round, or invert it with a minus in --channels."
                )
        return None

    def _find_unbalance(self, currents: Floats, stray_share: float) -> str | None:
        fundamental = np.abs(currents @ _FUNDAMENTAL)
        self._shares = 0.6 * self._shares + fundamental / fundamental.sum()
        self.unbalance = float(self._shares.max() / max(self._shares.min(), 1e-3))
        if self.unbalance > MOST_UNBALANCE:
            probe = "a reversed or wrongly scaled probe" if len(self._measured) == 2 else "a wrongly scaled probe"
            strongest, weakest = self._phases[self._shares.argmax()], self._phases[self._shares.argmin()]
            return (
                f"The currents are unbalanced by {self.unbalance:.2f}:1 (phase {strongest} over {weakest}). "
                f"Likely causes: shorted turns in the motor, a poor connection, or {probe}."
            )
        if stray_share > MOST_STRAY:
            return (
                f"The currents {self._phases} sum to {stray_share:.0%} of their RMS, not to zero. "
                "Likely causes: a winding shorted to earth or to another phase, or a probe on the wrong cable."
            )
        return None

    def _find_offset(self, direct: Floats, rms: Floats) -> str | None:
        share = np.abs(direct) / (math.sqrt(2) * mean(rms))
        if share.max() <= MOST_DIRECT:
            return None
        return (
            f"Phase {self._phases[share.argmax()]} is offset by {share.max():.0%} of its amplitude. "
            "Likely causes: a probe that was not zeroed, or an open switch that cannot be located."
        )


class TripCheck:
    """Notices a surge after which all current stops while the machine still turns."""

    def __init__(self) -> None:
        self._usual = 0.0
        self._usual_at_s = -math.inf
        self._tripped = False
        self._lost = 0  # checkpoints at which it was not seen to turn, of late
        self._irregular = False  # large currents have had no cycle, and it has not turned evenly since

    def check(self, look: Look) -> Iterator[Finding]:
        if not self._tripped and (trip := self._find_trip(look)):
            self._tripped = True
            yield trip
        elif look.cycle and (look.cycle.steady or not self._tripped):
            level, cycles = look.cycle.amplitude, (look.time_s - self._usual_at_s) / look.period_s
            kept = math.exp(-cycles / (RISE_CYCLES if level > self._usual else FALL_CYCLES))
            self._usual = level + kept * (self._usual - level)
            self._usual_at_s = look.time_s
            if self._tripped:
                self._tripped = False
                yield Finding("trip", Status.HEALTHY, look.time_s, look.time_s, 1.0, "The drive runs again.")

    def stall(self, look: Look) -> str | None:
        """Why a drive that no longer turns evenly, at this checkpoint, has not simply stopped."""
        standing = False
        if look.cycle:  # irregular currents make a loose cycle now and then, so only a steady one clears the count
            self._lost = 0 if look.cycle.steady else max(self._lost - 2, 0)
            self._irregular &= self._lost > 0 and not look.cycle.even_turn
        elif self._usual:
            self._lost = min(self._lost + 1, 2 * LOST_CHECKPOINTS)
            for currents in look.currents[..., -POINTS_PER_CYCLE:]:
                rms, swing = np.sqrt(power(currents, 1)), math.sqrt(2 * currents.var(axis=1).mean())
                self._irregular |= self._lost > LOST_CHECKPOINTS and swing > 0.8 * self._usual
                standing |= bool(rms.max() > 0.95 * self._usual and rms.min() < FLAT * rms.max())
        if self._irregular:
            return (
                "The currents become large and irregular, with no cycle to follow, and do not settle again. "
                "Likely causes: an open switch, a controller that has lost the rotor, or interference on the probes."
            )
        if standing:
            return (
                "The drive ends up standing under more than its running current, with none in one phase. "
                "Likely causes: an open switch that stalled the motor, or a jammed shaft."
            )
        return None

    def _find_trip(self, look: Look) -> Finding | None:
        if look.cycle or not self._usual:
            return None
        currents = look.currents.reshape(-1, look.currents.shape[-1])
        magnitude = amplitude(currents, 0)
        peak, quarter_cycle = magnitude.max(), POINTS_PER_CYCLE // 4
        if peak < SURGE * self._usual or magnitude[-2 * quarter_cycle :].mean() > 0.25 * self._usual:
            return None
        fell_at = int(np.flatnonzero(magnitude > 0.6 * peak)[-1])
        if fell_at < quarter_cycle:
            return None  # an earlier look showed how it fell
        before = slice(fell_at - quarter_cycle, fell_at + 1)
        least_step = 0.6 * math.tau / POINTS_PER_CYCLE * magnitude[before].mean()
        turned = np.median(amplitude(np.diff(currents[:, before]), 0)) > least_step
        if not turned or magnitude[fell_at + quarter_cycle :].max(initial=0) > 0.3 * peak:
            return None  # it faded, or it had stopped turning: a stop under control
        at_s = look.time_s - (len(magnitude) - 1 - fell_at) / POINTS_PER_CYCLE * look.period_s
        reason = (
            f"The current surged to {peak / self._usual:.1f} times its level and then stopped, as in an overcurrent "
            "trip. Likely causes: a short in the motor, its cable or a switch, or a jammed shaft."
        )
        return Finding("trip", Status.UNDETERMINED, at_s, look.time_s, 0.0, reason)
