"""A data set is a list of examples: a label, and a file or source for each sensor."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from shaftline.channels import ChannelChoice
from shaftline.channels.selection import Selection, resolve
from shaftline.errors import InputError
from shaftline.files import open_source
from shaftline.recording import Source

FORMAT_VERSION = 1
VERSION_COLUMN = "shaftline_format"

Origin = str | os.PathLike[str] | Source


def is_healthy(label: str) -> bool:
    return label.casefold() in ("healthy", "normal")


@dataclass(frozen=True)
class Example:
    """Signals that were recorded together. Examples that share `recording` never fall on two sides of a split.

    `origins` maps each sensor's role, which may be empty, to a file or a source. An object with `record()`, such as
    a simulator's run, may stand for a source: it is called whenever the samples are needed.
    """

    name: str
    label: str
    recording: str
    origins: Mapping[str, Any]
    columns: Mapping[str, str] = field(default_factory=dict)
    rate_hz: float | None = None
    channels: ChannelChoice | None = None

    def open(self) -> dict[str, Source]:
        origins = [origin.record() if hasattr(origin, "record") else origin for origin in self.origins.values()]
        sources = open_sensors(origins, rate_hz=self.rate_hz, channels=self.channels)
        return {role: source for role, source in zip(self.origins, sources, strict=True) if source.header.channels}


class DataSet:
    """Examples, with each label spelt one way.

    >>> DataSet.from_recordings([first, second], ["healthy", "fouled"], speed=[1600, 1600]).labels  # doctest: +SKIP
    ('healthy', 'fouled')
    """

    def __init__(self, examples: Iterable[Example], *, name: str = "data set") -> None:
        given = list(examples)
        if not given:
            raise InputError(f"{name}: holds no recordings; add a manifest.csv, or a folder of recordings a label")
        counts = Counter(example.label for example in given)
        spelling = {meaning(label): label for label in sorted(counts, key=lambda label: (counts[label], label))}
        self.name = name
        self.examples = tuple(replace(example, label=spelling[meaning(example.label)]) for example in given)

    @classmethod
    def from_recordings(cls, recordings: Sequence[Any], labels: Sequence[object], **columns: Sequence[object]) -> Self:
        """Each recording is a source, a path, or a mapping from sensor to either. `columns` are a manifest's."""
        if any(len(values) != len(recordings) for values in (labels, *columns.values())):
            raise InputError(f"labels and every column must have one value for each of {len(recordings)} recordings")
        rows = [{key: str(values[k]) for key, values in columns.items()} for k in range(len(recordings))]
        return cls(
            Example(
                f"recording {k + 1}",
                str(label),
                row.get("recording", str(k)),
                dict(sorted(origin.items())) if isinstance(origin, Mapping) else {"": origin},
                row,
            )
            for k, (origin, label, row) in enumerate(zip(recordings, labels, rows, strict=True))
        )

    @classmethod
    def from_runs(cls, runs: Sequence[Any]) -> Self:
        """A simulator's runs, each with `row` and `record()`. Nothing is simulated until it is read."""
        rows = [{**run.row, "origin": "simulated"} for run in runs]
        columns = {key: [row.get(key, "") for row in rows] for key in rows[0] if key != "label"}
        return cls.from_recordings(runs, [row["label"] for row in rows], **columns)

    def opened_with(self, *, rate_hz: float | None, channels: ChannelChoice | None) -> Self:
        """The same recordings, with a rate for files that give none, or a choice of channels."""
        examples = (replace(e, rate_hz=rate_hz or e.rate_hz, channels=channels or e.channels) for e in self.examples)
        return type(self)(examples, name=self.name)

    @property
    def labels(self) -> tuple[str, ...]:
        """Healthy first, then by name."""
        return tuple(sorted({e.label for e in self.examples}, key=lambda label: (not is_healthy(label), label)))

    def __repr__(self) -> str:
        return f"<DataSet {self.name}: {len(self.examples)} recordings of {', '.join(self.labels)}>"


def open_sensors(origins: Sequence[Origin], *, rate_hz: float | None, channels: ChannelChoice | None) -> list[Source]:
    """Open the files of one recording, each at its own rate. `channels` chooses among the channels of them all."""
    if not origins:
        raise InputError("no recording was given; give at least one file")
    if len(origins) == 1:
        return [open_source(origins[0], rate_hz=rate_hz, channels=channels)]
    sources = [open_at_own_rate(origin, rate_hz) for origin in origins]
    if channels is None:
        return sources
    picks = resolve([c for source in sources for c in source.header.channels], channels, sources[0].header.name)
    chosen: list[Source] = []
    first = 0
    for source in sources:
        end = first + len(source.header.channels)
        own = tuple(pick._replace(position=pick.position - first) for pick in picks if first <= pick.position < end)
        chosen.append(Selection(source, own, by_user=True))
        first = end
    return chosen


def open_at_own_rate(origin: Origin, rate_hz: float | None) -> Source:
    """Among several recorders, `rate_hz` is for those whose files give none."""
    try:
        return open_source(origin)
    except InputError:
        if rate_hz is None:
            raise
        return open_source(origin, rate_hz=rate_hz)


def meaning(label: str) -> str:
    """Equal for two spellings of one label, such as `Half-broken` and `half_broken`. A sign, as in `A-`, counts."""
    return "healthy" if is_healthy(label) else re.sub(r"[\s_]+|(?<=\w)-(?=[^\W\d])", " ", label.casefold()).strip()


def some(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
