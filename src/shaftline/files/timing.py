"""A group's sample rate, and where it came from."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shaftline.errors import InputError, warn
from shaftline.files.steps import even_rate, uneven_rate
from shaftline.files.stored import PROBE_ROWS, Chunk, Group, probe
from shaftline.recording import Floats

_AGREEMENT = 0.005  # headers round: 0.000977 s for 1024 Hz
_LONG_PROBE_ROWS = 1_000_000


class Timing(NamedTuple):
    """`rate_hz` is the file's own if it is `even`, and otherwise the one that it is resampled at."""

    rate_hz: float
    origin: str
    even: bool = True


def timed(path: str, group: Group, asked_hz: float | None) -> tuple[Group, Timing | None]:
    """Settle the rate. In the group returned, any times are in seconds."""
    if asked_hz is not None and not 0 < asked_hz < math.inf:
        raise InputError(f"{path}: --rate must be a positive number of samples a second, got {asked_hz:g}")
    if group.time_from and not group.counts_samples:
        if timing := _measured(group):
            return _reconciled(path, group, timing, asked_hz)
        group = replace(_retimed(group, None), time_from="")  # stamps that never move
    if group.rate_hz is not None:
        refuse_contradiction(path, group.rate_hz, asked_hz)
    rate_hz = group.rate_hz or asked_hz
    if rate_hz is None:
        return group, None
    if group.counts_samples:
        group = _retimed(group, 1 / rate_hz, group.start_s)
    return group, Timing(rate_hz, "the header" if group.rate_hz else "--rate")


def refuse_contradiction(name: str, own_hz: float, asked_hz: float | None) -> None:
    if asked_hz is not None and not math.isclose(own_hz, asked_hz, rel_tol=_AGREEMENT):
        raise InputError(
            f"{name}: is sampled at {own_hz:g} Hz by its own account, but --rate says {asked_hz:g}; "
            "leave --rate out, or correct the file"
        )


def _measured(group: Group) -> Timing | None:
    """A solver's first steps, or a few ticks of a coarse clock, say too little: then more rows are read."""
    for rows in (PROBE_ROWS, _LONG_PROBE_ROWS):
        times_s = _first_times(group, rows)
        if len(times_s) < 2:
            return None
        is_last_look = rows == _LONG_PROBE_ROWS or len(times_s) < rows
        is_telling = is_last_look or np.count_nonzero(times_s[1:] != times_s[:-1]) > PROBE_ROWS / 10
        if is_telling and not group.uneven and (rate_hz := even_rate(times_s, group.rate_hz)):
            return Timing(rate_hz, group.time_from)
        if is_last_look:
            break
    rate_hz = uneven_rate(times_s)
    return None if rate_hz is None else Timing(rate_hz, group.time_from, even=False)


def _first_times(group: Group, rows: int) -> Floats:
    head = probe((Chunk(chunk.values[:0], chunk.times_s) for chunk in group.chunks()), rows)
    times_s = np.zeros(0) if head is None or head.times_s is None else head.times_s
    return times_s[np.isfinite(times_s)]


def _reconciled(path: str, group: Group, timing: Timing, asked_hz: float | None) -> tuple[Group, Timing]:
    """The stamps outrank the header. But where they carry no unit, a stated rate can show that they are in ms."""
    stated_hz = asked_hz or group.rate_hz
    if stated_hz and group.time_is_bare and timing.even:
        for unit, scale in (("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9)):
            if math.isclose(timing.rate_hz / scale, stated_hz, rel_tol=_AGREEMENT):
                return _retimed(group, scale), Timing(timing.rate_hz / scale, f"{timing.origin}, taken as {unit}")
    if not timing.even:
        return group, timing._replace(rate_hz=asked_hz or timing.rate_hz)
    refuse_contradiction(path, timing.rate_hz, asked_hz)
    if group.rate_hz and not math.isclose(timing.rate_hz, group.rate_hz, rel_tol=_AGREEMENT):
        message = f"{path}: the header says {group.rate_hz:g} Hz, but the rows' own times give {timing.rate_hz:g} Hz"
        warn(f"{message}, which is used")
    return group, timing


def _retimed(group: Group, scale: float | None, offset_s: float = 0.0) -> Group:
    def chunks() -> Iterator[Chunk]:
        for chunk in group.chunks():
            times_s = None if scale is None or chunk.times_s is None else offset_s + chunk.times_s * scale
            yield chunk._replace(times_s=times_s)

    return replace(group, chunks=chunks)
