"""Finding the phase currents among a recording's channels, by name and unit."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from shaftline.channels.selection import Pick, Selection, listing
from shaftline.channels.units import factor, folded, split_unit
from shaftline.errors import InputError
from shaftline.recording import Channel, Source
from shaftline.windings import PHASES

AUDIO_UNIT = "full scale"

_ALPHABETS = ("abc", "uvw", "rst", "123", "ryb", "xyz", "def", "456")
_SECOND_ALPHABETS = {"xyz": ("abc", "uvw"), "def": ("abc",), "uvw": ("abc",), "456": ("123",), "rst": ("uvw",)}
_CURRENT = r"currents?|curr?|amps?|strom|courant|corriente|corrente|stroom|phasenstrom"
_CURRENT_WORD = re.compile(rf"i|{_CURRENT}")
_FUSED = re.compile(rf"(i|{_CURRENT})?(?:phase|pha?|s|l|m|g|o|out|mot|motor|inv|load)?([a-fr-z])(?:s)?")
_NUMBERED = re.compile(rf"(i|{_CURRENT})(?:phase|ph|s|l|m)?|phase|ph|l")
_FILLER = {"phase", "ph", "fase", "in"}
_NOT_A_WAVEFORM = re.compile(
    r"ref\w*|cmd|command|demand|set|setpoint|sp|soll|target|err|error|rms|mag|magnitude|angle|avg|mean|peak|thd|duty"
)
_OTHER_QUANTITY = re.compile(r"[uve]|volt\w*|spannung|tension|emf|bemf|hall|gate|pwm|acc\w*|gyro|pos\w*|vel\w*|flux")
_ANONYMOUS = re.compile(
    r"(?:.*[\W_])?(?:ch|chan|channel|canal|canale|kanal|kanaal|voie|c|ai|analog|input|trace|col|column|var|varname"
    r"|signal|data|untitled|y)[\W_]*(?:\d+|(?<=\W)[a-h])(?:[\W_]?[va])?|\d+|untitled|.*\[\d+\]"
)
_IN_ORDER = {2: "AB", 3: "ABC", 4: "ABXY", 5: "ABCXY", 6: "ABCXYZ"}


class _Reading(NamedTuple):
    """One way to take a name: `letter` is its phase, and `family` what its sister phases' names share with it."""

    family: tuple[str, ...]
    letter: str
    is_current: bool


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
    if by_user and len(names) > 1 and set(names) <= set(PHASES):
        mapped = {phase: names.index(phase) for phase in PHASES if phase in names}
        if not _is_whole(mapped):
            raise InputError(
                f"{where}: --channels needs two or three of A, B, C, and then none, two or three of X, Y, Z"
            )
        return mapped
    readings = named_currents(channels)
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


def named_currents(channels: Sequence[Channel]) -> list[dict[str, int]]:
    """Every equally plausible reading of the channels' names as phases."""
    families: dict[tuple[bool, tuple[str, ...]], list[tuple[str, int]]] = defaultdict(list)
    for position, channel in enumerate(channels):
        for reading in _readings(channel):
            families[reading.is_current, reading.family].append((reading.letter, position))
    for is_current in (True, False):
        sets = [
            (family, alphabet, members)
            for (current, family), letters in families.items()
            if current == is_current
            for alphabet, members in _winding_sets(letters)
        ]
        if found := _machines(sets):
            return found
    return []


