"""The bridge diagram: an inverter's switches, with the open ones lit."""

from collections.abc import Collection

from markupsafe import Markup

from shaftline.reports.templating import render
from shaftline.switches import PAPER_NAMES
from shaftline.windings import PHASES


def bridge_svg(phases: int, open_switches: Collection[str], cannot_tell: Collection[str]) -> Markup:
    """An SVG element, to be placed in a page as it is."""
    return Markup(
        render(
            "bridge.svg",
            phases=PHASES[:phases],
            open_switches=open_switches,
            cannot_tell=cannot_tell,
            paper_names=PAPER_NAMES,
        )
    )
