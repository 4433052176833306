"""Reading speed beside pandas.read_csv, and the memory that a long capture takes in each streaming format.

python benchmarks/reading.py [--megabytes 0.1 1 10 100] [--stream 2000]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import nptdms
import numpy as np
import pandas as pd

from shaftline.files import open_source, write
from shaftline.recording import Block, Channel, Header

RATE_HZ = 200_000.0
NAMES = ("ia", "ib", "ic", "ix", "iy", "iz")
ANGLES = np.radians([[0], [120], [240], [30], [150], [270]])
ROWS_A_BLOCK = 1 << 16
BYTES_A_ROW = {"csv": 54, "wav": 24, "parquet": 45, "h5": 48, "tdms": 48}


class Currents:
    """Noisy six-phase currents of any length, with five or six digits, as a scope saves them."""

    header = Header("currents", RATE_HZ, tuple(Channel(name, "A") for name in NAMES))

    def __init__(self, rows):
        self.rows = rows

    def blocks(self):
        random = np.random.default_rng(0)
        for start in range(0, self.rows, ROWS_A_BLOCK):
            times_s = np.arange(start, min(start + ROWS_A_BLOCK, self.rows)) / RATE_HZ
            samples = 20 * np.sin(2 * np.pi * 50 * times_s - ANGLES) + random.uniform(-1, 1, (6, len(times_s)))
            yield Block(samples.round(4), times_s[0])


def save(folder, suffix, megabytes):
    path, source = folder / f"capture.{suffix}", Currents(int(megabytes * 1e6 / BYTES_A_ROW[suffix]))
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


def best_of(repeats, job):
    """The least wall-clock and CPU time, in seconds."""
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        job()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.min(times, axis=0)


def compare(path):
    size = path.stat().st_size
    repeats = int(np.clip(2e8 // size, 3, 40))
    ours = best_of(repeats, lambda: sum(1 for _ in open_source(path).blocks()))
    theirs = best_of(repeats, lambda: pd.read_csv(path))
    print(
        f"{size / 1e6:7.1f} MB  shaftline {1e3 * ours[0]:8.1f} ms  pandas {1e3 * theirs[0]:8.1f} ms  "
        f"speed-up {theirs[0] / ours[0]:.2f} by the clock, {theirs[1] / ours[1]:.2f} by CPU time"
    )


def stream(path, command):
    """Run the command in a process that reports its own CPU time and peak memory as it ends."""
    script = (
        "import atexit, pathlib, re, sys, time; from shaftline.cli import main\n"
        "peak = lambda: re.search(r'VmHWM:\\s*(\\d+)', pathlib.Path('/proc/self/status').read_text())[1]\n"
        "atexit.register(lambda: print(time.process_time(), peak(), file=sys.stderr)); main()"
    )
    done = subprocess.run([sys.executable, "-c", script, command, path], capture_output=True, text=True, check=True)
    cpu_s, peak_kb = map(float, done.stderr.split()[-2:])
    print(f"{path.stat().st_size / 1e6:7.0f} MB  {command} {path.suffix:9} {cpu_s:6.1f} s CPU  {peak_kb / 1e3:4.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, nargs="*", default=[0.1, 1, 10, 100], help="CSV sizes to compare")
    parser.add_argument("--stream", type=float, nargs="*", default=[], help="sizes in MB to stream (Linux only)")
    parser.add_argument("--formats", nargs="*", default=list(BYTES_A_ROW), choices=list(BYTES_A_ROW))
    parser.add_argument("--command", default="diagnose", choices=["diagnose", "inspect"])
    options = parser.parse_args()
    for megabytes in options.megabytes:
        with tempfile.TemporaryDirectory() as folder:
            compare(save(Path(folder), "csv", megabytes))
    for suffix in options.formats:
        for megabytes in options.stream:
            with tempfile.TemporaryDirectory() as folder:
                stream(save(Path(folder), suffix, megabytes), options.command)


if __name__ == "__main__":
    main()
