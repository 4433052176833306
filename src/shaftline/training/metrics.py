"""Scores from predictions. An undetermined window or recording counts as wrong; only idle windows go unscored."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shaftline.datasets import Example, is_healthy
from shaftline.models.card import Validation
from shaftline.recording import Floats
from shaftline.training.speeds import speed_column
from shaftline.training.splits import canonical

UNDETERMINED = "undetermined"
Z_95 = 1.96


@dataclass(frozen=True)
class Prediction:
    """What a model made of one example's windows that were not idle. A label is a number, and -1 is undetermined."""

    example: Example
    recording: int
    truth: int
    verdict: int
    windows: NDArray[np.intp]
    confidences: Floats
    scores: Floats | None
    idle: int


@dataclass(frozen=True)
class Picture:
    """A sample of the windows scored, for plots: each input's spectrum or levels, and its frequencies if any."""

    label: NDArray[np.intp]
    inputs: Mapping[str, tuple[Floats | None, Floats]]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Intervals are 95 %, over recordings. `confusion[truth][prediction]` and `per_class` count windows."""

    dataset: str
    method: str
    split: str
    simulated: bool
    recordings: int
    windows_scored: int
    windows_idle: int
    windows_undetermined: int
    window_accuracy: float
    window_interval: tuple[float, float]
    recording_accuracy: float
    recording_interval: tuple[float, float]
    calibration_error: float
    window_auroc: float | None
    missed_faults: dict[str, int]
    false_alarms: dict[str, int]
    per_class: dict[str, dict[str, float]]
    confusion: dict[str, dict[str, int]]
    by_speed: dict[str, dict[str, float]]
    mistakes: list[dict[str, str]]
    picture: Picture = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """The object that `evaluate --json` prints."""
        return {name: value for name, value in asdict(self).items() if name != "picture"}

    @property
    def validation(self) -> Validation:
        return Validation(**{name: getattr(self, name) for name in Validation.model_fields})


def summarise(predictions: Sequence[Prediction], labels: Sequence[str], **facts: Any) -> Evaluation:
    """`facts` are the fields of an Evaluation that are not scores."""
    names = [*labels, UNDETERMINED]
    truth = np.concatenate([np.full(len(p.windows), p.truth) for p in predictions])
    said = np.concatenate([p.windows for p in predictions])
    counts = np.zeros((len(labels), len(names)), int)
    np.add.at(counts, (truth, said), 1)
    recording = np.array([p.recording for p in predictions])
    right = np.array([p.verdict == p.truth for p in predictions])
    healthy = np.array([is_healthy(name) for name in names])
    sound = [p for p in predictions if healthy[p.truth]]
    faulty = [p for p in predictions if not healthy[p.truth]]
    scores = [p.scores for p in predictions if p.scores is not None]
    return Evaluation(
        **facts,
        simulated=all(p.example.columns.get("origin") == "simulated" for p in predictions),
        recordings=len(predictions),
        windows_scored=len(truth),
        windows_idle=sum(p.idle for p in predictions),
        windows_undetermined=int((said < 0).sum()),
        window_accuracy=_share(truth == said),
        window_interval=interval(truth == said, np.repeat(recording, [len(p.windows) for p in predictions])),
        recording_accuracy=_share(right),
        recording_interval=interval(right, recording),
        calibration_error=_calibration_error(np.concatenate([p.confidences for p in predictions]), truth, said),
        window_auroc=auroc(np.concatenate(scores), ~healthy[truth]) if scores else None,
        missed_faults=_tally(faulty, [bool(healthy[p.verdict]) for p in faulty]),
        false_alarms=_tally(sound, [p.verdict >= 0 and not healthy[p.verdict] for p in sound]),
        per_class={label: _class_scores(counts, k) for k, label in enumerate(labels)},
        confusion={
            label: dict(zip(names, row, strict=True)) for label, row in zip(labels, counts.tolist(), strict=True)
        },
        by_speed=_by_speed(predictions),
        mistakes=[
            {"file": p.example.name, "label": p.example.label, "verdict": names[p.verdict]}
            for p in predictions
            if p.verdict != p.truth
        ],
    )


def interval(right: NDArray[np.bool_], recording: NDArray[np.intp]) -> tuple[float, float]:
    """Wilson's interval, for as many independent trials as the scatter between recordings is worth.

    Where there is no scatter to measure, each recording is one trial.
    """
    if not len(right):
        return 0.0, 1.0
    group = np.unique(recording, return_inverse=True)[1]
    sizes, share = np.bincount(group), float(right.mean())
    variance = np.sum((np.bincount(group, right) - share * sizes) ** 2) / len(right) ** 2
    variance *= len(sizes) / max(len(sizes) - 1, 1)
    trials = np.clip(share * (1 - share) / variance, len(sizes), len(right)) if variance > 1e-12 else len(sizes)
    weight = Z_95**2 / float(trials)
    half = math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return max((share + weight / 2 - half) / (1 + weight), 0.0), min((share + weight / 2 + half) / (1 + weight), 1.0)


def auroc(scores: Floats, faulty: NDArray[np.bool_]) -> float | None:
    """The chance that a faulty window scores above a healthy one."""
    if faulty.all() or not faulty.any():
        return None
    ordered = np.sort(scores[~faulty])
    below = np.searchsorted(ordered, scores[faulty], "left") + np.searchsorted(ordered, scores[faulty], "right")
    return float(below.mean() / (2 * len(ordered)))


def _share(right: NDArray[np.bool_]) -> float:
    return float(right.mean()) if len(right) else 0.0


def _tally(among: Sequence[Prediction], counted: Sequence[bool]) -> dict[str, int]:
    return {"count": int(sum(counted)), "of": len(among), UNDETERMINED: sum(p.verdict < 0 for p in among)}


def _class_scores(counts: NDArray[np.int_], k: int) -> dict[str, float]:
    hits, said, present = int(counts[k, k]), int(counts[:, k].sum()), int(counts[k].sum())
    return {
        "precision": hits / max(said, 1),
        "recall": hits / max(present, 1),
        "f1": 2 * hits / max(said + present, 1),
        "windows": present,
    }


def _calibration_error(confidences: Floats, truth: NDArray[np.intp], said: NDArray[np.intp]) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    judged = said >= 0
    bins = np.minimum((confidences[judged] * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, (confidences - (truth == said))[judged])).sum() / max(judged.sum(), 1))


def _by_speed(predictions: Sequence[Prediction]) -> dict[str, dict[str, float]]:
    column = speed_column([p.example for p in predictions])
    groups: dict[str, list[Prediction]] = {}
    for p in predictions if column else ():
        groups.setdefault(canonical(p.example.columns.get(str(column), "")), []).append(p)
    return {
        speed: {
            "recordings": len(group),
            "window_accuracy": _share(np.concatenate([p.windows == p.truth for p in group])),
            "recording_accuracy": _share(np.array([p.verdict == p.truth for p in group])),
        }
        for speed, group in sorted(groups.items(), key=lambda item: (len(item[0].partition(".")[0]), item[0]))
    }
