"""What every reader hands over: the samples as the file stores them, before any judgement of their timing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shaftline.errors import InputError
from shaftline.recording import Channel, Floats, Source

FORMAT_VERSION = 1
PROBE_ROWS = 5000


class Chunk(NamedTuple):
    """Consecutive rows. `values` is (channels, time), with NaN where one is missing and infinity where over range."""

    values: Floats
    times_s: Floats | None = None
    restarts: bool | None = None  # whether a new acquisition begins here, where the file says
    start_s: float | None = None  # and when, for rows without times


@dataclass(frozen=True)
class Group:
    """Channels that share one time axis. `rate_hz`, `start_s` and `stated_samples` are what the file declares."""

    channels: tuple[Channel, ...]
    chunks: Callable[[], Iterator[Chunk]]
    name: str = ""
    time_from: str = ""  # where the chunks' times come from, if they have any
    time_is_bare: bool = False  # the times carry no unit, and seconds are assumed
    counts_samples: bool = False  # they are no times at all, but sample numbers
    uneven: bool = False
    rate_hz: float | None = None
    start_s: float = 0.0
    stated_samples: int | None = None
    full_scale: float | None = None


class Stored(NamedTuple):
    format: str
    groups: list[Group]


def check_version(path: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: was written by a newer shaftline (format {version}); upgrade shaftline")


def joined(chunks: Sequence[Chunk]) -> Chunk:
    if len(chunks) == 1:
        return chunks[0]
    times_s = [chunk.times_s for chunk in chunks if chunk.times_s is not None]
    values = np.concatenate([chunk.values for chunk in chunks], axis=1)
    return Chunk(values, np.concatenate(times_s) if times_s else None, chunks[0].restarts)


def probe(chunks: Iterator[Chunk], rows: int = PROBE_ROWS) -> Chunk | None:
    """The first chunks as one, of `rows` or more if the file has as many."""
    taken, count = [], 0
    for chunk in chunks:
        taken.append(chunk)
        if (count := count + chunk.values.shape[1]) >= rows:
            break
    return joined(taken) if count else None


def narrowed(group: Group, positions: Sequence[int]) -> Group:
    if list(positions) == list(range(len(group.channels))):
        return group
    return replace(
        group,
        channels=tuple(group.channels[k] for k in positions),
        chunks=lambda: (chunk._replace(values=chunk.values[list(positions)]) for chunk in group.chunks()),
    )


def numbered(group: Group) -> Group:
    """Call a channel that has no name after its place."""
    channels = (replace(channel, name=channel.name or f"CH{k + 1}") for k, channel in enumerate(group.channels))
    return replace(group, channels=tuple(channels))


def of_source(source: Source) -> Group:
    def chunks() -> Iterator[Chunk]:
        for block in source.blocks():
            yield Chunk(block.samples, restarts=block.after_gap, start_s=block.start_s)

    return Group(source.header.channels, chunks, rate_hz=source.header.rate_hz)
