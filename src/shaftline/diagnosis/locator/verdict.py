"""The verdict on a drive, in plain words."""

import math
from dataclasses import dataclass, replace

from shaftline.advice import Advice
from shaftline.diagnosis.locator.naming import EITHER
from shaftline.findings import Diagnosis, Finding, Status, standing
from shaftline.recording import Header
from shaftline.switches import CATEGORIES, SWITCHES, category, with_paper_name

PROBE_DIRECTION = "The probes are taken to read positive into the motor; if all are reversed, swap each + and -."


@dataclass(frozen=True)
class OpenSwitch:
    switch: str
    onset_s: float  # when its fault first showed in the currents
    detected_s: float
    ended_s: float | None = None  # when an intermittent one began to conduct again


@dataclass(frozen=True, kw_only=True)
class DriveDiagnosis(Diagnosis):
    open_switches: tuple[OpenSwitch, ...]
    cannot_tell: tuple[str, ...]  # could not be exercised or seen
    one_of: tuple[tuple[str, ...], ...]  # pairs in series, of which at least one is open
    category: str | None  # the inverter paper's
    phases: int
    neutrals: str
    judged_s: float
    frequency_hz: float | None  # electrical, when last seen before any finding
    recovery: Advice | None = None

    @property
    def blamed(self) -> tuple[str, ...]:
        """The switches not to rely on: those named, and both of each pair that cannot be told apart."""
        return (*(found.switch for found in self.open_switches), *(s for pair in self.one_of for s in pair))


@dataclass(frozen=True, kw_only=True)
class Evidence:
    header: Header
    findings: tuple[Finding, ...]
    pending: str | None  # a doubt that the capture ended too soon to settle
    conducted_s: dict[str, float]  # when each switch last did
    joined: bool
    unbalance: float
    duration_s: float
    gaps: int
    judged_s: float
    frequency_hz: float | None  # None unless a machine was seen to turn
    soundness: float


def conclude(evidence: Evidence) -> DriveDiagnosis:
    findings = standing(evidence.findings)
    latest = {finding.condition: finding for finding in findings}
    began = {f.condition: f for f in reversed(findings) if f.status is not Status.HEALTHY}
    faults = [began[condition] for condition in sorted(began) if began[condition].status is Status.FAULT]
    doubts = [f for f in began.values() if f.status is Status.UNDETERMINED]
    doubts = [f for f in reversed(doubts) if f.condition != "trip" or latest["trip"].status is not Status.HEALTHY]

    ended_s = {condition: f.onset_s for condition, f in latest.items() if f.status is Status.HEALTHY}
    named = tuple(
        OpenSwitch(f.condition, f.onset_s, f.detected_s, ended_s.get(f.condition))
        for f in faults
        if f.condition in SWITCHES
    )
    pairs = tuple(tuple(f.condition.split(EITHER)) for f in faults if f.condition not in SWITCHES)
    suspects = [f.condition.removeprefix("suspect ") for f in doubts]
    # Switches often fail together, so what one did before the first was named says nothing of it.
    since_s = min((fault.detected_s for fault in faults), default=-math.inf)
    unseen = [switch for switch, at_s in evidence.conducted_s.items() if at_s <= since_s]
    unsure = {*unseen, *sum(pairs, ()), *suspects} - {found.switch for found in named}
    cannot_tell = tuple(switch for switch in SWITCHES if switch in unsure)
    kind = None if pairs else category(found.switch for found in named)

    if faults:
        status, confidence = Status.FAULT, min(fault.confidence for fault in faults)
        others = [
            f
            for f in doubts
            if f.condition.startswith(("trip", "probes", "silent")) and latest[f.condition].status is f.status
        ]
        reason = _describe_faults(faults, ended_s, kind, cannot_tell, others)
    elif obstacle := _obstacle(evidence, doubts + _first_withdrawn(evidence.findings, findings), cannot_tell):
        status, confidence, reason = Status.UNDETERMINED, 0.0, obstacle
    else:
        status, confidence, reason = Status.HEALTHY, round(evidence.soundness, 3), _describe_health(evidence)
    return DriveDiagnosis(
        file=evidence.header.name,
        status=status,
        reason=reason,
        confidence=confidence,
        findings=evidence.findings,
        open_switches=named,
        cannot_tell=cannot_tell,
        one_of=pairs,
        category=kind,
        phases=_phases(evidence.header),
        neutrals="joined" if evidence.joined else "isolated",
        judged_s=round(evidence.judged_s, 6),
        frequency_hz=evidence.frequency_hz,
    )


def _first_withdrawn(findings: tuple[Finding, ...], kept: list[Finding]) -> list[Finding]:
    """As a doubt, the first fault that the next cycles did not bear out."""
    return [
        replace(fault, reason=f"{fault.condition} seemed open for under a cycle: a gate signal may drop out at times.")
        for fault in findings
        if fault.status is Status.FAULT and fault not in kept
    ][:1]


def _phases(header: Header) -> int:
    return 6 if len(header.names) > 3 else 3


def _describe_faults(
    faults: list[Finding],
    ended_s: dict[str, float],
    kind: str | None,
    cannot_tell: tuple[str, ...],
    doubts: list[Finding],
) -> str:
    sentences = []
    for fault in faults:
        name = EITHER.join(map(with_paper_name, fault.condition.split(EITHER)))
        if fault.condition in ended_s:
            sentences.append(
                f"{name} is intermittent: open at {fault.onset_s:.4f} s, sound from {ended_s[fault.condition]:.4f} s."
            )
        else:
            sentences.append(f"{name} is open from {fault.onset_s:.4f} s.")
    if kind:
        sentences.append(f"Category {kind}: {CATEGORIES[kind]}.")
    if cannot_tell:
        sentences.append(f"Cannot tell: {', '.join(cannot_tell)}, which could not be seen to carry current.")
    return " ".join([*sentences, *map(_timed, doubts), PROBE_DIRECTION])


def _obstacle(evidence: Evidence, doubts: list[Finding], cannot_tell: tuple[str, ...]) -> str | None:
    """Why a drive in which no switch was named still cannot be called healthy."""
    if doubts:
        return " ".join(["No switch was found open.", *map(_timed, doubts)])
    if evidence.frequency_hz is None and evidence.gaps:
        return (
            f"No running machine was found between the recording's {evidence.gaps:,} gaps. "
            "Capture three or more cycles of the motor under load, with no sample missing."
        )
    if evidence.frequency_hz is None:
        return (
            f"No running machine was found in {evidence.duration_s:.4g} s: the currents are zero, direct, mere noise "
            "or too brief. Capture three or more cycles of the motor under load, at 16 or more samples a cycle."
        )
    if evidence.pending:
        return f"No switch was found open. {evidence.pending}"
    if cannot_tell:
        return (
            f"No switch was found open, but {', '.join(cannot_tell)} never carried current. "
            "Check that the probes are on and zeroed, and capture with the whole drive running."
        )
    return None


def _describe_health(evidence: Evidence) -> str:
    return (
        f"All {2 * _phases(evidence.header)} switches conduct, over {evidence.judged_s:.3g} s of running in "
        f"{evidence.duration_s:.3g} s, and the phases balance within {evidence.unbalance:.2f}:1. "
        "A winding fault that unbalances them by less than 1.2:1 is not ruled out."
    )


def _timed(doubt: Finding) -> str:
    return f"At {doubt.onset_s:.4f} s: {doubt.reason}"
