"""Samples that are at hand, in a file or a simulator, and are played as if they were live."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from shaftline.files import open_source
from shaftline.monitor.fields import Chosen, Existing, Lower, OneOrMore
from shaftline.monitor.sources.base import Input, Session, Stream
from shaftline.recording import Block, Header, Source

SIMULATED_BLOCK_S = 0.1


class Played(Input):
    repeat: int = Field(default=1, ge=0)
    """How many times to play it, with a gap between; 0 is for ever."""

    played: ClassVar[bool] = True
    retried: ClassVar[bool] = False

    @abstractmethod
    def open(self) -> Source: ...

    def prepare(self, name: str) -> Header:
        return self.source.header

    @cached_property
    def source(self) -> Source:
        return self.open()

    def stream(self, session: Session) -> Stream:
        yield self.source.header
        rate_hz, shift_s = self.source.header.rate_hz, 0.0
        first_s: float | None = None
        for turn in range(self.repeat) if self.repeat else itertools.count():
            for number, block in enumerate(self.source.blocks()):
                first_s = block.start_s if first_s is None else first_s
                yield Block(block.samples, block.start_s + shift_s, block.after_gap or (number == 0 < turn))
            shift_s += block.start_s + block.samples.shape[1] / rate_hz - (first_s or 0.0)


class Given(Played):
    """Any `Source`, from Python."""

    kind: str = "given"
    given: Any

    def open(self) -> Source:
        return self.given


class Replay(Played):
    kind: str = "replay"
    file: Annotated[tuple[Existing, ...], OneOrMore, Field(min_length=1)]
    """Several are the channels of one recording."""
    rate_hz: PositiveFloat | None = None
    channels: Chosen = None

    def open(self) -> Source:
        return open_source(self.file, rate_hz=self.rate_hz, channels=self.channels)


class Simulator(Played):
    """A ship's six-phase drive or a T200 thruster, running for ever."""

    kind: str = "simulator"
    machine: Annotated[Literal["drive", "thruster"], Lower]
    fault: str = ""
    """Switches such as A+,B-, or a propeller's condition."""
    at_s: NonNegativeFloat = 0.0
    speed_pu: float = Field(0.7, ge=-1.2, le=1.2)
    pwm_us: float = Field(1600, ge=1100, le=1900)
    seed: NonNegativeInt = 0

    def open(self) -> Source:
        return self._drive() if self.machine == "drive" else self._thruster()

    def _drive(self) -> Source:
        from shaftline.simulation.drive import DriveSimulator, preset
        from shaftline.switches import parse_switches

        opens = dict.fromkeys(parse_switches(self.fault), self.at_s)
        simulator = DriveSimulator(preset(control={"command_pu": self.speed_pu}, open_at_s=opens), seed=self.seed)
        size = round(SIMULATED_BLOCK_S * simulator.header.rate_hz)
        first = simulator.advance(size)  # compiles now, so that the wait is not taken for a stall
        return _Running(simulator.header, itertools.chain([first], simulator.blocks(size)))

    def _thruster(self) -> Source:
        from shaftline.simulation.thruster import RATE_HZ, Propeller, Rig
        from shaftline.simulation.thruster.rig import CHANNELS

        sound = Propeller(serial=self.seed)
        damaged = replace(sound, condition=self.fault.strip().lower() or sound.condition)
        rig = Rig(sound if self.at_s else damaged, pwm_us=self.pwm_us, seed=self.seed)

        def blocks() -> Iterator[Block]:
            for start_s in (number * SIMULATED_BLOCK_S for number in itertools.count()):
                rig.propeller = damaged if start_s >= self.at_s else sound
                yield Block(rig.advance(round(SIMULATED_BLOCK_S * RATE_HZ)), start_s)

        return _Running(Header("simulated thruster", RATE_HZ, CHANNELS), blocks())


@dataclass(frozen=True)
class _Running:
    header: Header
    remaining: Iterator[Block]

    def blocks(self) -> Iterator[Block]:
        return self.remaining
