"""Models and their scores as text, for the terminal and for pages."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shaftline.reports.terminal import printable

if TYPE_CHECKING:
    from shaftline.models.card import Card, Validation
    from shaftline.models.model import Model
    from shaftline.training.metrics import Evaluation

Grid = list[list[str]]

MISTAKES_LISTED = 10


def describe_model(model: "Model") -> str:
    return "\n".join(map(printable, [f"Wrote {model.name}", *model_lines(model.card)]))


def describe_evaluation(evaluation: "Evaluation") -> str:
    parts = [[printable(line) for line in evaluation_lines(evaluation)]]
    parts += [aligned(grid) for grid in (class_grid(evaluation), _confusion_grid(evaluation), speed_grid(evaluation))]
    mistakes = mistake_grid(evaluation)
    more = [f"and {extra} more: see --json"] if (extra := len(mistakes) - 1 - MISTAKES_LISTED) > 0 else []
    parts.append(aligned(mistakes[: MISTAKES_LISTED + 1], numbers=False) + more)
    return "\n\n".join("\n".join(part) for part in parts if part)


def model_lines(card: "Card") -> list[str]:
    rates: dict[float, list[str]] = {}
    for one in card.inputs:
        rates.setdefault(one.rate_hz, []).append(one.title + ("" if one.keeps_level else " (any gain)"))
    inputs = "; ".join(f"{', '.join(titles)} at {rate_hz:g} Hz" for rate_hz, titles in rates.items())
    counts = ", ".join(f"{card.recordings[label]} {label}" for label in card.labels if label in card.recordings)
    return [
        f"Method: {card.method}, on windows of {card.window_s:g} s of {inputs}",
        f"Trained on {'simulated ' if card.simulated else ''}recordings: {counts}",
        *(_accuracy_lines(card.validation) if card.validation else ["Not validated: its accuracy is unknown"]),
        *(["No damaged recording was tested, so this counts false alarms only"] if _only_healthy(card) else []),
    ]


def evaluation_lines(evaluation: "Evaluation") -> list[str]:
    missed, false = evaluation.missed_faults, evaluation.false_alarms
    kind = "simulated recordings" if evaluation.simulated else "recordings"
    auroc = [] if evaluation.window_auroc is None else [f"Window AUROC: {evaluation.window_auroc:.3f}"]
    return [
        f"{evaluation.dataset}: method {evaluation.method}, {evaluation.recordings} {kind}",
        *_accuracy_lines(evaluation.validation),
        f"Windows: {evaluation.windows_scored} scored, of which {evaluation.windows_undetermined} undetermined and "
        f"counted wrong; {evaluation.windows_idle} idle",
        f"Missed faults: {missed['count']} of {missed['of']} faulty recordings ({missed['undetermined']} undetermined)",
        f"False alarms: {false['count']} of {false['of']} healthy recordings ({false['undetermined']} undetermined)",
        f"Calibration: confidence is off by {100 * evaluation.calibration_error:.1f} points on average",
        *auroc,
    ]


def class_grid(evaluation: "Evaluation") -> Grid:
    return [["Label", "Precision", "Recall", "F1", "Windows"]] + [
        [label, *(f"{scores[key]:.3f}" for key in ("precision", "recall", "f1")), str(scores["windows"])]
        for label, scores in evaluation.per_class.items()
    ]


def speed_grid(evaluation: "Evaluation") -> Grid:
    return [["Speed", "Recordings", "Window accuracy", "Recording accuracy"]] + [
        [speed, str(scores["recordings"]), f"{scores['window_accuracy']:.3f}", f"{scores['recording_accuracy']:.3f}"]
        for speed, scores in evaluation.by_speed.items()
    ]


def mistake_grid(evaluation: "Evaluation") -> Grid:
    return [["Misjudged", "Label", "Verdict"]] + [list(mistake.values()) for mistake in evaluation.mistakes]


def _confusion_grid(evaluation: "Evaluation") -> Grid:
    rows = evaluation.confusion
    return [["Windows called:", *next(iter(rows.values()))]] + [[k, *map(str, row.values())] for k, row in rows.items()]


def _accuracy_lines(validation: "Validation") -> list[str]:
    scores = (
        ("Recording", validation.recording_accuracy, validation.recording_interval),
        ("Window", validation.window_accuracy, validation.window_interval),
    )
    return [f"Validation: {validation.split}"] + [
        f"{unit} accuracy: {accuracy:.3f} (95 % interval {low:.3f} to {high:.3f})"
        for unit, accuracy, (low, high) in scores
    ]


def _only_healthy(card: "Card") -> bool:
    return (
        card.validation is not None
        and card.healthy_only
        and card.validation.recordings == sum(card.recordings.values())
    )


def aligned(grid: Sequence[Sequence[str]], *, numbers: bool = True) -> list[str]:
    """Nothing for a grid that has only its heading."""
    cells = [[printable(cell) for cell in row] for row in grid]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            cell.rjust(w) if k and numbers else cell.ljust(w)
            for k, (cell, w) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in (cells if len(cells) > 1 else ())
    ]
