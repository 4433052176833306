"""Which channels a model takes, and where they are in a recording."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

from shaftline.channels.selection import listing
from shaftline.channels.units import bare, factor, folded, split_unit
from shaftline.errors import InputError, ModelError
from shaftline.models.card import Input
from shaftline.recording import Channel, Header

BAND = 0.44  # of the sample rate; above it, anti-alias filters differ from recorder to recorder
TELEMETRY_HZ = 256.0

_UNNAMED = re.compile(r"((ch|chan|channel|col|column|ai|input)[ _]?)?\d*")
_CURRENT = re.compile(r"current|strom|corrente|power|^i_?[a-cu-z\d]?$")
_HAS_A_LEVEL = re.compile(rf"{_CURRENT.pattern}|voltage|rpm|speed|thrust|torque|pwm|depth")


class Place(NamedTuple):
    """Where an input is: the source, the channel in it, and the factor that brings it to the model's unit."""

    source: int
    channel: int
    gain: float


class BandError(ModelError):
    """A recording's rate is too low for an input."""

    def __init__(self, message: str, position: int = 0, rate_hz: float = 0.0) -> None:
        super().__init__(message)
        self.position, self.rate_hz = position, rate_hz


def describe_inputs(headers: Mapping[str, Header]) -> tuple[Input, ...]:
    """An input for each channel of a recording, whose sources are given by sensor."""
    inputs = []
    for sensor, header in headers.items():
        for channel in header.channels:
            named = not _UNNAMED.fullmatch(bare(channel.name))
            electrical = _measure(channel.unit)[0] in ("A", "W")
            by_name = _HAS_A_LEVEL.search(bare(channel.name) if named else folded(sensor))
            alone = len(header.channels) == 1
            inputs.append(
                Input(
                    name=channel.name,
                    sensor=sensor,
                    unit=channel.unit,
                    rate_hz=header.rate_hz,
                    band_hz=BAND * header.rate_hz,
                    keeps_level=bool(header.rate_hz < TELEMETRY_HZ or electrical or by_name),
                    title=channel.name if named or not sensor else sensor if alone else f"{sensor} {channel.name}",
                )
            )
    return tuple(inputs)


def is_current(one: Input) -> bool:
    """Or a power: either is read through a probe, which can be put on backwards or set to another range."""
    return one.keeps_level and bool(_measure(one.unit)[0] in ("A", "W") or _CURRENT.search(bare(one.title)))


def at_rate(one: Input, rate_hz: float) -> Input:
    return one.model_copy(update={"rate_hz": rate_hz, "band_hz": BAND * rate_hz})


class _Offer(NamedTuple):
    source: int
    position: int
    channel: Channel
    header: Header
    sensor: str


def find_inputs(inputs: Sequence[Input], headers: Sequence[Header], sensors: Sequence[str] = ()) -> list[Place]:
    """Find each input by its name. A channel with only a number is known by its sensor, file name, rate or place."""
    offers = [
        _Offer(source, position, channel, header, sensors[source] if sensors else "")
        for source, header in enumerate(headers)
        for position, channel in enumerate(header.channels)
    ]
    found: dict[int, _Offer] = {}
    # Numbers and order say nothing where the model knew a file for each sensor, and now one file holds them all.
    is_merged = len(headers) == 1 < len({one.sensor for one in inputs})
    for fits in (_same_name, _same_rate) if is_merged else _TESTS:
        wanted = [k for k in range(len(inputs)) if k not in found]
        free = [offer for offer in offers if offer not in found.values()]
        pairs = [(k, offer) for k in wanted for offer in free if fits(inputs[k], offer)]
        for k, offer in pairs:
            if sum(k == other or offer == rival for other, rival in pairs) == 1:
                found[k] = offer
    wanted = [k for k in range(len(inputs)) if k not in found]
    free = [offer for offer in offers if offer not in found.values()]
    in_order = list(zip(wanted, free, strict=False))
    if len(wanted) == len(free) and len({o.source for o in free}) == 1 and not (is_merged and len(free) > 1):
        found.update((k, offer) for k, offer in in_order if _may_be(inputs[k], offer))
    if missing := [one for k, one in enumerate(inputs) if k not in found]:
        needed = listing([Channel(one.title) for one in missing])
        option = shlex.quote(f"{split_unit(missing[0].title)[0]}=CHANNEL")
        raise InputError(
            f"{' + '.join(header.name for header in headers)}: the model needs {needed}, and cannot tell it among "
            f"{listing([offer.channel for offer in offers])}; name it with --channels {option}, "
            "or give each sensor's file with --join"
        )
    return [_place(k, one, found[k]) for k, one in enumerate(inputs)]


def _place(position: int, one: Input, offer: _Offer) -> Place:
    if offer.header.rate_hz < 2 * one.band_hz * (1 - 1e-9):
        raise BandError(
            f"{offer.header.name}: at {offer.header.rate_hz:g} Hz it does not reach the {one.band_hz:g} Hz that the "
            f"model uses of {one.title!r}; record at {2 * one.band_hz:g} Hz or more, or train a model at this rate",
            position,
            offer.header.rate_hz,
        )
    (given_base, given), (own_base, own) = _measure(offer.channel.unit), _measure(one.unit)
    if one.keeps_level and given_base and own_base and given_base != own_base:
        raise InputError(
            f"{offer.header.name}: {offer.channel.name!r} is in {offer.channel.unit}, but the model learnt the level "
            f"of {one.title!r} in {one.unit}; export it in {one.unit}, with the probe's scale applied"
        )
    return Place(offer.source, offer.position, given / own if given_base == own_base else 1.0)


def _measure(unit: str) -> tuple[str, float]:
    """The base unit and how many of it."""
    return next(((base, size) for base in ("Pa", "A", "V", "W") if (size := factor(unit, base))), ("", 1.0))


def _same_name(one: Input, offer: _Offer) -> bool:
    name = bare(offer.channel.name)
    return name in (bare(one.name), bare(one.title)) and not _UNNAMED.fullmatch(name)


def _may_be(one: Input, offer: _Offer) -> bool:
    """Two different names are two different things, and amperes are not sound."""
    unnamed = _UNNAMED.fullmatch(bare(offer.channel.name)) or _UNNAMED.fullmatch(bare(one.name))
    return _same_name(one, offer) or bool(unnamed and (one.keeps_level or _measure(offer.channel.unit)[0] != "A"))


def _same_sensor(one: Input, offer: _Offer) -> bool:
    hints = offer.sensor or folded(PurePath(offer.header.name).stem)
    return _may_be(one, offer) and folded(one.sensor or one.name) in hints


def _same_number(one: Input, offer: _Offer) -> bool:
    return bare(one.name) == bare(offer.channel.name)


def _same_rate(one: Input, offer: _Offer) -> bool:
    return _may_be(one, offer) and abs(offer.header.rate_hz / one.rate_hz - 1) < 0.01


_TESTS: tuple[Callable[[Input, _Offer], bool], ...] = (
    _same_name,
    lambda one, offer: _same_sensor(one, offer) and _same_number(one, offer),
    _same_sensor,
    lambda one, offer: _same_rate(one, offer) and _same_number(one, offer),
    _same_rate,
    _same_number,
)
