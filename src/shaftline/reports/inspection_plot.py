"""The picture that `inspect --plot` saves: every channel against time, with the gaps marked."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shaftline.atomic import replacing
from shaftline.errors import InputError
from shaftline.files.inspection import GroupSummary, Inspection
from shaftline.reports.page import COLOURS, FAULT_COLOUR, styled

_MOST_PANELS = 16
_SUFFIXES = (".png", ".svg", ".pdf")


@styled
def save_plot(inspection: Inspection, path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: a plot is saved as {', '.join(_SUFFIXES)}; use one of those suffixes")
    panels = [(group, k) for group in inspection.groups if not group.preview for k in range(len(group.channels))]
    shown = panels[:_MOST_PANELS]
    figure = Figure(figsize=(10, 0.9 + 1.25 * max(len(shown), 2)))
    more = (
        f" (the first {len(shown)} of {len(panels)} channels; choose with --channels)" if panels[len(shown) :] else ""
    )
    figure.suptitle(f"{Path(inspection.file).name if Path(inspection.file).exists() else inspection.file}{more}")
    all_axes = figure.subplots(len(shown), squeeze=False)[:, 0]
    for at, (axes, (group, k)) in enumerate(zip(all_axes, shown, strict=True)):
        _draw(axes, group, k)
        if k:
            axes.sharex(all_axes[at - k])
        if at + 1 == len(shown) or not shown[at + 1][1]:
            axes.set_xlabel("Sample" if group.rate_from is None else "Time (s)")
        else:
            axes.tick_params(labelbottom=False)
    with replacing(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # names may be in any script
        figure.savefig(scratch, dpi=120)


def _draw(axes: Axes, group: GroupSummary, k: int) -> None:
    channel, (times, lows, highs) = group.channels[k], group.envelope
    values, times = np.stack([lows[k], highs[k]], axis=1).ravel(), np.repeat(times, 2)
    steps = np.diff(times)
    breaks = steps < 0
    for from_s, to_s in group.gaps:
        axes.axvspan(from_s, max(from_s, to_s), color=FAULT_COLOUR, alpha=0.3, linewidth=1)
        breaks |= (times[:-1] < from_s) & (times[1:] >= to_s) & (to_s > from_s)
    cuts = np.flatnonzero(breaks) + 1
    axes.plot(np.insert(times, cuts, np.nan), np.insert(values, cuts, np.nan), color=COLOURS[k % 3], linewidth=0.7)
    notes = [f"{channel.clipped:,} samples clipped"] * bool(channel.clipped) + ["gaps in red"] * bool(
        group.gaps and not k
    )
    axes.set_title(channel.name, loc="left", fontsize=9, pad=3)
    axes.set_title("; ".join(notes), loc="right", fontsize=9, pad=3, color=FAULT_COLOUR)
    axes.set_ylabel(channel.unit)
    axes.margins(x=0)
