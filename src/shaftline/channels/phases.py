"""Finding the phase currents among a recording's channels."""

from collections.abc import Sequence

from shaftline.channels.names import is_anonymous, named_currents
from shaftline.channels.selection import Pick, Selection, listing
from shaftline.channels.units import AUDIO_UNIT, factor
from shaftline.errors import InputError
from shaftline.recording import Channel, Source
from shaftline.windings import PHASES

_IN_ORDER = {2: "AB", 3: "ABC", 4: "ABXY", 5: "ABCXY", 6: "ABCXYZ"}


def phase_currents(source: Source) -> Source:
    """The phase currents, named from A B C X Y Z in that order, two or three of each set, in one unit."""
    channels = source.header.channels
    found = find_phases(channels, source.header.name, by_user=isinstance(source, Selection) and source.by_user)
    units = [channels[position].unit for position in found.values()]
    gains = [1.0] * len(units)
    for base in "AV":  # a current probe's output is in volts
        factors = [factor(unit, base) for unit in units]
        if len(set(factors) - {None}) > 1:
            gains = [f or gain for f, gain in zip(factors, gains, strict=True)]
            units = [base if f else unit for f, unit in zip(factors, units, strict=True)]
    picks = zip(found.items(), units, gains, strict=True)
    return Selection(source, tuple(Pick(at, Channel(phase, unit), gain) for (phase, at), unit, gain in picks))


def find_phases(channels: Sequence[Channel], where: str, *, by_user: bool = False) -> dict[str, int]:
    """The position of each phase's current among `channels`."""
    names = [channel.name.upper() for channel in channels]
    if by_user and len(names) == len(set(names) & set(PHASES)) > 1:
        mapped = {phase: names.index(phase) for phase in PHASES if phase in names}
        if not _is_whole(mapped):
            raise InputError(
                f"{where}: --channels needs two or three of A, B, C, and then none, two or three of X, Y, Z"
            )
        return mapped
    readings = named_currents(channels, by_user=by_user)
    if len(readings) == 1 and (not by_user or len(readings[0]) == len(channels)):
        return readings[0]
    if by_user and len(channels) in _IN_ORDER:
        return {phase: k for k, phase in enumerate(_IN_ORDER[len(channels)])}
    if len(readings) > 1:
        options = " or ".join(_as_option(reading, channels) for reading in readings[:4])
        raise InputError(f"{where}: several sets of channels could be the phase currents; choose with {options}")
    if len(channels) == 1 or any(channel.unit in (AUDIO_UNIT, "Pa") for channel in channels):
        raise InputError(
            f"{where}: sound or a single channel needs --model, made by shaftline train; if it really holds phase "
            f"currents, name two or more with --channels (it has {listing(channels)}), or add files with --join"
        )
    if positions := _unnamed_currents(channels):
        return dict(zip(_IN_ORDER[len(positions)], positions, strict=True))
    raise InputError(
        f"{where}: cannot tell which of {listing(channels)} are the phase currents; name them with --channels, "
        "as A=...,B=...,C=... (and X, Y, Z for a second set), or give --model for other signals"
    )


def _unnamed_currents(channels: Sequence[Channel]) -> list[int]:
    """Channels such as CH1 and CH2, where taking them in order is the only plausible reading."""
    unnamed = [k for k, channel in enumerate(channels) if is_anonymous(channel)]
    in_amperes = [k for k in unnamed if factor(channels[k].unit, "A")]
    probes = [k for k in unnamed if not channels[k].unit or factor(channels[k].unit, "V")]
    positions = in_amperes or (probes if len(probes) == len(channels) else [])
    return positions if len(positions) in (2, 3, 6) else []


def _is_whole(found: dict[str, int]) -> bool:
    first = len(set(found) & set("ABC"))
    return first > 1 and len(found) - first != 1


def _as_option(reading: dict[str, int], channels: Sequence[Channel]) -> str:
    return f"--channels {','.join(f'{phase}={channels[at].name}' for phase, at in reading.items())!r}"
