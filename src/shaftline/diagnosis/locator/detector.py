"""The switch locator as a detector."""

import math
from collections.abc import Iterator
from dataclasses import replace

from shaftline.advice import Strategy
from shaftline.diagnosis.locator.doubts import SetCheck, TripCheck
from shaftline.diagnosis.locator.levels import amplitude, mean, power
from shaftline.diagnosis.locator.naming import SetJudge, suspicion
from shaftline.diagnosis.locator.network import assess, stray_current
from shaftline.diagnosis.locator.running import Running
from shaftline.diagnosis.locator.verdict import DriveDiagnosis, Evidence, conclude
from shaftline.diagnosis.locator.watch import POINTS_PER_CYCLE, Look, Watcher
from shaftline.errors import InputError
from shaftline.findings import Detector, Finding
from shaftline.recording import Block, Header
from shaftline.windings import PHASES, SETS

FAINT = 0.15  # of the highest amplitude: below it, dead time and offsets unbalance a sound drive
SILENT = 0.1  # a set's amplitude over the drive's
MOST_FINDINGS = 100  # of each condition, kept for the diagnosis; `feed` gives them all


class SwitchLocator(Detector):
    """Names open switches. Channels must be named A B C, and X Y Z for six phases: two or three of each set.

    >>> import numpy as np
    >>> from shaftline import Recording
    >>> angle = np.arange(2000) / 10
    >>> recording = Recording([np.cos(angle), np.cos(angle - 2.094)], rate_hz=5000, channels=["A", "B"])
    >>> locator = SwitchLocator(recording.header)
    >>> [finding for block in recording.blocks() for finding in locator.feed(block)]
    []
    >>> print(locator.diagnosis().status)
    healthy
    """

    def __init__(self, header: Header) -> None:
        measured = {phases: "".join(phase for phase in phases if phase in header.names) for phases in SETS}
        if (
            sum(map(len, measured.values())) != len(header.names)
            or len(measured["ABC"]) < 2
            or len(measured["XYZ"]) == 1
        ):
            raise InputError(
                f"{header.name}: needs two or three currents of each set, named from {PHASES}, "
                f"got {', '.join(header.names)}; name them with --channels"
            )
        self._header = header
        self._checks = [SetCheck(phases, probes) for phases, probes in measured.items() if probes]
        open_switches: set[str] = set()
        self._judges = [SetJudge(phases, open_switches) for phases, probes in measured.items() if probes]
        self._trip = TripCheck()
        self._stall: str | None = None
        self._watcher: Watcher | None = None
        self._findings: dict[str, list[Finding]] = {}
        self._samples = self._stretch_samples = self._gaps = 0
        self._stretch_start_s = math.nan
        self._running = Running()
        self._sound_amplitude = 0.0  # the last before any fault
        self._frequency_hz: float | None = None
        self._least_sure = -math.inf  # the highest log-odds of an open switch at a steady checkpoint

    @property
    def judging(self) -> bool:
        """Whether the drive was turning, and so could be judged, at the last checkpoint."""
        return self._running.turning

    @property
    def judged_s(self) -> float:
        """For how long the drive has been seen to turn."""
        return self._running.seen_s(self._end_s)

    @property
    def _end_s(self) -> float:
        return self._stretch_start_s + (self._stretch_samples - 1) / self._header.rate_hz

    def expect(self, strategy: Strategy) -> None:
        """The controller has changed to this strategy: the switches that it leaves idle are no longer judged."""
        period_s = self._running.last.period_s if self._running.last else 0
        for judge in self._judges:
            judge.expect_idle({*strategy.idle_switches}, time_s=self._end_s, period_s=period_s)

    def feed(self, block: Block) -> list[Finding]:
        if self._watcher is None or block.after_gap:
            self._running.begin_stretch(block.start_s, last_ended_s=self._end_s)
            self._gaps += self._watcher is not None
            self._watcher = Watcher(self._header, block.start_s, highest=self._watcher.highest if self._watcher else 0)
            self._stretch_start_s, self._stretch_samples = block.start_s, 0
        self._samples += block.samples.shape[1]
        self._stretch_samples += block.samples.shape[1]
        return [self._keep(finding) for look in self._watcher.looks(block.samples) for finding in self._judge(look)]

    def diagnosis(self) -> DriveDiagnosis:
        judges, checks = self._judges, self._checks
        pending = [check.probe_trouble or check.silence_trouble for check in checks]
        if self._running.brief:
            pending += [check.balance_trouble for check in checks]
        pending += [suspicion(switch) for judge in judges for switch in judge.unexplained()]
        evidence = Evidence(
            header=self._header,
            findings=tuple(sorted((f for fs in self._findings.values() for f in fs), key=lambda f: f.detected_s)),
            pending=next(filter(None, [*pending, self._stall]), None),
            conducted_s={s: -math.inf if j.hidden(s) else at_s for j in judges for s, at_s in j.conducted_s.items()},
            joined=any(judge.joined for judge in judges),
            unbalance=max(check.unbalance for check in checks),
            duration_s=self._samples / self._header.rate_hz,
            gaps=self._gaps,
            judged_s=self.judged_s,
            frequency_hz=self._frequency_hz if self._running.convinced else None,
            soundness=1 / (1 + math.exp(self._least_sure)),
        )
        return conclude(evidence)

    def _judge(self, look: Look) -> Iterator[Finding]:
        if look.checkpoint:
            self._running.note(look)
            if look.cycle and (self._frequency_hz is None or not self._findings):
                self._frequency_hz = float(f"{1 / look.period_s:.4g}")
            yield from self._trip.check(look)
            self._stall = self._trip.stall(look)
            yield from self._check_sets(look)
        if look.frozen:
            return
        for judge, check, (log_odds, ages) in zip(self._judges, self._checks, assess(look.currents), strict=True):
            if check.silence_trouble:
                yield from judge.withdraw_unconfirmed(look, "its whole set has stopped")
            elif not check.probe_trouble:
                yield from judge.judge(look, log_odds, ages, running_since_s=self._running.since_s)
                if look.cycle and look.cycle.steady:
                    self._least_sure = max(self._least_sure, *judge.log_odds.values())

    def _check_sets(self, look: Look) -> Iterator[Finding]:
        cycles = look.currents[..., -POINTS_PER_CYCLE:]
        sound = not any(judge.out_of_use for judge in self._judges)
        if look.cycle and sound:
            self._sound_amplitude = look.cycle.amplitude
        if look.cycle and look.cycle.amplitude > FAINT * look.highest:
            alternating = cycles - mean(cycles, -1)[..., None]
            strays, amplitudes = stray_current(alternating), amplitude(alternating, (1, 2)).tolist()
            for index, (judge, check) in enumerate(zip(self._judges, self._checks, strict=True)):
                silent = amplitudes[index] <= SILENT * look.cycle.amplitude
                yield from check.check_silence(look, silent and not judge.explains_silence)
                if not silent:
                    own_sum = power(alternating[index].sum(axis=0))
                    judge.joined |= bool(own_sum > max(0.02 * amplitudes[index] ** 2, 10 * power(strays[index])))
                    yield from check.check(look, cycles[index], strays[index], should_balance=sound)
        for judge, check, cycle in zip(self._judges, self._checks, cycles, strict=True):
            if not check.probe_trouble:
                judge.note_conduction(look, cycle, self._sound_amplitude)

    def _keep(self, finding: Finding) -> Finding:
        """Put the finding's times on the sample grid and remember it."""
        rate_hz, start_s = self._header.rate_hz, self._stretch_start_s
        onset_s = start_s + max(round((finding.onset_s - start_s) * rate_hz), 0) / rate_hz
        history = self._findings.setdefault(finding.condition, [])
        history.append(replace(finding, onset_s=round(onset_s, 9), detected_s=round(finding.detected_s, 9)))
        if len(history) > MOST_FINDINGS:
            del history[2:4]  # the first episode and the latest ones stay
        return history[-1]
