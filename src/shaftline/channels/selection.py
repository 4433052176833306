"""The channels that a user asks for, by list or by mapping."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from shaftline.channels.units import bare, folded
from shaftline.errors import InputError
from shaftline.recording import Block, Channel, Header, Source

ChannelChoice = str | Sequence[str] | Mapping[str, str]

_LISTED = 24
_SEPARATOR = re.compile(r"[,;](?![^(\[]*[)\]])")  # not the comma in V(n1,n2)


class Pick(NamedTuple):
    """One channel of a source, what it is to be called, and what to multiply it by."""

    position: int
    channel: Channel
    gain: float = 1.0


@runtime_checkable
class Narrowable(Protocol):
    """A source that can leave channels unread, so that their holes do not become gaps in the others."""

    def narrowed(self, positions: Sequence[int]) -> Source: ...


@dataclass(frozen=True)
class Selection:
    """Some channels of another source. `by_user` says that they were asked for by name."""

    source: Source
    picks: tuple[Pick, ...]
    by_user: bool = False

    @property
    def header(self) -> Header:
        return replace(self.source.header, channels=tuple(pick.channel for pick in self.picks))

    def blocks(self) -> Iterator[Block]:
        source, positions = self.source, [pick.position for pick in self.picks]
        if isinstance(source, Narrowable):
            source, positions = source.narrowed(positions), list(range(len(positions)))
        gains = np.array([[pick.gain] for pick in self.picks])
        reorders, scales = positions != list(range(len(source.header.channels))), (gains != 1).any()
        for block in source.blocks():
            samples = block.samples[positions] if reorders else block.samples
            yield replace(block, samples=samples * gains.astype(samples.dtype) if scales else samples)

    def narrowed(self, positions: Sequence[int]) -> Source:
        return replace(self, picks=tuple(self.picks[k] for k in positions))


def select(source: Source, choice: ChannelChoice | None) -> Source:
    """Keep the channels named, in that order. A mapping renames them, and a minus inverts one.

    >>> select(scope, "A=CH1,B=-CH2").header.names
    ('A', 'B')
    """
    if choice is None:
        return source
    return Selection(source, resolve(source.header.channels, choice, source.header.name), by_user=True)


def resolve(channels: Sequence[Channel], choice: ChannelChoice, where: str) -> tuple[Pick, ...]:
    """Find each channel of `choice` among `channels`."""
    picks = []
    for new_name, wanted in _requests(choice, channels):
        inverted = wanted.startswith("-") and not _matches(channels, wanted)
        position = _position(channels, wanted[1:].strip() if inverted else wanted, where)
        channel = channels[position]
        picks.append(Pick(position, replace(channel, name=new_name or channel.name), -1.0 if inverted else 1.0))
    if not picks:
        raise InputError(f"{where}: --channels is empty; choose from {listing(channels)}")
    renamed = [folded(new_name) for new_name, _ in _requests(choice, channels) if new_name]
    if len({pick.position for pick in picks}) < len(picks) or len(set(renamed)) < len(renamed):
        raise InputError(f"{where}: --channels uses a name twice; give each channel and each phase once")
    return tuple(picks)


def listing(channels: Sequence[Channel]) -> str:
    more = f" and {len(channels) - _LISTED} more (see shaftline inspect)" if len(channels) > _LISTED else ""
    return ", ".join(repr(channel.name) for channel in channels[:_LISTED]) + more


def _requests(choice: ChannelChoice, channels: Sequence[Channel]) -> list[tuple[str, str]]:
    """Pairs of a new name, which may be empty, and the name in the source."""
    if isinstance(choice, Mapping):
        return [(str(new).strip(), str(old).strip()) for new, old in choice.items()]
    if isinstance(choice, str):
        choice = [choice] if _matches(channels, choice) else _SEPARATOR.split(choice)
    items = [item for item in (str(item).strip() for item in choice) if item]
    parts = [("", item) if _matches(channels, item) or "=" not in item else item.split("=", 1) for item in items]
    return [(new.strip(), old.strip()) for new, old in parts]


def _matches(channels: Sequence[Channel], wanted: str) -> list[int]:
    """The closest reading wins: the very name, then any case, then without its unit, then without its group."""
    for spelling in (str, folded, bare, lambda name: bare(name).rpartition("/")[2]):
        target = wanted if spelling is str else folded(wanted)
        if found := [k for k, channel in enumerate(channels) if spelling(channel.name) == target]:
            return found
    return []


def _position(channels: Sequence[Channel], wanted: str, where: str) -> int:
    found = _matches(channels, wanted)
    if not found and (number := re.fullmatch(r"#?([0-9]{1,6})", wanted)) and 0 < int(number[1]) <= len(channels):
        # A bare 3 is the scope's CH3 where channels are numbered, even if CH2 was off.
        numbers = [re.findall(r"\d+", bare(channel.name)) for channel in channels]
        numbered = not wanted.startswith("#") and all(len(n) == 1 for n in numbers)
        found = [k for k, n in enumerate(numbers) if n == [number[1]]] if numbered else [int(number[1]) - 1]
    elif not found:
        found = [k for k, channel in enumerate(channels) if re.findall(r"\d+", bare(channel.name)) == [wanted]]
    if len(found) > 1:
        places = " or ".join(f"#{k + 1}" for k in found)
        raise InputError(f"{where}: several channels answer to {wanted!r}; give --channels its place, {places}")
    if not found:
        raise InputError(f"{where}: has no channel {wanted!r}; give --channels from {listing(channels)}")
    return found[0]
