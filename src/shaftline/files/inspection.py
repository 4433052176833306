"""What was understood of a file: one pass over its samples, as they are stored."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shaftline.channels.phases import find_phases
from shaftline.channels.selection import ChannelChoice, Pick
from shaftline.errors import InputError, warn
from shaftline.files.decoding import PathLike
from shaftline.files.formats import read_stored
from shaftline.files.groups import choose, distinct, is_preview
from shaftline.files.regular import Tally, is_over_range, regular_blocks, warn_of
from shaftline.files.sources import NO_RATE, open_source
from shaftline.files.statistics import ChannelSummary, Envelope, Statistics
from shaftline.files.stored import Chunk, Group, Stored, of_source
from shaftline.files.timing import timed


@dataclass(frozen=True)
class GroupSummary:
    """`rate_hz` is None where the steps are uneven or the file gives no rate. `gaps` lists the first hundred."""

    name: str
    samples: int
    rate_hz: float | None
    rate_from: str | None
    resampled_hz: float | None
    start_s: float | None
    duration_s: float | None
    gap_count: int
    gaps: list[tuple[float, float]]
    preview: bool
    channels: list[ChannelSummary]
    envelope: Envelope


@dataclass(frozen=True)
class Inspection:
    """`phases` maps each phase to the channel that `diagnose` would take for its current."""

    file: str
    format: str
    groups: list[GroupSummary]
    phases: dict[str, str]


def inspect(
    paths: Sequence[PathLike], *, rate_hz: float | None = None, channels: ChannelChoice | None = None
) -> Inspection:
    """Look through one file, or several joined as the channels of one recording."""
    if len(paths) > 1:
        source = open_source(paths, rate_hz=rate_hz)
        name, stored = source.header.name, Stored("joined files", [of_source(source)])
    else:
        name = os.fspath(paths[0])
        stored = read_stored(name)
    if channels is None:
        groups = distinct(stored.groups)
        previews = [group for group in stored.groups if is_preview(group, stored.groups)]
    else:
        groups, previews = [_picked(*choose(name, stored.groups, channels))], []
    # One --rate cannot be true of several groups, so there it serves only those that have none.
    asked = [rate_hz if len(groups) == 1 or not (group.rate_hz or group.time_from) else None for group in groups]
    summaries = [_summary(name, group, own, preview=False) for group, own in zip(groups, asked, strict=True)]
    summaries += [_summary(name, group, None, preview=True) for group in previews]
    if not any(summary.samples for summary in summaries):
        raise InputError(f"{name}: holds no samples; record it again")
    if any(summary.rate_from is None for summary in summaries):
        warn(f"{name}: {NO_RATE}")
    return Inspection(name, stored.format, summaries, _phases(name, groups, by_user=channels is not None))


def _picked(group: Group, picks: tuple[Pick, ...] | None) -> Group:
    gains = np.array([[pick.gain] for pick in picks or ()])
    return replace(
        group,
        channels=tuple(pick.channel for pick in picks or ()),
        chunks=lambda: (chunk._replace(values=chunk.values * gains) for chunk in group.chunks()),
    )


def _summary(name: str, stored: Group, rate_hz: float | None, *, preview: bool) -> GroupSummary:
    group, timing = timed(name, stored, rate_hz)
    statistics, tally = Statistics(group, timing.rate_hz if timing else None), Tally()

    def watched() -> Iterator[Chunk]:
        for chunk in group.chunks():
            statistics.add(chunk, is_over_range(chunk.values))
            yield chunk

    if timing:
        for _ in regular_blocks(name, group, timing, tally, watched()):
            pass
        warn_of(name, group, tally)
    else:
        for _ in watched():
            pass
    is_even = timing is not None and timing.even and not tally.resampled
    return GroupSummary(
        name=group.name,
        samples=statistics.rows,
        rate_hz=timing.rate_hz if timing and is_even else None,
        rate_from=timing.origin if timing else None,
        resampled_hz=timing.rate_hz if timing and not is_even else None,
        start_s=statistics.start_s if timing else None,
        duration_s=(statistics.rows if is_even else tally.samples) / timing.rate_hz if timing else None,
        gap_count=tally.gap_count,
        gaps=tally.gaps,
        preview=preview,
        channels=statistics.summaries(),
        envelope=statistics.envelope(),
    )


def _phases(name: str, groups: list[Group], *, by_user: bool) -> dict[str, str]:
    try:
        group, _ = choose(name, groups, None)
        return {
            phase: group.channels[k].name for phase, k in find_phases(group.channels, name, by_user=by_user).items()
        }
    except InputError:
        return {}
