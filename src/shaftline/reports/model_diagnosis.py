"""The page for `diagnose --model`: each verdict with its timeline, and the trend over dated recordings."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from shaftline.datasets import is_healthy
from shaftline.datasets.dates import recording_dates
from shaftline.diagnosis.propeller import ModelDiagnosis
from shaftline.findings import Diagnosis, Status
from shaftline.models.card import Card
from shaftline.models.model import Model
from shaftline.reports.overview import severity
from shaftline.reports.page import COLOURS, FAULT_COLOUR, render, styled
from shaftline.reports.scores import model_lines

MOST_TIMELINES = 30
SHADES = {"idle": "#e3e7eb", "unrecognised": "#ffe9a8"}
SENSOR_SHADE = "#f3c98b"


def render_model_diagnoses(diagnoses: Sequence[Diagnosis], model: Model) -> str:
    """The worst come first."""
    judged = [d for d in diagnoses if isinstance(d, ModelDiagnosis) and d.label is not None]
    dates = recording_dates([d.file for d in judged]) if len(judged) > 1 else []
    dated = sorted(((date, d) for date, d in zip(dates, judged, strict=False) if date), key=lambda pair: pair[0])
    ordered = sorted(diagnoses, key=severity)
    return render(
        "model_diagnosis.html",
        diagnoses=ordered,
        timelines=[
            _timeline(d, model.card) if isinstance(d, ModelDiagnosis) and d.timeline and k < MOST_TIMELINES else None
            for k, d in enumerate(ordered)
        ],
        trend=_trend(dated, model.card) if len({date for date, _ in dated}) > 1 else None,
        undated=len(judged) - len(dated) if len(judged) > 1 else 0,
        model_name=model.name,
        model_lines=model_lines(model.card),
        conditions=model.card.conditions,
    )


@styled
def _timeline(diagnosis: ModelDiagnosis, card: Card) -> Figure:
    figure = Figure(figsize=(9, 2.1))
    axes, spans = figure.subplots(), diagnosis.timeline
    times = [time_s for span in spans for time_s in (span.start_s, span.end_s)]
    if card.healthy_only:
        axes.plot(times, np.repeat(np.array([span.score for span in spans], float), 2), label="score")
        axes.axhline(card.calibration.threshold or 0, color=FAULT_COLOUR, linestyle="--", label="threshold")
        axes.set(ylabel="score")
    else:
        for label in card.labels:
            chances = [span.probabilities[label] if span.probabilities else np.nan for span in spans]
            axes.plot(times, np.repeat(chances, 2), label=f" {label}", linewidth=1.8 if label == diagnosis.label else 1)
        axes.set(ylabel="probability", ylim=(-0.03, 1.03))
    for state in sorted({span.state for span in spans} - {"judged"}):
        stretches = [(span.start_s, span.end_s - span.start_s) for span in spans if span.state == state]
        colour = SHADES.get(state, SENSOR_SHADE)
        axes.broken_barh(stretches, (0, 1), transform=axes.get_xaxis_transform(), color=colour, lw=0, label=state)
    if diagnosis.onset_s is not None:
        axes.axvline(diagnosis.onset_s, color=FAULT_COLOUR, linestyle=":", label="onset")
    axes.set(xlabel="time, s", xlim=(min(times), max(times)))
    figure.legend(loc="outside right upper")
    return figure


@styled
def _trend(dated: Sequence[tuple[datetime, ModelDiagnosis]], card: Card) -> Figure:
    figure = Figure(figsize=(9, 2.8))
    axes = figure.subplots()
    dates = np.array([date for date, _ in dated], "datetime64[s]")
    values = [d.score if d.score is not None else _chance_of_fault(d) for _, d in dated]
    axes.plot(dates, values, color=COLOURS[5], zorder=1)
    axes.scatter(dates, values, color=[FAULT_COLOUR if d.status is Status.FAULT else COLOURS[0] for _, d in dated])
    if card.healthy_only:
        axes.axhline(card.calibration.threshold or 0, color=FAULT_COLOUR, linestyle="--")
    axes.set(ylabel="score (higher is worse)" if card.healthy_only else "mean probability of a fault")
    axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    return figure


def _chance_of_fault(diagnosis: ModelDiagnosis) -> float:
    judged = [span.probabilities for span in diagnosis.timeline if span.probabilities]
    return float(np.mean([sum(p for label, p in chances.items() if not is_healthy(label)) for chances in judged]))
