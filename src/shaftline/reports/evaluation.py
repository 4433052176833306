"""The page for `evaluate`: the scores, the confusion matrix, spectra by label and a t-SNE map."""

import numpy as np
from matplotlib.figure import Figure

from shaftline.models.survey import MEAN
from shaftline.reports.page import render, styled
from shaftline.reports.scores import class_grid, evaluation_lines, mistake_grid, speed_grid
from shaftline.training.metrics import Evaluation

MOST_PANELS = 16
DB_A_NAT = 10 / np.log(10)


def render_evaluation(evaluation: Evaluation) -> str:
    pictured = len(evaluation.picture.label) > 5
    return render(
        "evaluation.html",
        lines=evaluation_lines(evaluation),
        per_class=class_grid(evaluation),
        by_speed=speed_grid(evaluation),
        mistakes=mistake_grid(evaluation),
        confusion=_confusion(evaluation),
        spectra=_spectra(evaluation) if pictured else None,
        tsne=_map(evaluation) if pictured else None,
    )


@styled
def _confusion(evaluation: Evaluation) -> Figure:
    rows = evaluation.confusion
    counts = np.array([list(row.values()) for row in rows.values()])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure = Figure(figsize=(9, 1.6 + 0.45 * len(rows)))
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect=0.6)
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, str(count), ha="center", va="center", color="w" if shares[row, column] > 0.5 else "k")
    axes.set_xticks(range(counts.shape[1]), list(next(iter(rows.values()))), rotation=25, ha="right")
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(xlabel="called", ylabel="label")
    axes.grid(visible=False)
    return figure


@styled
def _spectra(evaluation: Evaluation) -> Figure:
    """An input too slow for a spectrum shows the spread of its level instead."""
    picture = evaluation.picture
    inputs = list(picture.inputs.items())[:MOST_PANELS]
    columns = 4 if len(inputs) > 6 else min(len(inputs), 2)
    rows = -(-len(inputs) // columns)
    figure = Figure(figsize=(9, 0.4 + rows * (3.0 if columns < 4 else 1.5)))
    for place, (title, (hertz, values)) in enumerate(inputs, start=1):
        axes = figure.add_subplot(rows, columns, place, title=title)
        for k, label in enumerate(evaluation.confusion):
            if not (own := picture.label == k).any():
                continue
            style = {"color": f"C{k}", "label": f" {label}" if place == 1 else None}
            if hertz is None:
                low, middle, high = np.quantile(values[own, MEAN], [0.1, 0.5, 0.9])
                axes.errorbar(k, middle, [[middle - low], [high - middle]], marker="o", **style)  # type: ignore[arg-type]
                axes.set(xticks=[], xmargin=0.15)
            else:
                low, middle, high = DB_A_NAT * np.quantile(values[own], [0.1, 0.5, 0.9], axis=0)
                axes.semilogx(hertz, middle, **style)
                axes.fill_between(hertz, low, high, color=f"C{k}", alpha=0.12, linewidth=0)
                axes.set(xlabel="frequency, Hz", ylabel="power density, dB")
                axes.xaxis.set(major_formatter="{x:g}", minor_formatter="")
    figure.legend(loc="outside upper center", ncols=5)
    return figure


@styled
def _map(evaluation: Evaluation) -> Figure:
    from sklearn.manifold import TSNE

    picture = evaluation.picture
    values = np.hstack([values for _, values in picture.inputs.values()]).astype(np.float64)
    values = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)
    values += np.random.default_rng(0).normal(0, 1e-6, values.shape)  # equal windows would divide by zero
    points = TSNE(perplexity=min(30, (len(values) - 1) / 3), max_iter=500, random_state=0).fit_transform(values)
    figure = Figure(figsize=(9, 4.5))
    axes = figure.subplots()
    for k, label in enumerate(evaluation.confusion):
        own = points[picture.label == k]
        axes.scatter(own[:, 0], own[:, 1], s=9, linewidths=0, color=f"C{k}", label=f" {label}")
    axes.set(xticks=[], yticks=[])
    figure.legend(loc="outside right upper", markerscale=2)
    return figure
