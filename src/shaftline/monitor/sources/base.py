"""What every kind of source provides."""

import math
from abc import abstractmethod
from collections.abc import Iterator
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


# A header comes before the first block, and again if it changes. Block times matter only to a source that is played.
Stream = Iterator[Header | Block | Trouble | Bookmark]


class Input(Settings):
    kind: str
    stall_s: float = Field(default=2.0, ge=0.1)
    """For how long samples may fail to come, or come late."""

    clocked: ClassVar[bool] = True  # samples come as they are taken
    played: ClassVar[bool] = False  # samples are at hand, and the monitor sets their pace
    retried: ClassVar[bool] = True

    @abstractmethod
    def prepare(self, name: str) -> Header | None:
        """Check all that can be checked with the hardware unplugged, and give the header if it is known."""

    @abstractmethod
    def stream(self, session: Session) -> Stream:
        """Open the source and read it. Any exception is a failure of the source."""


def _listed(value: object) -> object:
    if isinstance(value, int) and 0 < value <= 256:
        return [f"CH{k + 1}" for k in range(value)]
    return value.split(",") if isinstance(value, str) else value


class Sampler(Input):
    """A source whose rate and channels the settings must give."""

    rate_hz: float = Field(ge=1, le=1e7)
    channels: Annotated[tuple[str, ...], BeforeValidator(_listed), Field(min_length=1, max_length=256)]
    """Names, each with its unit in brackets if it has one, or how many there are."""
    scale: float | tuple[float, ...] = 1.0
    """From what the source delivers to those units: one factor, or one a channel."""

    def prepare(self, name: str) -> Header:
        return Header(name, self.rate_hz, tuple(Channel(*split_unit(title.strip())) for title in self.channels))

    def model_post_init(self, context: object) -> None:
        if isinstance(self.scale, tuple) and len(self.scale) != len(self.channels):
            raise ValueError(f"scale has {len(self.scale)} factors for {len(self.channels)} channels")

    @property
    def block_samples(self) -> int:
        return math.ceil(BLOCK_S * self.rate_hz)

    def block(self, frames: NDArray[Any]) -> Block:
        """From an array shaped (time, channels)."""
        return Block(np.ascontiguousarray((frames * np.asarray(self.scale, np.float32)).T), 0.0)
