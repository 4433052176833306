"""Reading phases from channels' names: Ia, I_U, "Current - Phase A", IL1, ia2, Iabc[0] and their like."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shaftline.channels.units import AUDIO_UNIT, bare, factor, folded, split_unit
from shaftline.recording import Channel
from shaftline.windings import PHASES

_ALPHABETS = ("abc", "uvw", "123", "xyz", "rst", "456", "ryb", "def")
_ONLY_WHOLE = ("ryb", "def")  # two of these letters, as in `id` and `if`, usually mean something else
_SECOND_SETS = {"abc": ("xyz", "def", "uvw"), "uvw": ("xyz",), "123": ("456",)}

_CURRENT = r"i|currents?|curr?|amps?|(?:phasen|motor)?strom|courant|corriente|corrente|stroom|ток|电流|電流"
_PLACE = r"phase|pha?|mot|motor|inv|load|out|grid|meas|[slmgo]"
_CURRENT_WORD = re.compile(rf"(?:{_CURRENT})(?:{_PLACE})?")
_LETTERED = re.compile(rf"({_CURRENT})?(?:{_PLACE})??([a-fr-z])s?")
_BEFORE_A_NUMBER = re.compile(rf"(?:{_CURRENT})(?:{_PLACE})?(?:abc|uvw)?|(?:abc|uvw)|phase|ph|l|am")
_SYMBOLS = {"i", "il", "l"}  # current_0 is the first phase, but I0 is the zero sequence
_FILLERS = ("phase", "ph", "fase")
_NO_WAVEFORM = re.compile(
    r"\*|ref|reference|cmd|command|demand|setpoint|soll|target|err|error|rms|mag|magnitude|angle|avg|mean|peak|thd|duty"
)
_ANONYMOUS = re.compile(
    r"(?:.*[\W_\d])?(?:ch|chan|channel|canal|canale|kanal|kanaal|voie|ai|analog|input|trace|scope|col|column|var"
    r"|varname|signal|untitled)(?:[\W_]*\d+|[\W_]+[a-h])(?:[\W_]?[va])?|c\d(?:\W*trace.*)?|\d+|untitled"
    r"|(?:(?:scope)?data|ans|arr_|simout|yout|out|samples|signals?|values)\d*(?:\[\d+\]|\(\d+\)|[_:.]\d+)"
    r"|[a-gmxy]\[\d+\]"
)
_INDEX = re.compile(r"\[(\d)\]$")


class _Reading(NamedTuple):
    """One way to take a name: `letter` is its phase, and `family` what its sister phases' names share with it."""

    family: tuple[str, ...]
    letter: str
    is_current: bool


class _WindingSet(NamedTuple):
    family: tuple[str, ...]
    alphabet: str
    legs: dict[int, int]  # the position of each leg's current


def is_anonymous(channel: Channel) -> bool:
    """A name such as CH1, which says nothing of what was measured."""
    return bool(_ANONYMOUS.fullmatch(bare(channel.name)))


def named_currents(channels: Sequence[Channel], *, by_user: bool = False) -> list[dict[str, int]]:
    """Every equally plausible reading of the names, each as the position of every phase's current.

    An array with no element [0] counts from 1, unless a user's choice may have left that element out.
    """
    names = [split_unit(channel.name)[0] for channel in channels]
    known = set(names)
    families: dict[tuple[bool, tuple[str, ...]], set[tuple[str, int]]] = defaultdict(set)
    for position, channel in enumerate(channels):
        first_index = 0 if by_user or _INDEX.sub("[0]", names[position]) in known else 1
        for reading in _readings(channel, first_index):
            families[reading.is_current, reading.family].add((reading.letter, position))
    for says_current in (True, False):
        sets = [
            one
            for (is_current, family), letters in families.items()
            if is_current == says_current
            for one in _winding_sets(family, letters)
        ]
        if found := _machines(sets, says_current):
            return found
    return []


