"""Finding the time axis among a table's columns, whatever format the table came from."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shaftline.channels.units import bare, factor, folded, split_unit
from shaftline.errors import InputError
from shaftline.files.stored import Chunk, Group, narrowed, probe
from shaftline.recording import Channel, Floats

_TIME_WORDS = re.compile(
    r"(?:rel|abs|date|elapsed|sim|run)?time(?:stamp)?s?|elapsed|seconds?|secs|millis|micros|epoch|date|utc"
    r"|zeit|zeitstempel|uhrzeit|temps|tiempo|tempo|tijd|tid|czas|время|时间|時間"
)
_TIME_TITLES = re.compile(r"t(?:[ _]?(?:[mun]?s|sec|out|vec))?\d?|x(?:[ _-]?(?:axis|value))?|axis1|[mun]?s|sec")
_COUNTER_TITLES = re.compile(
    r"|#|[nik]|n[or]\.?|id|idx|index|row|seq(?:uence)?|count(?:er)?|points?|scan|unnamed: 0|__index_level_0__"
    r"|(?:sample|record)s?(?:[ _]?(?:#|no\.?|nr|number|index))?"
)
_OTHER_AXES = re.compile(r"freq|angle|theta|pos|dist|speed|rpm|volt|curr|torque|temp|depth|^[fiuv].?$")
_DAY_S = 86_400.0
_EPOCH_SCALES = ((1e17, 1e-9), (1e14, 1e-6), (1e11, 1e-3))


class _Axis(NamedTuple):
    position: int
    scale: float | None  # seconds a unit, where the file says
    counts: bool


def is_time_title(title: str) -> bool:
    name = folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", split_unit(title)[0])).rpartition("/")[2]
    return bool(_TIME_TITLES.fullmatch(name)) or any(map(_TIME_WORDS.fullmatch, re.findall(r"[^\W\d_]+", name)))


def tabulate(path: str, table: Group, *, time_unit: str = "", any_order: bool = False) -> list[Group]:
    """Part a table of plain columns into time and channels: one group, or several if it holds several time axes.

    `any_order` is for loose variables, where time need not come first.
    """
    head = probe(table.chunks())
    if head is None:
        return []
    axes = [
        axis
        for k, (column, values) in enumerate(zip(table.channels, head.values, strict=True))
        if (axis := _named_axis(path, k, column, values, time_unit))
    ]
    if all(axis.counts for axis in axes):
        free = [k for k in range(len(table.channels)) if k not in [axis.position for axis in axes]]
        ramps = (k for k in (free if any_order else free[:1]) if _is_unnamed_time(table.channels[k], head.values[k]))
        if len(free) > 1 and (ramp := next(ramps, None)) is not None:
            axes.append(_Axis(ramp, factor(time_unit, "s"), counts=False))
    positions = [k for k in range(len(table.channels)) if k not in [axis.position for axis in axes]]
    if not axes:
        return [table]
    shares: dict[_Axis, list[int]] = {}
    best = max(axes, key=lambda axis: _merit(axis, head.values[axis.position]))
    if not _rises(steps := np.diff(head.values[best.position])) and np.any(steps < 0):
        title = table.channels[best.position].name
        raise InputError(f"{path}: its column {title!r} does not rise; sort the rows by time, earliest first")
    for k in positions:
        if not _repeats_time(head.values[k], head.values[best.position]):
            shares.setdefault(_own_axis(k, best, axes, table, head.values), []).append(k)
    groups = []
    for axis, members in shares.items():
        sparse = [k for k in members if _is_sparse(head.values[k])]
        if dense := [k for k in members if k not in sparse]:
            groups.append(_timed(table, axis, dense, head.values[axis.position]))
        groups += [_without_blanks(_timed(table, axis, [k], head.values[axis.position])) for k in sparse]
    return groups


def _named_axis(path: str, position: int, column: Channel, values: Floats, time_unit: str) -> _Axis | None:
    name = bare(column.name)
    is_timed, scale = is_time_title(column.name), factor(column.unit, "s")
    may_count = _COUNTER_TITLES.fullmatch(name) or (position == 0 and column.name.endswith("[0]"))
    if not (is_timed or scale or may_count):
        return None
    values = values[np.isfinite(values)]
    steps = np.diff(values)
    counts = bool(len(steps) and values[0] % 1 == 0 and np.mean(steps == 1) > 0.9)
    if counts and not scale and (may_count or folded(column.unit) in ("", "sequence", "samples", "sample", "index")):
        suffix = _suffix_scale(name)
        return _Axis(position, suffix, counts=suffix is None and values[0] < 1e9)
    if not (is_timed or scale) or (name == "x" and not scale and not (position == 0 and np.all(steps > 0))):
        return None
    if not _rises(steps) and len(steps):
        return _Axis(position, None, counts=False) if name in ("time", "timestamp", "date") else None
    if column.unit and not scale and folded(column.unit) not in ("utc", "gmt", "local", "rel", "abs", "-"):
        if name in ("time", "t") or position == 0:
            raise InputError(f"{path}: its axis {column.name!r} is in {column.unit!r}; give time in s, ms, us or ns")
        return None
    return _Axis(position, scale or _suffix_scale(name) or factor(time_unit, "s"), counts=False)


def _rises(steps: Floats) -> bool:
    return bool(np.sum(steps > 0) > 3 * np.sum(steps < 0))


def _suffix_scale(name: str) -> float | None:
    """The unit in a title such as time_ms or millis."""
    last = re.split(r"[\W_]+", name.strip(" _"))[-1]
    return factor({"millis": "ms", "micros": "us"}.get(last, last), "s")


def _is_unnamed_time(column: Channel, values: Floats) -> bool:
    """A column that only ever rises, and by fractions. Whole numbers could count anything."""
    values = values[np.isfinite(values)]
    if len(values) < 4 or column.unit or _OTHER_AXES.search(folded(column.name)) or not np.any(values % 1):
        return False
    steps = np.diff(values)
    usual = np.median(steps)
    is_even = usual > 0 and np.mean(np.abs(steps - usual) < 0.01 * usual) > 0.9
    return bool(is_even or (len(values) > 100 and np.mean(steps < 0) < 0.002 and np.mean(steps > 0) > 0.3))


def _merit(axis: _Axis, values: Floats) -> tuple[bool, bool, float, bool]:
    """Of several time columns, the finest is the one to trust."""
    steps = np.diff(values)
    return _rises(steps), not axis.counts, round(np.sum(steps > 0) / len(values), 1), axis.scale is not None


def _repeats_time(values: Floats, stamps: Floats) -> bool:
    return len(values) > 2 and values[0] == stamps[0] != values[-1] and np.array_equal(values, stamps)


def _own_axis(position: int, best: _Axis, axes: list[_Axis], table: Group, head: Floats) -> _Axis:
    """Where a time column stands before each channel, and they differ, each channel keeps its own."""

    def title(axis: _Axis) -> str:
        return re.sub(r"[\d.]", "", table.channels[axis.position].name)

    before = [axis for axis in axes if axis.position < position and title(axis) == title(best)]
    if before and before[-1] != best:
        own, usual = head[before[-1].position], head[best.position]
        if not np.allclose(own, usual, rtol=0, atol=abs(usual[-1] - usual[0]) / len(usual) / 2, equal_nan=True):
            return before[-1]
    return best


def _is_sparse(values: Floats) -> bool:
    """A slower channel, filled in on every so many rows."""
    steps = np.diff(np.flatnonzero(~np.isnan(values))) if np.isnan(values).any() else ()
    return len(steps) > 2 and min(steps) > 1


def _calendar_scale(stamps: Floats) -> float | None:
    """Dates as bare numbers betray their unit: Unix time by its size, and a spreadsheet's days by their step."""
    if len(stamps) < 2:
        return None
    step_s = float(np.median(np.diff(stamps))) * _DAY_S
    if 36_500 < stamps[0] < 73_000 and step_s > 0:  # the years 2000 to 2100
        leading = 10 ** (np.log10(step_s) % 1)
        return _DAY_S if np.isclose(leading, [1, 2, 2.5, 4, 5, 10], rtol=0.005).any() else None
    return next((scale for least, scale in _EPOCH_SCALES if stamps[0] > least), None)


def _timed(table: Group, axis: _Axis, positions: Sequence[int], head: Floats) -> Group:
    scale = axis.scale or (None if axis.counts else _calendar_scale(head[np.isfinite(head)]))
    in_a_row = list(positions) == list(range(positions[0], positions[-1] + 1))
    rows = slice(positions[0], positions[-1] + 1) if in_a_row else list(positions)

    def chunks() -> Iterator[Chunk]:
        for chunk in table.chunks():
            times_s = chunk.values[axis.position].astype(np.float64, copy=False)
            yield Chunk(chunk.values[rows], times_s * scale if scale and scale != 1 else times_s)

    return replace(
        narrowed(table, positions),
        chunks=chunks,
        time_from=f"the column {table.channels[axis.position].name!r}",
        time_is_bare=scale is None,
        counts_samples=axis.counts,
    )


def _without_blanks(group: Group) -> Group:
    every_row: Callable[[], Iterator[Chunk]] = group.chunks

    def chunks() -> Iterator[Chunk]:
        for values, times_s, *_ in every_row():
            filled = ~np.isnan(values[0])
            yield Chunk(values[:, filled], None if times_s is None else times_s[filled])

    return replace(group, chunks=chunks, rate_hz=None, stated_samples=None)
