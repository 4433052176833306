"""Sound cards and NI-DAQmx devices."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from types import ModuleType
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from shaftline.errors import InputError, MissingExtraError
from shaftline.monitor.fields import Lower
from shaftline.monitor.sources.base import BLOCK_S, Mishap, Sampler, Session, Stream, Trouble
from shaftline.optional import require
from shaftline.recording import Header

LOST = Trouble(Mishap.OVERRUN, "the device's buffer overflowed, and samples were lost; lighten the computer's load")
CARD_BUFFER_S, DAQ_BUFFER_S = 0.5, 5.0
DAQ_OVERFLOWS = (-200279, -200361)  # of the driver's buffer, and of the device's own


class SoundCard(Sampler):
    """The first inputs of a sound card or hydrophone interface. Full scale is 1."""

    kind: str = "sound"
    device: int | str | None = Field(None, union_mode="left_to_right")
    """Part of its name, or its number, as `python -m sounddevice` lists them."""

    def prepare(self, name: str) -> Header:
        _sounddevice()
        return super().prepare(name)

    def stream(self, session: Session) -> Stream:
        yield self.prepare(session.name)
        size = self.block_samples(session, self.rate_hz)
        with _opened(self) as card:
            while True:
                frames, overflowed = card.read(size)
                yield LOST if overflowed else self.block(frames)  # the jump may lie anywhere among these


_opening = Lock()
_open_cards: set[object] = set()


@contextmanager
def _opened(settings: SoundCard) -> Iterator[Any]:
    library = _sounddevice()
    with _opening:
        if not _open_cards:  # only a fresh PortAudio sees a card that was plugged in again, but it closes the others
            library._terminate()
            library._initialize()
        card = library.InputStream(
            device=settings.device,
            samplerate=settings.rate_hz,
            channels=len(settings.channels),
            dtype="float32",
            blocksize=math.ceil(BLOCK_S * settings.rate_hz),
            latency=CARD_BUFFER_S,
        )
        _open_cards.add(card)
    try:
        with card:
            yield card
    finally:
        _open_cards.remove(card)


class NiDaq(Sampler):
    """Analogue voltage inputs, sampled on the device's clock."""

    kind: str = "nidaq"
    inputs: str
    """Physical channels, such as Dev1/ai0:5."""
    range_v: float = Field(10.0, gt=0)
    terminals: Annotated[Literal["default", "rse", "nrse", "diff", "pseudo_diff"], Lower] = "default"

    def prepare(self, name: str) -> Header:
        library = require("nidaqmx", extra="monitor", purpose="An NI-DAQmx source")
        try:
            count = len(library.utils.unflatten_channel_string(self.inputs))
        except library.errors.Error:
            count = 0
        if count != len(self.channels):
            raise InputError(f"inputs names {count} physical channels, but channels has {len(self.channels)} names")
        return super().prepare(name)

    def stream(self, session: Session) -> Stream:
        yield self.prepare(session.name)
        from nidaqmx import Task, constants, errors

        with Task() as task:
            task.ai_channels.add_ai_voltage_chan(
                self.inputs,
                terminal_config=constants.TerminalConfiguration[self.terminals.upper()],
                min_val=-self.range_v,
                max_val=self.range_v,
            )
            task.timing.cfg_samp_clk_timing(
                self.rate_hz,
                sample_mode=constants.AcquisitionType.CONTINUOUS,
                samps_per_chan=round(DAQ_BUFFER_S * self.rate_hz),
            )
            if abs((rate_hz := task.timing.samp_clk_rate) / self.rate_hz - 1) > 1e-3:
                raise InputError(f"the device cannot sample at {self.rate_hz:g} Hz; set rate_hz = {rate_hz:g}")
            size = self.block_samples(session, self.rate_hz)
            task.start()
            while True:
                try:
                    volts = task.read(size, timeout=2 * self.stall_s)
                    yield self.block(np.array(volts, np.float32, ndmin=2).T)
                except errors.DaqError as error:
                    if error.error_code not in DAQ_OVERFLOWS:
                        raise
                    yield LOST
                    task.stop()
                    task.start()


def _sounddevice() -> ModuleType:
    try:
        return require("sounddevice", extra="monitor", purpose="A sound card")
    except OSError as error:
        raise MissingExtraError("A sound card needs PortAudio: install the system package libportaudio2") from error