def _readings(channel: Channel, first_index: int) -> Iterator[_Reading]:
    name = _INDEX.sub(lambda index: f" {int(index[1]) + 1 - first_index}", split_unit(channel.name)[0])
    name = re.sub(r"\([1:], ?(\d)\)$", r" \1", name)  # MATLAB's Iabc(:,2)
    words = re.findall(r"[a-z]+|[^\W\da-z_]+|\d+|\*", folded(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)))
    in_amperes = factor(channel.unit, "A") is not None
    may_be_a_probe = factor(channel.unit, "V") or folded(channel.unit) in ("", "pu", "p.u.", AUDIO_UNIT)
    if not (in_amperes or may_be_a_probe) or any(map(_NO_WAVEFORM.fullmatch, words)):
        return
    if is_anonymous(channel) and words[0] != "c":
        return
    # A recorder's own channel number, as in F1-IA and F2-IB, comes before the name and differs for each.
    is_prefixed = re.match(r"[a-z]* ?\d+[\W_]", folded(name))
    for k, word in enumerate(words):
        others = [other for other in words[:k] + words[k + 1 :] if other not in _FILLERS]
        if lettered := _LETTERED.fullmatch(word):
            stem, letter = word[: lettered.start(2)], lettered[2]
        elif word.isdigit() and k and _BEFORE_A_NUMBER.fullmatch(words[k - 1]):
            stem, letter = "", word
        else:
            continue
        if in_amperes or any(_CURRENT_WORD.fullmatch(re.sub("abc|uvw", "", other)) for other in (stem, *others)):
            yield _Reading((stem, *others), letter, is_current=True)
            if is_prefixed and k > 1:
                yield _Reading((stem, *others[1 + words[0].isalpha() :], "#"), letter, is_current=True)
        elif not channel.unit and all(other.isdigit() or other == "l" for other in others):
            yield _Reading((stem, *others), letter, is_current=False)


def _winding_sets(family: tuple[str, ...], letters: set[tuple[str, int]]) -> list[_WindingSet]:
    """Sort one family's letters into alphabets, the fullest first, so that the Y of R Y B is not that of X Y Z."""
    positions = dict(letters)
    if len(positions) < len(letters):
        return []
    if "0" in positions and not _SYMBOLS & set(family):
        positions = {str(int(letter) + 1) if letter.isdecimal() else letter: at for letter, at in positions.items()}
    sets = []
    for alphabet in sorted(_ALPHABETS, key=lambda alphabet: -len(set(alphabet) & set(positions))):
        legs = {leg: positions[letter] for leg, letter in enumerate(alphabet) if letter in positions}
        if len(legs) > 1 + (alphabet in _ONLY_WHOLE):
            sets.append(_WindingSet(family, alphabet, legs))
            positions = {letter: at for letter, at in positions.items() if letter not in alphabet}
    # I1 and I3 beside I4, or I1 and I2 beside I0, count something other than phases.
    has_strays = any(letter.isdigit() for letter in positions)
    return [one for one in sets if len(one.legs) == 3 or not has_strays]


def _machines(sets: list[_WindingSet], says_current: bool) -> list[dict[str, int]]:
    """Pair the two sets of a six-phase machine, and drop any reading that is part of a fuller one."""
    by_name = {(one.family, one.alphabet): one for one in sets}
    pairs = [(first, by_name[name]) for first in sets for name in _followers(first) if name in by_name]
    alone = [(one,) for one in sets if one.alphabet != "xyz" or (says_current and len(one.legs) == 3)]
    machines = [
        {PHASES[3 * order + leg]: position for order, one in enumerate(group) for leg, position in one.legs.items()}
        for group in [*pairs, *alone]
    ]
    kept: list[dict[str, int]] = []
    users: dict[int, set[int]] = defaultdict(set)  # of each channel, among those kept
    for machine in sorted(machines, key=len, reverse=True):
        used = set(machine.values())
        if len(used) == len(machine) and not set.intersection(*(users[position] for position in used)):
            kept.append(machine)
            for position in used:
                users[position].add(len(kept))
    return kept


def _followers(first: _WindingSet) -> list[tuple[tuple[str, ...], str]]:
    """The families and alphabets that the second set of the same machine could have."""
    renumbered = tuple("2" if word == "1" else word for word in first.family)
    return [
        *((first.family, alphabet) for alphabet in _SECOND_SETS.get(first.alphabet, ())),
        *((family, first.alphabet) for family in (renumbered, (*first.family, "2")) if family != first.family),
    ]
