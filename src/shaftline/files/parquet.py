"""Parquet, streamed."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from shaftline.channels.units import described
from shaftline.files import arrow
from shaftline.files.clock import STAMP, Clock
from shaftline.files.columns import tabulate
from shaftline.files.stored import FORMAT_VERSION, Chunk, Group, Stored, check_version
from shaftline.recording import BLOCK_SAMPLES, Floats, Source

_FIRST_ROWS = 1024


def read(path: str) -> Stored:
    with _opened(path) as file:
        schema = file.schema_arrow
        first = next(file.iter_batches(_FIRST_ROWS), None)
    if first is None:
        return Stored("Parquet", [])
    note = json.loads((schema.metadata or {}).get(b"shaftline", b"{}"))
    check_version(path, note.get("version", FORMAT_VERSION))
    readers = {k: reader for k, column in enumerate(first.columns) if (reader := _reader(column))}
    units = dict(zip(note.get("names", ()), note.get("units", ()), strict=True))
    channels = [
        described(field.name, units.get(field.name, "") if _is_number(field.type) else "s")
        for field in (schema.field(k) for k in readers)
    ]

    def chunks() -> Iterator[Chunk]:
        with _opened(path) as file:
            for batch in file.iter_batches(BLOCK_SAMPLES):
                yield Chunk(np.stack([reader(batch.column(k)) for k, reader in readers.items()]))

    if not readers:
        return Stored("Parquet", [])
    return Stored("Parquet", tabulate(path, Group(tuple(channels), chunks, rate_hz=note.get("rate_hz"))))


def _opened(path: str) -> pyarrow.parquet.ParquetFile:
    """Read in small pieces, so that even one huge row group streams."""
    return pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _reader(column: pa.Array) -> Callable[[pa.Array], Floats] | None:
    """How to make numbers of a column that starts as this one does, if it holds numbers or times."""
    kind, filled = column.type, ~arrow.nulls(column)
    if _is_number(kind):
        return arrow.floats
    if pa.types.is_duration(kind):
        return partial(arrow.seconds, origin=0)
    if pa.types.is_timestamp(kind) and filled.any():
        return partial(arrow.seconds, origin=int(arrow.to_numpy(column, np.int64)[filled][0]))
    if kind in (pa.string(), pa.large_string()) and STAMP.fullmatch(first := column[0].as_py() or ""):
        clock = Clock(first)
        return lambda stamps: np.array([clock.seconds(stamp or "") for stamp in stamps.to_pylist()], np.float64)
    return None


def write(source: Source, path: Path) -> None:
    header = source.header
    names, units = ["time", *header.names], ["s", *(channel.unit for channel in header.channels)]
    note = {"version": FORMAT_VERSION, "rate_hz": header.rate_hz, "names": names, "units": units}
    with ExitStack() as stack:
        writer = None
        for batch in arrow.batches(source, names):
            if writer is None:
                schema = batch.schema.with_metadata({"shaftline": json.dumps(note)})
                writer = stack.enter_context(pyarrow.parquet.ParquetWriter(path, schema, use_dictionary=False))
            writer.write_batch(batch)
