"""Reading and `inspect`, beside pandas and each format's own library. speed.py takes `rows`.

python benchmarks/speed_reading.py [MEGABYTES]...

Run by itself, it gives the time and peak memory of `diagnose` on a long capture in each format that streams.
"""

import gzip
import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Annotated

import h5py
import nptdms
import numpy as np
import pandas as pd
import soundfile
import typer
from timing import HEADING, SEED, Row, call, command, duration, python

import shaftline
from shaftline.files import write
from shaftline.files.inspection import inspect
from shaftline.recording import BLOCK_SAMPLES, Block, Channel, Header

RATE_HZ = 200_000.0
NAMES = ("ia", "ib", "ic", "ix", "iy", "iz")
ANGLES = np.radians([[0], [120], [240], [30], [150], [270]])
BYTES_A_ROW = {"csv": 57, "wav": 24, "parquet": 45, "h5": 48, "tdms": 48}


class Currents:
    """Noisy six-phase currents of any length, with five or six digits, as a scope saves them."""

    header = Header("currents", RATE_HZ, tuple(Channel(name, "A") for name in NAMES))

    def __init__(self, rows):
        self.rows = rows

    def blocks(self):
        random = np.random.default_rng(SEED)
        for start in range(0, self.rows, BLOCK_SAMPLES):
            times_s = np.arange(start, min(start + BLOCK_SAMPLES, self.rows)) / RATE_HZ
            samples = 20 * np.sin(2 * np.pi * 50 * times_s - ANGLES) + random.uniform(-1, 1, (6, len(times_s)))
            yield Block(samples.round(4), times_s[0])


def saved(suffix, megabytes):
    path, source = Path(f"capture.{suffix}"), Currents(int(megabytes * 1e6 / BYTES_A_ROW[suffix]))
    if suffix == "h5":
        with h5py.File(path, "w") as file:
            dataset, at = file.create_dataset("currents", (source.rows, 6), "f8"), 0
            dataset.attrs.update({"rate_hz": RATE_HZ, "channels": NAMES})
            for block in source.blocks():
                dataset[at : (at := at + block.samples.shape[1])] = block.samples.T
    elif suffix == "tdms":
        with nptdms.TdmsWriter(path) as writer:
            for block in source.blocks():
                channels = zip(NAMES, block.samples, strict=True)
                writer.write_segment([nptdms.ChannelObject("g", *c, {"wf_increment": 1 / RATE_HZ}) for c in channels])
    else:
        write(source, path)
    return path


def read_hdf5(path):
    with h5py.File(path) as file:
        return file["currents"][()]


def reading(title, path, peer_name, peer, note=""):
    ours_s, peer_s = call(lambda: shaftline.read(path)), call(lambda: peer(path))
    return Row(f"`read`, {title}", call_s=ours_s, peer=(peer_name, peer_s), note=note)


def inspecting(title, path):
    pandas_s, megabytes = python("-c", f"import pandas; pandas.read_csv({str(path)!r})")
    note = f"A script that only reads it with pandas: {duration(pandas_s)}, {megabytes:.0f} MB"
    return Row(f"`inspect`, {title}", command(f"inspect {path}"), call(lambda: inspect([path])), note=note)


def rows():
    for megabytes in (0.01, 0.1, 0.3, 1, 10, 100):
        path, title = saved("csv", megabytes), f"CSV of {megabytes} MB"
        yield reading(title, path, "pandas", pd.read_csv)
        if megabytes == 10:
            Path("capture.csv.gz").write_bytes(gzip.compress(path.read_bytes(), 6))
            yield reading(f"{title} in gzip", "capture.csv.gz", "pandas", pd.read_csv)
        if megabytes in (0.1, 100):
            yield inspecting(title, path)
    yield reading("Parquet of 100 MB", saved("parquet", 100), "pandas", pd.read_parquet)
    for name, suffix, *peer in [
        ("WAV", "wav", "soundfile", partial(soundfile.read, dtype="float32")),
        ("HDF5", "h5", "h5py", read_hdf5),
        ("TDMS", "tdms", "npTDMS", nptdms.TdmsFile.read),
    ]:
        yield reading(f"{name} of 100 MB", saved(suffix, 100), *peer, "The peer seeks no gaps or over-range marks")


def main(megabytes: Annotated[list[int] | None, typer.Argument(help="[default: 500 2000]")] = None):
    print(HEADING)
    for suffix in BYTES_A_ROW:
        for size in megabytes or (500, 2000):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                print(
                    Row(f"`diagnose`, {size} MB of .{suffix}", command(f"diagnose {saved(suffix, size)}")), flush=True
                )


if __name__ == "__main__":
    typer.run(main)
