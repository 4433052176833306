"""Opening a file as a source."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from shaftline.channels.selection import ChannelChoice, Selection, listing, select
from shaftline.channels.units import described
from shaftline.errors import InputError
from shaftline.files.columns import is_time_title, tabulate
from shaftline.files.decoding import PathLike
from shaftline.files.formats import read_stored
from shaftline.files.groups import choose
from shaftline.files.joining import Joined
from shaftline.files.regular import Tally, regular_blocks, warn_of
from shaftline.files.stored import Group, narrowed, of_source
from shaftline.files.timing import Timing, refuse_contradiction, timed
from shaftline.recording import Block, Header, Recording, Source

NO_RATE = "gives no sample rate, in a time column or a header; give it with --rate HZ"


@dataclass(frozen=True)
class FileSource:
    path: str
    group: Group
    timing: Timing

    @property
    def header(self) -> Header:
        return Header(self.path, self.timing.rate_hz, self.group.channels)

    def blocks(self) -> Iterator[Block]:
        tally = Tally()
        yield from regular_blocks(self.path, self.group, self.timing, tally, self.group.chunks())
        if not tally.rows:
            raise InputError(f"{self.path}: holds no samples; record it again")
        if tally.samples <= 2 * tally.gap_count:
            raise InputError(
                f"{self.path}: hardly a row has a value for each of {listing(self.group.channels)}; "
                "choose the filled ones with --channels"
            )
        warn_of(self.path, self.group, tally)

    def narrowed(self, positions: Sequence[int]) -> Source:
        return replace(self, group=narrowed(self.group, positions))


def open_source(
    what: PathLike | Sequence[PathLike] | Source, *, rate_hz: float | None = None, channels: ChannelChoice | None = None
) -> Source:
    """Open a file, or several as the channels of one recording. Samples are read only as blocks are asked for.

    `rate_hz` is for a file that gives no rate; one that contradicts the file is refused.

    >>> open_source("scope.csv", channels="A=CH1,B=-CH2").header.names
    ('A', 'B')
    """
    if isinstance(what, str | os.PathLike):
        return _open_file(os.fspath(what), rate_hz, channels)
    if isinstance(what, Source):
        refuse_contradiction(what.header.name, what.header.rate_hz, rate_hz)
        if isinstance(what, Recording) and (groups := _as_table(what)):
            return _open_groups(what.header.name, groups, what.rate_hz, channels)
        return select(what, channels)
    if not (isinstance(what, Sequence) and what and all(isinstance(path, str | os.PathLike) for path in what)):
        raise InputError(
            f"cannot read a {type(what).__name__}; give a path, a list of paths, or Recording(samples, rate_hz=...)"
        )
    if len(what) == 1:
        return _open_file(os.fspath(what[0]), rate_hz, channels)
    return select(Joined([_open_file(os.fspath(path), rate_hz, None) for path in what]), channels)


def _open_file(path: str, rate_hz: float | None, channels: ChannelChoice | None) -> Source:
    return _open_groups(path, read_stored(path).groups, rate_hz, channels)


def _as_table(recording: Recording) -> list[Group]:
    """A data frame's titles may hold units and a time column, which mean what they would in a file."""
    header = recording.header
    table = replace(of_source(recording), channels=tuple(described(c.name, c.unit) for c in header.channels))
    groups = tabulate(header.name, table) if any(map(is_time_title, header.names)) else [table]
    return [] if [group.channels for group in groups] == [header.channels] else groups


def _open_groups(path: str, groups: list[Group], rate_hz: float | None, channels: ChannelChoice | None) -> Source:
    group, picks = choose(path, groups, channels)
    group, timing = timed(path, group, rate_hz)
    if timing is None:
        raise InputError(f"{path}: {NO_RATE}")
    source = FileSource(path, group, timing)
    return source if picks is None else Selection(source, picks, by_user=True)
