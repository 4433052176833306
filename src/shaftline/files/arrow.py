"""Between Arrow and NumPy by way of their buffers: pyarrow's own conversions import pandas, which takes 0.3 s."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from shaftline.recording import Floats, Source

_TICKS_A_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def to_numpy(column: pa.Array, dtype: Any) -> NDArray[Any]:
    """A view of a column of fixed-width values. Those under its nulls mean nothing."""
    return np.frombuffer(column.buffers()[1], dtype, len(column), column.offset * np.dtype(dtype).itemsize)


def nulls(column: pa.Array) -> NDArray[np.bool_]:
    if column.null_count in (0, len(column)):
        return np.full(len(column), bool(column.null_count))
    bits = np.unpackbits(np.frombuffer(column.buffers()[0], np.uint8), bitorder="little")
    return bits[column.offset : column.offset + len(column)] == 0


def floats(column: pa.Array) -> Floats:
    values = to_numpy(column if column.type == pa.float64() else column.cast(pa.float64(), safe=False), np.float64)
    return np.where(nulls(column), np.nan, values) if column.null_count else values


def seconds(column: pa.Array, origin: int) -> Floats:
    """Time stamps or durations, as seconds from `origin`, which is in the column's own ticks."""
    values = (to_numpy(column, np.int64) - origin) / _TICKS_A_SECOND[column.type.unit]
    return np.where(nulls(column), np.nan, values) if column.null_count else values


def batches(source: Source, names: list[str]) -> Iterator[pa.RecordBatch]:
    """Each block as columns, with time first."""
    rate_hz = source.header.rate_hz
    decimals = max(0, math.ceil(math.log10(rate_hz))) + 6  # short to print, and a millionth of a step
    for block in source.blocks():
        times_s = np.round(block.start_s + np.arange(block.samples.shape[1]) / rate_hz, decimals)
        columns = [np.ascontiguousarray(column) for column in (times_s, *block.samples)]
        arrays = [pa.Array.from_buffers(pa.from_numpy_dtype(c.dtype), len(c), [None, pa.py_buffer(c)]) for c in columns]
        yield pa.RecordBatch.from_arrays(arrays, names)
