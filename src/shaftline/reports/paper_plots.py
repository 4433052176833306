"""The figures of the two papers."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.metrics import ConfusionMatrixDisplay

from shaftline.recording import Floats
from shaftline.reports.page import styled

CURVE_POINTS = 100  # the running mean spans one of them


@styled
def spectra_figure(spectra: Floats, labels: Sequence[str], sensors: Sequence[str]) -> Figure:
    """`spectra` is (labels, sensors, bins), in bins of 1 Hz from 1 Hz. The right column shows the shaft's own lines."""
    figure = Figure(figsize=(10, 2.6 * len(sensors)))
    panels = figure.subplots(len(sensors), 2, width_ratios=(3, 1), squeeze=False)
    for row, sensor, of_sensor in zip(panels, sensors, spectra.swapaxes(0, 1), strict=True):
        for axes, bins in zip(row, (spectra.shape[2], 100), strict=True):
            axes.plot(np.arange(1, bins + 1), of_sensor[:, :bins].T, linewidth=0.7, alpha=0.8, label=labels)
            axes.set(xlabel="Frequency (Hz)", xlim=(0, bins))
        row[0].set(ylabel="Scaled magnitude", title=sensor.capitalize())
        row[1].set(title="Below 100 Hz")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=len(labels))
    return figure


@styled
def maps_figure(maps: Mapping[str, tuple[Floats, NDArray[np.intp]]], labels: Sequence[str]) -> Figure:
    """A panel for each set of points, which come with their places in `labels`."""
    figure, panels = _panels(list(maps))
    for axes, (points, label) in zip(panels, maps.values(), strict=True):
        for k, name in enumerate(labels):
            axes.scatter(points[label == k, 0], points[label == k, 1], s=6, linewidths=0, label=name)
        axes.set(xticks=[], yticks=[])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="center", bbox_to_anchor=(0.84, 0.25), markerscale=2)
    return figure


@styled
def confusions_figure(counts: Mapping[str, Sequence[Sequence[int]]], labels: Sequence[str]) -> Figure:
    figure, panels = _panels(list(counts))
    for axes, matrix in zip(panels, counts.values(), strict=True):
        display = ConfusionMatrixDisplay(np.array(matrix), display_labels=labels)
        display.plot(ax=axes, cmap="Blues", colorbar=False, xticks_rotation=90, values_format="d")
        axes.grid(visible=False)
    return figure


@styled
def curves_figure(curves: Mapping[str, tuple[Sequence[float], Sequence[float]]]) -> Figure:
    """Each network's accuracy and loss, a value a mini-batch."""
    figure = Figure(figsize=(10, 3.8))
    panels = figure.subplots(1, 2)
    for name, both in curves.items():
        for axes, values in zip(panels, both, strict=True):
            span = max(len(values) // CURVE_POINTS, 1)
            axes.plot(np.arange(span, len(values) + 1), np.convolve(values, np.ones(span) / span, "valid"), label=name)
    panels[0].set(xlabel="Mini-batch", ylabel="Training accuracy")
    panels[1].set(xlabel="Mini-batch", ylabel="Training loss", yscale="log")
    panels[1].yaxis.set(major_formatter="{x:g}", minor_formatter="")
    panels[0].legend()
    return figure


def _panels(titles: Sequence[str]) -> tuple[Figure, list[Axes]]:
    rows = -(-len(titles) // 3)
    figure = Figure(figsize=(10, 3.4 * rows))
    return figure, [figure.add_subplot(rows, 3, place, title=title) for place, title in enumerate(titles, start=1)]
