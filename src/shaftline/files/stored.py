"""What every reader hands over: the samples as the file stores them, before any judgement of their timing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from shaftline.errors import InputError
from shaftline.recording import Channel, Floats

FORMAT_VERSION = 1


class Chunk(NamedTuple):
    """Consecutive rows. `values` is (channels, time), with NaN where one is missing and infinity where over range."""

    values: Floats
    times_s: Floats | None = None
    restarts: bool = False  # the file says that a new acquisition begins here


@dataclass(frozen=True)
class Group:
    """Channels that share one time axis. `rate_hz`, `start_s` and `stated_samples` are what the file declares."""

    channels: tuple[Channel, ...]
    chunks: Callable[[], Iterator[Chunk]]
    name: str = ""
    time_from: str = ""  # where the chunks' times come from, if they have any
    rate_hz: float | None = None
    rate_from: str = "the header"
    start_s: float = 0.0
    stated_samples: int | None = None
    full_scale: float | None = None


class Stored(NamedTuple):
    format: str
    groups: list[Group]


def check_version(path: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(f"{path}: was written by a newer shaftline (format {version}); upgrade shaftline")
