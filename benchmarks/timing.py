"""How the speed table is measured: wall-clock times, each the least of a few runs, and the peak memory of commands."""

import os
import secrets
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # for the peers that import ONNX Runtime themselves

SEED = secrets.randbelow(1 << 20)  # so that no input has been seen before
ENOUGH_S = 1.5  # of repeats
MOST_REPEATS = 15
HEADING = "| Task | Command | Peak memory | Python call | Peer | Times faster | Note |\n|---|---|---|---|---|---|---|"

# A child inherits its parent's peak memory, so a small process in between does the measuring.
MEASURE = """
import os, subprocess, sys, time
started = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


@dataclass
class Row:
    """A line of the table. The peer is set against the Python call or, where there is none, against the command."""

    task: str
    command: tuple[float, float] | None = None  # seconds and peak megabytes
    call_s: float | None = None
    peer: tuple[str, float] | None = None  # its name and seconds
    note: str = ""

    def __str__(self):
        command = [duration(self.command[0]), f"{self.command[1]:.0f} MB"] if self.command else ["", ""]
        peer = ["", ""]
        if self.peer:
            name, seconds = self.peer
            times = seconds / (self.call_s or self.command[0])
            peer = [f"{name}, {duration(seconds)}", f"{times:,.0f}" if times >= 10 else f"{times:.2g}"]
        cells = [self.task, *command, duration(self.call_s) if self.call_s else "", *peer, self.note]
        return f"| {' | '.join(cells)} |"


def duration(seconds):
    return f"{seconds * 1000:.2g} ms" if seconds < 0.0995 else f"{seconds:.{2 if seconds < 1 else 3}g} s"


def least(measure):
    results, started = [], time.perf_counter()
    while not results or (len(results) < MOST_REPEATS and time.perf_counter() - started < ENOUGH_S):
        results.append(measure())
    return min(results)


def call(function):
    """Seconds."""

    def once():
        started = time.perf_counter()
        function()
        return time.perf_counter() - started

    return least(once)


def python(*arguments, prepare=None):
    """Seconds and peak megabytes of a new interpreter. `prepare` runs, untimed, before each repeat."""

    def once():
        if prepare:
            prepare()
        done = subprocess.run(
            [sys.executable, "-S", "-c", MEASURE, sys.executable, *arguments],
            capture_output=True,
            text=True,
            check=True,
        )
        seconds, megabytes, status = done.stdout.split()
        if status not in ("0", "3"):
            raise RuntimeError(f"{arguments} ended with status {status}: {done.stderr}")
        return float(seconds), float(megabytes)

    return least(once)


def command(line, prepare=None):
    """Seconds and peak megabytes of `shaftline LINE`."""
    return python("-m", "shaftline", *shlex.split(line), prepare=prepare)
