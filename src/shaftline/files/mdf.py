"""ASAM MDF. Each channel group keeps its own times; nothing is interpolated into one table."""

import gc
import re
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from shaftline.errors import InputError
from shaftline.files.arrays import LOAD_LIMIT_BYTES
from shaftline.files.decoding import refuse_larger
from shaftline.files.stored import Chunk, Group, Stored
from shaftline.optional import require
from shaftline.recording import Channel, Floats

_ARITHMETIC = re.compile(r"(?:[-+*/^()<>=&|,.\s\deExX]|a?(?:sin|cos|tan)h?|arc|exp|log|ln|sqrt|abs|pow)*")


def read(path: str) -> Stored:
    asammdf = require("asammdf", extra="mdf", purpose=f"{path}: reading MDF")
    refuse_larger(path, LOAD_LIMIT_BYTES, "MDF", "cut out the part or the channels that you need")
    shelves: list[tuple[Floats, str, list[Channel], list[Floats]]] = []
    with _opened(asammdf, path) as file:
        for g, group in enumerate(file.groups):
            if not all(_is_arithmetic(channel.conversion) for channel in group.channels):
                raise InputError(
                    f"{path}: scales a channel by a formula that is not plain arithmetic; export it as CSV"
                )
            for k in range(len(group.channels)):
                if k == file.masters_db.get(g) or not group.channel_group.cycles_nr:
                    continue
                signal = file.get(group=g, index=k, raw=True, ignore_invalidation_bits=True)
                name = getattr(group.channel_group, "acq_name", "") or f"group {g + 1}"
                if not (shelves and np.array_equal(shelves[-1][0], signal.timestamps)):
                    shelves.append((signal.timestamps.astype(np.float64), name, [], []))
                *_, channels, rows = shelves[-1]
                channels.append(Channel(signal.name, signal.unit))
                rows.append(_physical(signal))
        version = file.version
    return Stored(f"MDF {version}", [_group(*shelf) for shelf in shelves])


def _opened(asammdf: Any, path: str) -> Any:
    """A half-opened file fails again as it is collected, which would print a traceback."""
    try:
        return asammdf.MDF(path)
    except Exception as error:
        cause = str(error)
        hook, sys.unraisablehook = sys.unraisablehook, lambda _: None
    gc.collect()
    sys.unraisablehook = hook
    raise ValueError(cause)


def _is_arithmetic(conversion: Any) -> bool:
    """asammdf evaluates a file's formulas as Python, so anything more than arithmetic is kept from it."""
    formula = getattr(conversion, "formula", "") or ""
    formula = formula.decode("latin-1").strip("\0") if isinstance(formula, bytes) else formula
    inner = (getattr(conversion, "referenced_blocks", None) or {}).values()
    return bool(_ARITHMETIC.fullmatch(formula)) and all(map(_is_arithmetic, inner))


def _physical(signal: Any) -> Floats:
    """Scaled values. A state keeps its number rather than its text, and text or a matrix has no value."""
    for samples in (signal.physical().samples, signal.samples):
        if samples.ndim == 1 and samples.dtype.kind in "fiub":
            invalid = False if signal.invalidation_bits is None else signal.invalidation_bits
            return np.where(invalid, np.nan, samples.astype(np.float64))
    return np.full(len(signal.timestamps), np.nan)


def _group(times_s: Floats, name: str, channels: list[Channel], rows: list[Floats]) -> Group:
    values = np.stack(rows)

    def chunks() -> Iterator[Chunk]:
        yield Chunk(values, times_s)

    return Group(tuple(channels), chunks, name=name, time_from="the master channel")
