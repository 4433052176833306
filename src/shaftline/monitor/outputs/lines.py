"""A line for each change, on standard output."""

import json
import os
from typing import TYPE_CHECKING

from shaftline.monitor.alarms import Change
from shaftline.monitor.outputs import Output
from shaftline.reports.terminal import printable

if TYPE_CHECKING:
    from shaftline.monitor.engine import Monitor

STANDARD_OUTPUT = 1
WAIT_S = 60.0


class Lines(Output):
    """Prints the changes of this run only, so that none is printed twice."""

    name = "standard output"
    awaited = True

    def __init__(self, monitor: "Monitor", *, as_json: bool, descriptor: int = STANDARD_OUTPUT) -> None:
        self._monitor, self._descriptor = monitor, descriptor
        self._format = json.dumps if as_json else describe_change
        self._printed = monitor.board.announced

    def run(self) -> None:
        board = self._monitor.board
        while not board.finished.is_set() or self._printed < board.announced:
            for change in board.changes(after=self._printed, wait_s=WAIT_S):
                if not self._write(f"{self._format(change)}\n".encode(errors="replace")):
                    return
                self._printed = change["change"]

    def _write(self, line: bytes) -> bool:
        # Not `print`: a thread that is stuck in Python's buffer would keep the process from ending.
        while line:
            try:
                line = line[os.write(self._descriptor, line) :]
            except BrokenPipeError:
                self.report("its reader has gone")
                if len(self._monitor.outputs) == 1:
                    self._monitor.stop()
                return False
            except OSError as error:  # a log file on a full disk
                self.report(error.strerror)
                if self._monitor.board.finished.wait(1):
                    return False
        self.report(None)
        return True


def describe_change(change: Change) -> str:
    when = change["time"][:19].replace("T", " ")
    line = f"{when}Z {change['asset']}: {change['alarm']} {change['state'].upper()} at {change['at_s']:.4f} s."
    details = {"raised": [change["reason"], change.get("advice")], "cleared": [change["reason"]]}
    return printable(" ".join(filter(None, [line, *details.get(change["state"], [])])))
