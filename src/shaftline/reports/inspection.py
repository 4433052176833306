"""What `inspect` prints."""

import json
from dataclasses import asdict, fields
from typing import Any

from shaftline.files.inspection import GroupSummary, Inspection
from shaftline.reports.scores import aligned
from shaftline.reports.terminal import printable

_GAPS_SHOWN = 5


def to_json(inspection: Inspection) -> str:
    """The top level describes the first group, and lists the channels of all; `groups` has each one's own figures."""
    groups = [_group(group) for group in inspection.groups]
    first = {key: value for key, value in groups[0].items() if key not in ("name", "preview")}
    channels = [
        channel | ({"group": group["name"]} if len(groups) > 1 else {})
        for group in groups
        if not group["preview"]
        for channel in group["channels"]
    ]
    whole = {"file": inspection.file, "format": inspection.format, **first}
    return json.dumps(whole | {"channels": channels, "phases": inspection.phases, "groups": groups})


def describe_inspection(inspection: Inspection) -> str:
    lines = [f"{inspection.file}: {inspection.format}"]
    for k, group in enumerate(inspection.groups):
        if len(inspection.groups) > 1:
            kind = "Preview" if group.preview else "Group"
            lines += ["", f"{kind} {k + 1}: {group.name}".removesuffix(": ")]
        lines += [*_facts(group), *_table(group)]
    phases = ", ".join(f"{phase} = {name}" for phase, name in inspection.phases.items())
    unknown = "none recognised; name them with --channels, or diagnose other signals with --model"
    return "\n".join(map(printable, [*lines, f"Phase currents: {phases or unknown}"]))


def _group(group: GroupSummary) -> dict[str, Any]:
    plain = {field.name: getattr(group, field.name) for field in fields(group) if field.name != "envelope"}
    return plain | {
        "gaps": [{"from_s": from_s, "to_s": to_s} for from_s, to_s in group.gaps],
        "channels": [asdict(channel) for channel in group.channels],
    }


def _facts(group: GroupSummary) -> list[str]:
    if group.rate_from is None:
        return [f"Samples: {group.samples:,}", "Rate:    not in the file; give it with --rate HZ"]
    rate = f"{group.rate_hz:,.9g} Hz" if group.rate_hz else f"uneven steps, resampled at {group.resampled_hz:,.9g} Hz"
    gaps = [f"{from_s:g} to {to_s:g} s" if from_s < to_s else f"at {from_s:g} s" for from_s, to_s in group.gaps]
    more = f" and {group.gap_count - _GAPS_SHOWN} more" if group.gap_count > _GAPS_SHOWN else ""
    return [
        f"Samples: {group.samples:,}, lasting {group.duration_s:g} s from {group.start_s or 0:g} s",
        f"Rate:    {rate}, from {group.rate_from}",
        f"Gaps:    {', '.join(gaps[:_GAPS_SHOWN]) or 'none'}{more}",
    ]


def _table(group: GroupSummary) -> list[str]:
    grid = [["Channel", "Unit", "Min", "Max", "RMS", "Clipped", "Missing"]]
    for channel in group.channels:
        figures = ("-" if figure is None else f"{figure:.4g}" for figure in (channel.min, channel.max, channel.rms))
        grid.append([channel.name, channel.unit, *figures, f"{channel.clipped:,}", f"{channel.missing:,}"])
    return aligned(grid)
