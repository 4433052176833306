"""A model's verdict on a recording, in plain words."""

from dataclasses import dataclass

import numpy as np

from shaftline.diagnosis.propeller.doubts import DOUBTS
from shaftline.diagnosis.propeller.explanation import Evidence
from shaftline.diagnosis.propeller.tally import Tally
from shaftline.diagnosis.propeller.timeline import Span
from shaftline.findings import Diagnosis, Status
from shaftline.models.card import Card
from shaftline.models.gate import State


@dataclass(frozen=True, kw_only=True)
class ModelDiagnosis(Diagnosis):
    """`score` and `threshold` are a healthy-only model's: higher is worse. `onset_s` is when a lasting fault began."""

    label: str | None = None
    score: float | None = None
    threshold: float | None = None
    onset_s: float | None = None
    validated: bool = False
    judged_s: float = 0.0
    idle_s: float = 0.0
    undetermined_s: float = 0.0
    evidence: tuple[Evidence, ...] = ()
    timeline: tuple[Span, ...] = ()


def verdict(name: str, card: Card, tally: Tally, evidence: tuple[Evidence, ...]) -> ModelDiagnosis:
    label, sums = tally.outcome()
    judged_s, idle_s = (tally.states[state] * card.window_s for state in (State.JUDGED, State.IDLE))
    undetermined_s = tally.doubts.windows * card.window_s
    timeline, score = tally.timeline.spans(), None
    if card.healthy_only and label is not None:  # a change of throttle scores high for one window, hence the median
        usual = np.median([span.score for span in timeline if span.score is not None])
        score = float(usual if label == tally.healthy else sums.score / sums.windows)
    if label is None:
        status, sentences = Status.UNDETERMINED, [f"Cannot tell: {_why_not(card, tally)}"]
    else:
        status, sentences = _judged(card, tally, label, score)
        if evidence:
            sentences.append(f"Decided mostly by {' and '.join(map(str, evidence[:2]))}")
        speeds = card.profile.speeds if card.typical is not None else None
        if speeds and not speeds[0] <= np.asarray(sums.features)[0] / sums.windows <= speeds[1]:
            sentences.append("The speed lies outside those of training, where a fault is easier to miss")
        left_out = [f"{s:g} s {what}" for s, what in ((idle_s, "idle"), (undetermined_s, "not recognised")) if s]
        sentences.append(", ".join([f"{judged_s:g} s judged", *left_out]))
    if card.validation is None:
        sentences.append("The model is not validated, so its accuracy is unknown")
    if card.simulated:
        sentences.append("The model was trained on simulated recordings only")
    return ModelDiagnosis(
        file=name,
        status=status,
        reason=". ".join(sentences) + ".",
        confidence=0.0 if label is None else round(sums.probability(label), 4),
        findings=tuple(tally.findings),
        label=None if label is None else card.labels[label],
        score=None if score is None else round(score, 4),
        threshold=card.calibration.threshold,
        onset_s=tally.first_onset_s,
        validated=card.validation is not None,
        judged_s=judged_s,
        idle_s=idle_s,
        undetermined_s=undetermined_s,
        evidence=evidence,
        timeline=timeline,
    )


def _judged(card: Card, tally: Tally, label: int, score: float | None) -> tuple[Status, list[str]]:
    if tally.healthy is None:
        doubt = "None of the model's labels is healthy or normal, so it cannot say whether that is a fault"
        return Status.UNDETERMINED, [f"Most like {card.labels[label]}", doubt]
    against = "" if score is None else f" (score {score:.2f}, threshold {card.calibration.threshold:.2f})"
    if label == tally.healthy:
        faults = ", ".join(name for k, name in enumerate(card.labels) if k != label)
        known = f"No sign of the faults that the model knows: {faults}"
        return Status.HEALTHY, [f"Like the healthy recordings{against}" if card.healthy_only else known]
    found = f"Unlike the healthy recordings{against}" if card.healthy_only else f"Found {card.labels[label]}"
    if tally.first_onset_s is not None:
        found += f" from {tally.first_onset_s:g} s" + (", though not to the end" if tally.fault is None else "")
    return Status.FAULT, [found]


def _why_not(card: Card, tally: Tally) -> str:
    if not tally.states.total():
        return f"the recording is shorter than the model's window; record at least {card.window_s:g} s without a gap"
    if tally.mostly_judged:
        return "no label is much likelier than chance; record for longer, or train on more recordings like this one"
    if not tally.doubts.windows:
        return "the machine is idle or the recording is silent; record it running"
    return tally.doubts.reason(max(DOUBTS, key=tally.states.__getitem__))