def _readings(channel: Channel) -> list[_Reading]:
    name = split_unit(channel.name)[0]
    words = re.findall(r"[^\W\d_]+|\d+|\*", folded(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)))
    if "*" in words or any(_NOT_A_WAVEFORM.fullmatch(word) for word in words):
        return []
    in_amperes = factor(channel.unit, "A") is not None
    if (
        channel.unit
        and not in_amperes
        and factor(channel.unit, "V") is None
        and folded(channel.unit) not in ("pu", "p.u.")
    ):
        return []
    if _ANONYMOUS.fullmatch(folded(name)) and not re.fullmatch(r"[cy]\W?[12]", folded(name)):
        return []
    readings = []
    for k, word in enumerate(words):
        others = [other for other in words[:k] + words[k + 1 :] if other not in _FILLER]
        fused = _FUSED.fullmatch(word)
        if fused:
            letter, says_current = fused[2], bool(fused[1])
        elif word in "123456" and len(word) == 1 and k and (stem := _NUMBERED.fullmatch(words[k - 1])):
            letter, says_current = word, bool(stem[1])
        else:
            continue
        says_current = says_current or in_amperes or any(_CURRENT_WORD.fullmatch(other) for other in others)
        if says_current:
            # A recorder's own channel number, as in F1-IA and F2-IB, comes before the name and differs for each.
            readings.append(_Reading((word[: fused.start(2)] if fused else "", *others), letter, True))
            if re.match(r"[a-z]* ?\d+\W", folded(name)) and k > 1:
                readings.append(_Reading(("", *others[2:], "#"), letter, True))
        elif not channel.unit and all(other.isdigit() or other == "l" for other in others):
            if not any(_OTHER_QUANTITY.fullmatch(other) for other in others):
                readings.append(_Reading(("", *others), letter, False))
    return readings


_Set = tuple[tuple[str, ...], str, dict[int, int]]  # family, alphabet, and the position of each leg's current


def _winding_sets(letters: list[tuple[str, int]]) -> list[tuple[str, dict[int, int]]]:
    """Sort one family's letters into alphabets, the fullest first, so that the Y of R Y B is not that of X Y Z."""
    positions = dict(letters)
    if len(positions) < len(set(letters)):
        return []
    sets = []
    for alphabet in sorted(_ALPHABETS, key=lambda alphabet: -len(set(alphabet) & set(positions))):
        members = {leg: positions[letter] for leg, letter in enumerate(alphabet) if letter in positions}
        if len(members) > 1:
            sets.append((alphabet, members))
            positions = {letter: at for letter, at in positions.items() if letter not in alphabet}
    return sets


def _machines(sets: list[_Set]) -> list[dict[str, int]]:
    """Pair the two sets of a six-phase machine, and drop any reading that is part of a fuller one."""
    pairs = [(first, second) for first in sets for second in sets if _follows(first, second)]
    machines = [
        {PHASES[3 * order + leg]: position for order, one in enumerate(group) for leg, position in one[2].items()}
        for group in [*pairs, *[(one,) for one in sets if one[1] not in ("xyz", "def") or len(one[2]) == 3]]
    ]
    kept: list[dict[str, int]] = []
    for machine in sorted(machines, key=len, reverse=True):
        used = set(machine.values())
        if len(used) == len(machine) and not any(used <= set(other.values()) for other in kept):
            kept.append(machine)
    return kept


def _follows(first: _Set, second: _Set) -> bool:
    if first[0] == second[0]:
        return first[1] in _SECOND_ALPHABETS.get(second[1], ())
    renumbered = tuple("2" if word == "1" else word for word in first[0])
    return first[1] == second[1] and second[0] in (renumbered, (*first[0], "2"))


def _unnamed_currents(channels: Sequence[Channel]) -> list[int]:
    """Channels such as CH1 and CH2, where taking them in order is the only plausible reading."""
    names = [folded(split_unit(channel.name)[0]) for channel in channels]
    unnamed = [k for k, name in enumerate(names) if _ANONYMOUS.fullmatch(name)]
    in_amperes = [k for k in unnamed if factor(channels[k].unit, "A")]
    probes = [k for k in unnamed if not channels[k].unit or factor(channels[k].unit, "V")]
    positions = in_amperes or (probes if len(probes) == len(channels) else [])
    return positions if len(positions) in (2, 3, 6) else []


def _is_whole(found: dict[str, int]) -> bool:
    first = len(set(found) & set("ABC"))
    return first > 1 and len(found) - first != 1


def _as_option(reading: dict[str, int], channels: Sequence[Channel]) -> str:
    return f"--channels {','.join(f'{phase}={channels[at].name}' for phase, at in reading.items())!r}"
