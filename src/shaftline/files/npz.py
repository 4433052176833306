"""NumPy's own files. Nothing in them is ever unpickled."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from shaftline.files.arrays import LOAD_LIMIT_BYTES, groups_in
from shaftline.files.decoding import refuse_larger
from shaftline.files.stored import FORMAT_VERSION, Group, Stored, check_version, of_source
from shaftline.recording import Channel, Recording, Source

_OWN_KEYS = {"format_version", "samples", "rate_hz", "start_s", "channels", "units", "gaps"}
_REMEDY = "save it as HDF5 or Parquet, which stream"


def read(path: str) -> Stored:
    if not zipfile.is_zipfile(path):
        refuse_larger(path, LOAD_LIMIT_BYTES, "NPY", _REMEDY)
        with Path(path).open("rb") as file:
            return Stored("NPY", groups_in(path, {"data": np.lib.format.read_array(file, allow_pickle=False)}))
    with np.load(path, allow_pickle=False) as archive:
        refuse_larger(path, LOAD_LIMIT_BYTES, "NPZ", _REMEDY, size=sum(m.file_size for m in archive.zip.infolist()))
        arrays = {}
        for name in archive:
            with suppress(ValueError):  # pickled objects stay unread
                arrays[name] = archive[name]
    if "format_version" in arrays and "samples" in arrays:
        check_version(path, int(arrays["format_version"]))
    return Stored("NPZ", [_own(arrays)] if set(arrays) == _OWN_KEYS else groups_in(path, arrays))


def _own(arrays: dict[str, Any]) -> Group:
    channels = [Channel(str(name), str(unit)) for name, unit in zip(arrays["channels"], arrays["units"], strict=True)]
    rate_hz, start_s, gaps = float(arrays["rate_hz"]), float(arrays["start_s"]), arrays["gaps"]
    recording = Recording(
        arrays["samples"], rate_hz=rate_hz, channels=channels, start_s=start_s, gaps=[(int(k), s) for k, s in gaps]
    )
    return of_source(recording)


def write(source: Source, path: Path) -> None:
    recording = Recording.from_source(source)
    with path.open("wb") as file:
        np.savez(
            file,
            format_version=FORMAT_VERSION,
            samples=recording.samples,
            rate_hz=recording.rate_hz,
            start_s=recording.start_s,
            channels=recording.channels,
            units=[channel.unit for channel in recording.header.channels],
            gaps=np.reshape(recording.gaps, (-1, 2)),
        )
