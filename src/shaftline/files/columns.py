"""Finding the time axis among a table's columns, whatever format the table came from."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shaftline.channels.units import bare, factor, folded, split_unit
from shaftline.errors import InputError
from shaftline.files.steps import quantile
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
    advancing: float = 1.0  # the share of rows that are later than the one before
    falling: float = 0.0

    @property
    def rises(self) -> bool:
        return self.advancing > 3 * self.falling


@lru_cache(maxsize=4096)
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
    axes = _axes(path, table.channels, head.values, time_unit, any_order=any_order)
    if not axes:
        return [table]
    best = max(axes.values(), key=_merit)
    if best.falling and not best.rises:
        title = table.channels[best.position].name
        raise InputError(f"{path}: its column {title!r} does not rise; sort the rows by time, earliest first")
    shares: dict[tuple[_Axis, bytes], list[int]] = {}
    own, stamps, blanks = best, head.values[best.position], np.isnan(head.values)
    for k, values in enumerate(head.values):
        if k in axes:
            own = _own_axis(axes[k], own, best, table, head.values)
        elif not _repeats_time(values, stamps):
            shares.setdefault((own, _sparse_rows(blanks[k])), []).append(k)
    groups = []
    for (axis, sparse_rows), members in sorted(shares.items(), key=lambda share: bool(share[0][1])):
        group = _timed(table, axis, members, head.values[axis.position])
        groups.append(_without_blanks(group) if sparse_rows else group)
    return groups


def _axes(path: str, columns: Sequence[Channel], head: Floats, time_unit: str, *, any_order: bool) -> dict[int, _Axis]:
    """Every column that could be the time axis, by its position."""
    axes = {k: axis for k, column in enumerate(columns) if (axis := _named_axis(path, k, column, head[k], time_unit))}
    if all(axis.counts for axis in axes.values()):
        free = [k for k in range(len(columns)) if k not in axes]
        ramps = (k for k in (free if any_order else free[:1]) if _is_unnamed_time(columns[k], head[k]))
        if len(free) > 1 and (ramp := next(ramps, None)) is not None:
            axes[ramp] = _Axis(ramp, factor(time_unit, "s"), counts=False)
    return axes


def _named_axis(path: str, position: int, column: Channel, values: Floats, time_unit: str) -> _Axis | None:
    name = bare(column.name)
    is_timed, scale = is_time_title(column.name), factor(column.unit, "s")
    may_count = _COUNTER_TITLES.fullmatch(name) or (position == 0 and column.name.endswith("[0]"))
    if not (is_timed or scale or may_count):
        return None
    values = values[np.isfinite(values)]
    steps = values[1:] - values[:-1]
    advancing, falling, by_one = (np.count_nonzero(x) / (len(steps) or 1) for x in (steps > 0, steps < 0, steps == 1))
    axis = _Axis(position, scale or _suffix_scale(name) or factor(time_unit, "s"), False, advancing, falling)
    counts = by_one > 0.9 and values[0] % 1 == 0
    if counts and not scale and (may_count or folded(column.unit) in ("", "sequence", "samples", "sample", "index")):
        suffix = _suffix_scale(name)
        return axis._replace(scale=suffix, counts=suffix is None and values[0] < 1e9)
    if not (is_timed or scale) or (name == "x" and not scale and not (position == 0 and np.all(steps > 0))):
        return None
    if not axis.rises and len(steps):
        return axis._replace(scale=None) if name in ("time", "timestamp", "date") else None
    if column.unit and not scale and folded(column.unit) not in ("utc", "gmt", "local", "rel", "abs", "-"):
        if name in ("time", "t") or position == 0:
            raise InputError(f"{path}: its axis {column.name!r} is in {column.unit!r}; give time in s, ms, us or ns")
        return None
    return axis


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
    usual = quantile(steps)
    is_even = usual > 0 and np.mean(np.abs(steps - usual) < 0.01 * usual) > 0.9
    return bool(is_even or (len(values) > 100 and np.mean(steps < 0) < 0.002 and np.mean(steps > 0) > 0.3))


def _merit(axis: _Axis) -> tuple[bool, bool, float, bool]:
    """Of several time columns, the finest is the one to trust."""
    return axis.rises, not axis.counts, round(axis.advancing, 1), axis.scale is not None


def _repeats_time(values: Floats, stamps: Floats) -> bool:
    return len(values) > 2 and values[0] == stamps[0] != values[-1] and np.array_equal(values, stamps)


def _own_axis(met: _Axis, before: _Axis, best: _Axis, table: Group, head: Floats) -> _Axis:
    """The axis of the channels that follow `met`. Time columns that are titled alike, but differ, each keep theirs."""
    if met == best:
        return best
    if len({re.sub(r"[\d.]", "", table.channels[axis.position].name) for axis in (met, best)}) > 1:
        return before
    return next((known for known in (best, before) if _agree(head[met.position], head[known.position])), met)


def _agree(stamps: Floats, others: Floats) -> bool:
    half_step = (np.fmax.reduce(others) - np.fmin.reduce(others)) / len(others) / 2
    return np.allclose(stamps, others, rtol=0, atol=half_step, equal_nan=True)


def _sparse_rows(blank: NDArray[np.bool_]) -> bytes:
    """Of a slower channel, which is filled in on every so many rows, those rows. Of any other, nothing."""
    filled = np.flatnonzero(~blank) if np.count_nonzero(blank) else ()
    return np.asarray(filled).tobytes() if len(filled) > 3 and np.diff(filled).min() > 1 else b""


def _calendar_scale(stamps: Floats) -> float | None:
    """Dates as bare numbers betray their unit: Unix time by its size, and a spreadsheet's days by their step."""
    if len(stamps) < 2:
        return None
    if 36_500 < stamps[0] < 73_000 and (step_s := quantile(np.diff(stamps)) * _DAY_S) > 0:  # the years 2000 to 2100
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
            filled = ~np.isnan(values).all(axis=0)
            yield Chunk(values[:, filled], None if times_s is None else times_s[filled])

    return replace(group, chunks=chunks, rate_hz=None, stated_samples=None)
