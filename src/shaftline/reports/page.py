"""Self-contained HTML pages: templates in, figures embedded, users' text escaped."""

import base64
import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from shaftline.reports.templating import render as render
from shaftline.reports.templating import templates

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#56b4e9", "#cc79a7", "#7a7a7a", "#000000")
FAULT_COLOUR = "#c62828"

PLOT_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.prop_cycle": cycler("color", COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "lines.linewidth": 1.0,
    "text.parse_math": False,  # a dollar sign in a user's label is no formula
}
styled = matplotlib.rc_context(PLOT_STYLE)  # decorates each function that draws a Figure


def _data_url(figure: Figure) -> str:
    png = io.BytesIO()
    with matplotlib.rc_context(PLOT_STYLE):
        figure.savefig(png, format="png", dpi=144, metadata={"Software": None})
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


templates.filters["data_url"] = _data_url  # in a template, `figure | data_url` embeds a Matplotlib figure
