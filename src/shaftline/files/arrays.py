"""Finding the signals in a tree of arrays: a MAT, HDF5 or NPZ file, given as dictionaries and lists."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from shaftline.channels.units import described
from shaftline.files.columns import is_time_title
from shaftline.files.facts import Facts
from shaftline.files.series import Series, as_floats, grouped, vector
from shaftline.files.stored import Group
from shaftline.recording import Channel

LOAD_LIMIT_BYTES = 1 << 30

_MOST_CHANNELS = 2048
_DATA_KEYS = ("values", "data", "value", "y", "samples")
_NAME_KEYS = ("name", "label", "title", "blockname", "long_name")
_LIST_KEYS = ("channel", "name", "column", "label", "header", "item")


def groups_in(path: str, tree: dict[str, Any]) -> list[Group]:
    return grouped(path, list(_walk(tree, (), Facts(), {})))


def _walk(node: Any, trail: tuple[str, ...], inherited: Facts, clocks: dict[int, Series]) -> Iterator[Series]:
    """Timing stated at one level, as a rate or as a vector of times, holds for everything below it."""
    if isinstance(node, list):
        for k, item in enumerate(node):
            yield from _walk(item, (*trail[:-1], f"{trail[-1]}[{k}]"), inherited, clocks)
        return
    if not isinstance(node, dict):
        node = {"data": node} if _is_signal(node) else {}
    facts = _facts(node).within(inherited)
    if axes := _axes(node):
        for signal in _as_list(node["Y"]):
            clock = axes[min(int(_scalar(signal.get("XIndex")) or 1), len(axes)) - 1]
            yield from _walk(signal, (*trail, "Y"), facts, {clock.length: clock})
        return
    signals = {key: value for key, value in node.items() if _is_signal(value)}
    times = {key: found for key, value in node.items() if (found := _clock(key, value))}
    if len({clock.length for clock in times.values()}) < len(times):
        times = {}  # several of one length are columns to choose between
    clocks = clocks | {clock.length: clock for clock in times.values()}
    payload = [key for key in signals if key not in times]
    longest = max((max(signals[key].shape) for key in payload), default=0)
    main = [key for key in payload if max(signals[key].shape) == longest]
    for key, value in node.items():
        if key in payload:
            is_record = main == [key] and (key.lower() in _DATA_KEYS or key == f"{''.join(trail[-1:])}Data")
            name = _record_name(node) or (trail[-1] if trail else key) if is_record else key
            folder = "/".join(trail[:-1] if is_record else trail)
            channel = described(name, facts.text("unit") if is_record or len(main) > 1 else "")
            for one in _series(value, channel, {} if clocks and _record_name(node) else node):
                yield replace(
                    _scaled(one, facts) if value.dtype.kind in "iu" else one,
                    folder=folder,
                    rate_hz=facts.rate_hz,
                    start_s=facts.first("start"),
                    time_unit=facts.text("time_unit"),
                    clock=clocks.get(one.length),
                )
        elif key not in times and isinstance(value, dict | list):
            yield from _walk(value, (*trail, key), facts, clocks)


def _axes(node: dict[str, Any]) -> list[Series]:
    """Signals under Y that point into time axes under X, as dSPACE saves them."""
    axes = _as_list(node.get("X"))
    if not all(isinstance(item, dict) and "Data" in item for item in [*axes, *_as_list(node.get("Y"))]):
        return []
    return [next(_series(np.atleast_1d(axis["Data"]), Channel("time", "s"), {})) for axis in axes]


def _series(array: Any, channel: Channel, siblings: dict[str, Any]) -> Iterator[Series]:
    """Time runs along an array's longest axis. Lazy arrays are only ever sliced."""
    if array.dtype.names:
        for field in array.dtype.names:
            if array.dtype[field].kind in "fiumM":
                column = array[field] if isinstance(array, np.ndarray) else array.fields(field)
                yield vector(described(field), column, len(array))
        return
    if len(array.shape) == 1:
        yield vector(channel, array, len(array))
        return
    axis = int(np.argmax(array.shape))
    length = array.shape[axis]
    count = math.prod(array.shape) // length

    def read(start: int, stop: int) -> Any:
        part = array[(slice(None),) * axis + (slice(start, stop),)]
        return as_floats(np.moveaxis(part, axis, -1).reshape(count, -1))

    names = _listed(siblings, _LIST_KEYS, count) or [channel.name + f"[{k}]" * (count > 1) for k in range(count)]
    units = _listed(siblings, ("unit",), count) or [channel.unit] * count
    if count <= _MOST_CHANNELS:
        yield Series(tuple(map(described, names, units)), length, read)


def _scaled(series: Series, facts: Facts) -> Series:
    gain, offset = facts.first("gain", 1.0), facts.first("offset")
    return replace(series, read=lambda start, stop: series.read(start, stop) * gain + offset)


def _is_signal(value: Any) -> bool:
    is_array = hasattr(value, "dtype") and math.prod(value.shape or ()) > 1
    return is_array and (value.dtype.kind in "fiubmM" or bool(value.dtype.names and len(value.shape) == 1))


def _clock(key: str, value: Any) -> Series | None:
    """A vector of times, bare or with attributes of its own."""
    node = value if isinstance(value, dict) else {"data": value}
    array: Any = node.get("data")
    if key.lower() == "x" or not is_time_title(key) or not _is_signal(array):
        return None
    clock = next(_series(array, described(key, _facts(node).text("unit").partition(" since")[0]), {}), None)
    return clock if clock and len(clock.channels) == 1 and not array.dtype.names else None


def _facts(node: dict[str, Any]) -> Facts:
    return Facts((key, value) for key, raw in node.items() if (value := _scalar(raw)) is not None)


def _record_name(node: dict[str, Any]) -> str:
    texts = {key.lower(): _scalar(value) for key, value in node.items()}
    name = next((text for key in _NAME_KEYS if isinstance(text := texts.get(key), str) and text), "")
    return " ".join(name.split())


def _listed(siblings: dict[str, Any], keys: tuple[str, ...], count: int) -> list[str]:
    """A list of texts beside a matrix, with one for each of its columns."""
    for key, value in siblings.items():
        if count > 1 and any(word in key.lower() for word in keys):
            items = np.ravel(value).tolist() if isinstance(value, np.ndarray) and value.size == count else value
            texts = [_scalar(item) for item in items] if isinstance(items, list) else []
            if len(texts) == count and all(isinstance(text, str) for text in texts) and "time" not in key.lower():
                return [str(text).strip() for text in texts]
    return []


def _scalar(value: Any) -> str | float | None:
    if isinstance(value, np.ndarray | np.generic):
        value = value.item() if value.size == 1 and value.dtype.kind in "fiuSUO" else None
    if isinstance(value, float) and abs(value) < 1 and float(np.float32(value)) == value:
        return float(str(np.float32(value)))  # a step of 0.0001 in single precision is meant as 0.0001
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str | int | float) else None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
