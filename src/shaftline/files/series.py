"""Loose arrays, gathered into the groups that were sampled together."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shaftline.files.columns import tabulate
from shaftline.files.stored import Chunk, Group, numbered
from shaftline.recording import BLOCK_SAMPLES, Channel, Floats

_FEWEST_SAMPLES = 16  # shorter arrays beside a recording are its parameters


@dataclass(frozen=True)
class Series:
    """One or more channels in one array. `read(start, stop)` gives those samples as (channels, time)."""

    channels: tuple[Channel, ...]
    length: int
    read: Callable[[int, int], Floats]
    folder: str = ""
    rate_hz: float | None = None
    start_s: float = 0.0
    time_unit: str = ""
    clock: "Series | None" = None


def as_floats(values: Any) -> Floats:
    array = np.asarray(values)
    return array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)


def vector(channel: Channel, data: Any, length: int) -> Series:
    """A series from anything that can be sliced along one axis. Dates count from the first."""
    if data.dtype.kind in "mM":
        origin = data[:1] if data.dtype.kind == "M" else np.timedelta64(0)
        return Series(
            (replace(channel, unit="s"),), length, lambda a, b: ((data[a:b] - origin) / np.timedelta64(1, "s"))[None]
        )
    return Series((channel,), length, lambda a, b: as_floats(data[a:b])[None])


def grouped(path: str, series: Sequence[Series], rows: int = BLOCK_SAMPLES) -> list[Group]:
    """Series join where their lengths and timing agree, unless that would put two of one name together."""
    longest = max(series, key=lambda one: one.length, default=None)
    shelves: dict[tuple[Any, ...], list[list[Series]]] = {}
    for one in series:
        if longest and not _is_parameter(one, longest):
            shelf = shelves.setdefault((one.length, one.rate_hz, one.start_s, _fingerprint(one.clock)), [[]])
            if any(other.folder != one.folder and other.channels == one.channels for other in shelf[-1]):
                shelf.append([])
            shelf[-1].append(one)
    return [group for shelf in shelves.values() for members in shelf for group in _groups(path, members, rows)]


def _is_parameter(one: Series, longest: Series) -> bool:
    has_own_timing = one.clock or one.rate_hz not in (None, longest.rate_hz)
    return one.length < _FEWEST_SAMPLES < longest.length / 4 and not has_own_timing


def _fingerprint(clock: Series | None) -> tuple[float, ...]:
    places = (0, clock.length // 3, clock.length // 2, clock.length - 1) if clock else ()
    return tuple(float(clock.read(at, at + 1)[0, 0]) for at in places if clock)


def _groups(path: str, members: list[Series], rows: int) -> list[Group]:
    first = members[0]
    columns = [first.clock, *members] if first.clock else members

    def chunks() -> Iterator[Chunk]:
        for start in range(0, first.length, rows):
            parts = [column.read(start, min(start + rows, first.length)) for column in columns]
            yield Chunk(np.concatenate(parts) if len(parts) > 1 else np.ascontiguousarray(parts[0]))

    channels = tuple(channel for column in columns for channel in column.channels)
    table = Group(channels, chunks, name=first.folder, rate_hz=first.rate_hz, start_s=first.start_s)
    return [numbered(group) for group in tabulate(path, table, time_unit=first.time_unit, any_order=True)]
