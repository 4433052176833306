"""Plots of a drive's currents."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shaftline.recording import Floats, Source
from shaftline.reports.page import COLOURS, FAULT_COLOUR, styled
from shaftline.windings import AXES_RAD, SETS

MOST_POINTS = 12_000

Marks = Sequence[tuple[float, str]]  # a time and its label


@dataclass(frozen=True)
class Excerpt:
    """Some samples of a drive, few enough to plot. Gaps are NaN."""

    times_s: Floats
    currents: dict[str, Floats]  # by phase, measured or derived
    derived: str
    unit: str

    @property
    def sets(self) -> list[str]:
        return [phases for phases in SETS if phases[0] in self.currents]


def excerpt(source: Source, from_s: float = -math.inf, to_s: float = math.inf) -> Excerpt:
    """Stream a source of phase currents, keeping every so many samples of a stretch of time."""
    header, stride, seen = source.header, 1, 0
    kept = np.zeros((1 + len(header.channels), 0))
    for block in source.blocks():
        times_s = block.start_s + np.arange(block.samples.shape[1]) / header.rate_hz
        wanted = np.flatnonzero((times_s >= from_s) & (times_s <= to_s))
        picked, seen = wanted[-seen % stride :: stride], seen + len(wanted)
        rows = np.vstack([times_s[picked], block.samples[:, picked]])
        if block.after_gap:
            rows[1:, :1] = np.nan
        kept = np.hstack([kept, rows])
        while kept.shape[1] > MOST_POINTS:
            kept, stride = kept[:, ::2], 2 * stride
    currents = dict(zip(header.names, kept[1:], strict=True))
    derived = ""
    for phases in SETS:
        if len(measured := [phase for phase in phases if phase in currents]) == 2:
            derived += next(phase for phase in phases if phase not in measured)
            currents[derived[-1]] = -currents[measured[0]] - currents[measured[1]]
    return Excerpt(kept[0], currents, derived, header.channels[0].unit)


def draw_currents(axes: Axes, shown: Excerpt, phases: str, marks: Marks = ()) -> None:
    for phase, colour in zip(phases, COLOURS, strict=False):
        label = f"{phase} (derived)" if phase in shown.derived else phase
        axes.plot(shown.times_s, shown.currents[phase], color=colour, linewidth=0.8, label=label)
    axes.set_ylabel(f"Current ({shown.unit})" if shown.unit else "Current")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    axes.margins(x=0)
    draw_marks(axes, marks)


def draw_marks(axes: Axes, marks: Marks) -> None:
    left, right = axes.get_xlim()
    for row, (time_s, label) in enumerate(sorted(mark for mark in marks if left <= mark[0] <= right)):
        axes.axvline(time_s, color=FAULT_COLOUR, linestyle="--")
        late = time_s > 0.2 * left + 0.8 * right
        axes.annotate(
            label,
            (time_s, 1),
            (-4 if late else 4, -3 - 13 * row),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            color=FAULT_COLOUR,
            horizontalalignment="right" if late else "left",
            verticalalignment="top",
            bbox={"facecolor": "white", "alpha": 0.85, "edgecolor": "none", "pad": 1},
            in_layout=False,
        )


@styled
def currents_figure(shown: Excerpt, marks: Sequence[Marks] = ((), ())) -> Figure:
    """A panel for each set, with that set's marks."""
    figure = Figure(figsize=(10, 0.5 + 1.9 * len(shown.sets)))
    panels = figure.subplots(len(shown.sets), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, phases, own_marks in zip(panels, shown.sets, marks, strict=False):
        draw_currents(axes, shown, phases, own_marks)
    panels[-1].set_xlabel("Time (s)")
    return figure


@styled
def vector_figure(shown: Excerpt, onset_s: float = math.inf) -> Figure:
    """Each set's current vector. A sound set draws a circle; an open switch cuts half of it away."""
    figure = Figure(figsize=(4 * len(shown.sets), 4.7))
    panels = figure.subplots(1, len(shown.sets), sharex=True, sharey=True, squeeze=False)[0]
    before = shown.times_s < onset_s
    for first, axes, phases in zip((0, 3), panels, shown.sets, strict=False):
        directions = np.exp(1j * np.array(AXES_RAD[first : first + 3]))
        vector = 2 / 3 * directions @ np.array([shown.currents[phase] for phase in phases])
        for part, colour, label in ((before, COLOURS[0], "before the onset"), (~before, FAULT_COLOUR, "after it")):
            axes.plot(vector.real[part], vector.imag[part], color=colour, linewidth=0.7, alpha=0.8, label=label)
        reach = 1.15 * np.nanmax(np.abs(vector), initial=1e-12)
        for phase, tip in zip(phases, reach * directions, strict=True):
            axes.plot([0, tip.real], [0, tip.imag], color="#566270", linewidth=0.5)
            axes.text(1.06 * tip.real, 1.06 * tip.imag, phase, color="#566270", ha="center", va="center")
        axes.update_datalim([(-1.1 * reach, -1.1 * reach), (1.1 * reach, 1.1 * reach)])
        axes.set(aspect="equal", title=f"Set {phases}", xlabel="Alpha", ylabel="Beta")
    if math.isfinite(onset_s):
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
