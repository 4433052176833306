"""What every kind of source provides."""

import math
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from threading import Event
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from shaftline.channels.units import split_unit
from shaftline.files.settings import Settings
from shaftline.recording import Block, Channel, Header

BLOCK_S = 0.02  # the longest that a deciding sample waits for its block to fill
LONGEST_BLOCK_S = 0.25  # where blocks end with the windows, so that no deciding sample waits at all
MOST_CHANNELS = 256


class Mishap(StrEnum):
    """The alarms that a source can be the cause of."""

    FAILED = "source failed"
    STALLED = "source stalled"
    SILENT = "source silent"
    OVERRUN = "source overrun"


class Trouble(NamedTuple):
    mishap: Mishap
    reason: str


class Bookmark(NamedTuple):
    """Where to go on after a restart. It is stored once the alarms of everything before it are."""

    place: str


@dataclass
class Session:
    """What a source is told, and keeps, while it is read and read again."""

    name: str
    stop: Event
    bookmark: str = ""
    windows_s: Sequence[float] = ()  # of the assets that it feeds; 0 for one that decides at any sample


# A header comes before the first block, and again if it changes. Block times matter only to a source that is played.
Stream = Iterator[Header | Block | Trouble | Bookmark]


class Input(Settings):
    kind: str
    stall_s: float = Field(default=2.0, ge=0.1)
    """For how long samples may fail to come, or come late."""

    clocked: ClassVar[bool] = True  # samples come as they are taken
    played: ClassVar[bool] = False  # samples are at hand, and the monitor sets their pace
    retried: ClassVar[bool] = True

    @property
    def live(self) -> bool:
        return self.clocked and not self.played

    def stride(self, session: Session, rate_hz: float) -> int:
        """Blocks are a multiple of this many samples. It is 1 unless longer blocks can end where every window does.

        Each block wakes two threads, and that costs more than judging it.
        """
        windows = [window_s * rate_hz for window_s in session.windows_s]
        if not windows or any(window < 1 or abs(window - round(window)) > 1e-9 for window in windows):
            return 1
        common, longest_s = math.gcd(*map(round, windows)), min(LONGEST_BLOCK_S, self.stall_s / 4)
        sizes = range(min(int(longest_s * rate_hz), common), math.ceil(BLOCK_S * rate_hz), -1)
        return next((size for size in sizes if common % size == 0), 1)

    def block_samples(self, session: Session, rate_hz: float) -> int:
        return max(self.stride(session, rate_hz), math.ceil(BLOCK_S * rate_hz))

    @abstractmethod
    def prepare(self, name: str) -> Header | None:
        """Check all that can be checked with the hardware unplugged, and give the header if it is known."""

    @abstractmethod
    def stream(self, session: Session) -> Stream:
        """Open the source and read it. Any exception is a failure of the source."""


def _listed(value: object) -> object:
    """A wrong count would deal the samples out to the wrong channels."""
    if isinstance(value, str):
        value = int(value) if value.strip().isdecimal() else list(filter(None, re.split(r"\s*[,;]\s*", value.strip())))
    if isinstance(value, int) and 0 < value <= MOST_CHANNELS:
        return [f"CH{k + 1}" for k in range(value)]
    return value


class Sampler(Input):
    """A source whose rate and channels the settings must give."""

    rate_hz: float = Field(ge=1, le=1e7)
    channels: Annotated[tuple[str, ...], BeforeValidator(_listed), Field(min_length=1, max_length=MOST_CHANNELS)]
    """Names, each with its unit in brackets if it has one, or how many there are."""
    scale: float | tuple[float, ...] = 1.0
    """From what the source delivers to those units: one factor, or one a channel."""

    def prepare(self, name: str) -> Header:
        return Header(name, self.rate_hz, tuple(Channel(*split_unit(title.strip())) for title in self.channels))

    def model_post_init(self, context: object) -> None:
        if isinstance(self.scale, tuple) and len(self.scale) != len(self.channels):
            raise ValueError(f"scale has {len(self.scale)} factors for {len(self.channels)} channels")

    def block(self, frames: NDArray[Any]) -> Block:
        """From an array shaped (time, channels)."""
        return Block(np.multiply(frames.T, np.array(self.scale, np.float32).reshape(-1, 1), order="C"), 0.0)
