"""Sources of samples: a header and then blocks. A `Recording` is a source held in memory."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from shaftline.errors import InputError

Floats = NDArray[np.floating[Any]]

BLOCK_SAMPLES = 1 << 16


@dataclass(frozen=True)
class Channel:
    name: str
    unit: str = ""


@dataclass(frozen=True)
class Header:
    """What is known of a source before its first sample. `name` is how messages refer to it."""

    name: str
    rate_hz: float
    channels: tuple[Channel, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.channels)


@dataclass(frozen=True)
class Block:
    """Finite, evenly spaced samples, shaped (channels, time).

    `start_s` is the time of the first one on the source's own axis. `after_gap` says that they do not follow on from
    the block before, so nothing may be computed across the two.
    """

    samples: Floats
    start_s: float
    after_gap: bool = False


@runtime_checkable
class Source(Protocol):
    """A file, an array, a simulator or a live input."""

    @property
    def header(self) -> Header: ...

    def blocks(self) -> Iterator[Block]: ...


class Recording:
    """Samples in memory, at one rate. `samples` is kept as (channels, time).

    It takes an array, with time along either axis, or a data frame. `gaps` gives the index and the time in seconds
    of the first sample after each gap.

    >>> Recording(np.zeros((1000, 2)), rate_hz=5000, channels=["ia", "ib"]).duration_s
    0.2
    """

    def __init__(
        self,
        samples: Any,
        *,
        rate_hz: float,
        channels: Sequence[str | Channel] | None = None,
        name: str = "recording",
        start_s: float = 0.0,
        gaps: Sequence[tuple[int, float]] = (),
    ) -> None:
        if not (isinstance(rate_hz, int | float | np.number) and 0 < rate_hz < math.inf):
            raise InputError(f"{name}: rate_hz must be a positive number of samples a second, got {rate_hz!r}")
        if hasattr(samples, "columns"):
            samples, channels = _frame_columns(samples, channels, name)
        self.samples = _channels_first(samples, None if channels is None else len(channels), name)
        channels = channels if channels is not None else [f"CH{k + 1}" for k in range(len(self.samples))]
        described = tuple(c if isinstance(c, Channel) else Channel(str(c)) for c in channels)
        self.header = Header(name, float(rate_hz), described)
        self.start_s = start_s
        self.gaps = tuple(gaps)

    @classmethod
    def from_source(cls, source: Source) -> Self:
        """Read a source to its end."""
        header, blocks = source.header, list(source.blocks())
        if not blocks:
            raise InputError(f"{header.name}: holds no samples; record it again")
        starts = np.cumsum([0] + [block.samples.shape[1] for block in blocks])
        return cls(
            np.concatenate([block.samples for block in blocks], axis=1),
            rate_hz=header.rate_hz,
            channels=header.channels,
            name=header.name,
            start_s=blocks[0].start_s,
            gaps=[(int(at), b.start_s) for at, b in zip(starts, blocks, strict=False) if b.after_gap and at],
        )

    @property
    def rate_hz(self) -> float:
        return self.header.rate_hz

    @property
    def channels(self) -> tuple[str, ...]:
        return self.header.names

    @property
    def duration_s(self) -> float:
        """The time that holds samples: gaps do not count."""
        return self.samples.shape[1] / self.rate_hz

    @property
    def times_s(self) -> Floats:
        return np.concatenate([b.start_s + np.arange(b.samples.shape[1]) / self.rate_hz for b in self.blocks()])

    def blocks(self, size: int = BLOCK_SAMPLES) -> Iterator[Block]:
        edges = [(0, self.start_s), *self.gaps, (self.samples.shape[1], math.nan)]
        for (first, start_s), (end, _) in pairwise(edges):
            for at in range(first, end, size):
                samples = self.samples[:, at : min(at + size, end)]
                yield Block(samples, start_s + (at - first) / self.rate_hz, after_gap=at == first > 0)

    def __repr__(self) -> str:
        return (
            f"<Recording {self.header.name}: {', '.join(self.channels)}; {self.duration_s:g} s at {self.rate_hz:g} Hz>"
        )


def _frame_columns(
    frame: Any, wanted: Sequence[str | Channel] | None, name: str
) -> tuple[Any, Sequence[str | Channel]]:
    """Pick `wanted` from a data frame where they are its columns; otherwise they rename them.

    Unless they are asked for, columns of text or dates are left out.
    """
    if wanted is None and hasattr(frame, "select_dtypes"):
        frame = frame.select_dtypes(["number", "bool"], exclude="timedelta")
    columns = list(frame.columns)
    if wanted is not None and all(channel in columns for channel in wanted):
        frame = frame[list(wanted)]
    elif wanted is not None and len(wanted) != len(columns):
        raise InputError(f"{name}: channels must be among the columns {columns} or name them all, got {list(wanted)}")
    return np.asarray(frame).T, columns if wanted is None else wanted


def _channels_first(samples: Any, count: int | None, name: str) -> Floats:
    try:
        array = np.atleast_2d(samples)
        if array.dtype.kind not in "fc":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: samples must be a table of numbers ({error})") from error
    if array.ndim != 2 or array.size == 0 or array.dtype.kind == "c":
        raise InputError(f"{name}: samples must be real, not empty, and have one or two axes, got shape {array.shape}")
    count = min(array.shape) if count is None else count
    if count not in array.shape:
        raise InputError(f"{name}: channels has {count} names, which fits neither axis of shape {array.shape}")
    array = array if len(array) == count else array.T
    if not np.isfinite(array).all():
        channel, index = np.argwhere(~np.isfinite(array))[0]
        raise InputError(f"{name}: sample {index} of channel {channel + 1} is NaN or infinite; cut or repair it")
    return array
