"""An asset with sources of its own: choosing its channels, and distrusting a source that is in trouble."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from shaftline.datasets import open_sensors
from shaftline.errors import ShaftlineError
from shaftline.monitor.alarms import Kind
from shaftline.monitor.assets.asset import Activity, Asset, State
from shaftline.monitor.assets.memory import Tape
from shaftline.monitor.board import Board
from shaftline.monitor.feed import Delivery, alike
from shaftline.monitor.settings import AssetSettings
from shaftline.monitor.sources.base import Mishap, Trouble
from shaftline.recording import Block, Floats, Header, Source

RECOVERY_S = 2.0  # of good samples, before a source's alarm clears
SILENT_S = 2.0
SILENT_SAMPLES = 200  # slow telemetry may well repeat itself for seconds


@dataclass
class Tap:
    """A source that gives whichever block was last put in, so that the code that picks a file's channels serves."""

    header: Header
    block: Block = field(init=False)

    def blocks(self) -> Iterator[Block]:
        while True:
            yield self.block


@dataclass
class Line:
    """One of an asset's sources."""

    name: str
    tap: Tap | None = None
    chosen: Iterator[Block] | None = None
    tape: Tape | None = None  # None if none of its channels is chosen
    good_since_s: float | None = None
    recovered: bool = False
    unchanged: int = 0
    last: Floats | None = None


class Sensed(Asset, ABC):
    deciding_s = 0.0  # it decides only at multiples of this; 0 is at any sample

    def __init__(self, name: str, settings: AssetSettings, board: Board) -> None:
        super().__init__(name, board)
        self._channels = settings.channels
        self._lines = [Line(source) for source in settings.source]

    @property
    def assets(self) -> list[Asset]:
        """Itself, and any others that its sources speak for."""
        return [self]

    @abstractmethod
    def _start(self, sources: list[Source]) -> tuple[Sequence[Source], float]:
        """Make a new detector. Gives the sources as it takes them, and the seconds of waveform worth keeping."""

    @abstractmethod
    def _judge(self, delivery: Delivery, position: int) -> None: ...

    def connect(self, position: int, header: Header) -> None:
        """Take a source's header. Once all are known, channels that do not fit raise a ShaftlineError."""
        self._lines[position].tap = Tap(header)
        for line in self._lines:
            line.chosen = line.last = None
        if len(taps := [line.tap for line in self._lines if line.tap]) == len(self._lines):
            sources, keep_s = self._start(open_sensors(taps, rate_hz=None, channels=self._channels))
            for line, source in zip(self._lines, sources, strict=True):
                line.chosen = source.blocks()
                line.tape = Tape(source.header, keep_s) if source.header.channels else None
            for asset in self.assets:
                asset.tapes = [line.tape for line in self._lines if line.tape]
            self.conditions.inherited.update(self.conditions.active)

    def take(self, position: int, delivery: Delivery) -> None:
        line, header = self._lines[position], delivery.header
        try:
            if line.tap is None or not alike(line.tap.header, header):
                self.connect(position, header)
        except ShaftlineError as error:
            self.distrust(position, Trouble(Mishap.FAILED, str(error)))
        if line.tap is None or line.chosen is None:
            return
        if tape := line.tape:
            line.tap.block = delivery.block
            delivery = delivery._replace(block=next(line.chosen))
            if tape.header.name != header.name:  # the next file in a folder
                tape.header = replace(tape.header, name=header.name)
            tape.add(delivery)
            self._judge(delivery, position)
        self._weigh_source(position, delivery)
        if position == 0:
            for asset in self.assets:
                asset.reach(delivery.end_s)

    def distrust(self, position: int, trouble: Trouble, at_s: float | None = None) -> None:
        line = self._lines[position]
        line.good_since_s, line.recovered = None, False
        at_s = self.now_s if at_s is None else at_s
        self.raise_alarm(str(trouble.mishap), Kind.SOURCE, f"{line.name}: {trouble.reason}", at_s, at_s)
        self._lose_signal(f"{line.name} has no signal that can be trusted.")

    def finish(self, position: int) -> None:
        """The source has ended."""
        self._lose_signal(f"{self._lines[position].name} has ended.")
        for asset in self.assets:
            asset.keep_waveforms(math.inf)

    def _lose_signal(self, reason: str) -> None:
        for asset in self.assets:
            asset.activity = Activity(State.NO_SIGNAL, reason)

    def _weigh_source(self, position: int, delivery: Delivery) -> None:
        line, samples, rate_hz = self._lines[position], delivery.block.samples, delivery.header.rate_hz
        last, line.last = line.last, samples[:, -1:]
        flat = samples[0, 0] == samples[0, -1] and bool((samples == line.last).all())
        same = flat and last is not None and np.array_equal(last, line.last)
        line.unchanged = line.unchanged * same + samples.shape[1] * flat
        if line.unchanged >= max(SILENT_S * rate_hz, SILENT_SAMPLES):
            reason = f"every sample has been the same for {SILENT_S:g} s or more; check the sensor's cable and power"
            self.distrust(position, Trouble(Mishap.SILENT, reason), delivery.end_s)
        elif not (same and self.conditions.present(Mishap.SILENT)):
            line.good_since_s = delivery.block.start_s if line.good_since_s is None else line.good_since_s
            line.recovered = delivery.end_s - line.good_since_s >= RECOVERY_S
            if self.conditions.active and all(line.recovered for line in self._lines):
                for mishap in Mishap:
                    self.conditions.end(str(mishap), delivery.end_s, "Good samples are coming again.")
