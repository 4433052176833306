"""Parquet, streamed."""

import json
from contextlib import ExitStack
from pathlib import Path

import pyarrow.parquet

from shaftline.files.arrow import batches
from shaftline.files.stored import FORMAT_VERSION
from shaftline.recording import Source


def write(source: Source, path: Path) -> None:
    header = source.header
    note = {"version": FORMAT_VERSION, "rate_hz": header.rate_hz, "units": [c.unit for c in header.channels]}
    with ExitStack() as stack:
        writer = None
        for batch in batches(source, ["time", *header.names]):
            if writer is None:
                schema = batch.schema.with_metadata({"shaftline": json.dumps(note)})
                writer = stack.enter_context(pyarrow.parquet.ParquetWriter(path, schema, use_dictionary=False))
            writer.write_batch(batch)
