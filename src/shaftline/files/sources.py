"""Opening a file as a source."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shaftline.channels import ChannelChoice, select
from shaftline.channels.units import described
from shaftline.errors import InputError
from shaftline.files.decoding import PathLike, reading
from shaftline.recording import Channel, Recording, Source


def is_recording(path: PathLike) -> bool:
    path = Path(path)
    known = path.suffix.lower() in (".csv", ".wav", ".flac", ".npz")
    return known and not path.name.startswith(".") and path.name.lower() != "manifest.csv"


def open_source(
    what: PathLike | Sequence[PathLike] | Source, *, rate_hz: float | None = None, channels: ChannelChoice | None = None
) -> Source:
    if isinstance(what, Source):
        return select(what, channels)
    if not isinstance(what, str | os.PathLike):
        parts = [Recording.from_source(open_source(path, rate_hz=rate_hz)) for path in what]
        named = [channel for part in parts for channel in part.header.channels]
        samples = np.concatenate([part.samples for part in parts])
        return select(Recording(samples, rate_hz=parts[0].rate_hz, channels=named, name=str(what[0])), channels)
    path, suffix = os.fspath(what), Path(what).suffix.lower()
    with reading(path, suffix):
        if suffix == ".csv":
            with Path(path).open() as file:
                named = [described(title) for title in file.readline().strip().split(",")[1:]]
                table = np.loadtxt(file, delimiter=",").T
            rate_hz = float(f"{(table.shape[1] - 1) / (table[0, -1] - table[0, 0]):.9g}")
            return select(
                Recording(table[1:], rate_hz=rate_hz, channels=named, name=path, start_s=table[0, 0]), channels
            )
        if suffix == ".npz":
            with np.load(path) as data:
                named = [Channel(str(n), str(u)) for n, u in zip(data["channels"], data["units"], strict=True)]
                return select(
                    Recording(data["samples"], rate_hz=float(data["rate_hz"]), channels=named, name=path), channels
                )
        if suffix in (".wav", ".flac"):
            from shaftline.files import audio

            group = audio.read(path).groups[0]
            samples = np.concatenate([chunk.values for chunk in group.chunks()], axis=1)
            return select(Recording(samples, rate_hz=group.rate_hz or 0, channels=group.channels, name=path), channels)
    raise InputError(f"{path}: is of no known format; export it as CSV")
