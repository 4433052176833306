"""The strategies for a set of open switches, and what each delivers."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from shaftline.advice import NEUTRALS, STRATEGIES, Advice, Strategy
from shaftline.errors import InputError
from shaftline.recording import Floats
from shaftline.recovery.optimise import least_loss, least_loss_one_way, least_peak, waveforms
from shaftline.switches import SWITCHES, opposite, parse_switches
from shaftline.windings import PHASES

ROTOR_ANGLES_RAD = np.radians(np.arange(360.0))  # electrical, of the d axis from phase A's


def references(strategy: str, open_switches: str | Iterable[str], *, neutrals: str = "isolated") -> Floats | None:
    """The six phase currents at `ROTOR_ANGLES_RAD` that give the sound drive's torque, over its peak current.

    None if this strategy cannot give smooth torque.

    >>> references("min-loss", "A+").max(axis=1).round(2).tolist()
    [0.0, 0.87, 0.87, 1.8, 1.8, 1.0]
    """
    for name, value, allowed in (("strategy", strategy, STRATEGIES), ("neutrals", neutrals, NEUTRALS)):
        if value not in allowed:
            raise InputError(f"{name} must be one of {', '.join(allowed)}, got {value!r}")
    switches, joined = parse_switches(open_switches), neutrals == "joined"
    legs = {PHASES.index(switch[0]) for switch in switches}
    if strategy == "half-leg":
        one_way = {PHASES.index(s[0]): 1 if s[1] == "+" else -1 for s in switches if opposite(s) not in switches}
        currents = least_loss_one_way(legs - one_way.keys(), one_way, ROTOR_ANGLES_RAD, joined=joined)
    else:
        if strategy == "set-off":
            legs = {leg for leg in range(6) if any(leg // 3 == faulty // 3 for faulty in legs)}
        phasors = (least_peak if strategy == "max-torque" else least_loss)(legs, joined=joined)
        currents = None if phasors is None else waveforms(phasors, ROTOR_ANGLES_RAD)
    return None if currents is None else currents.round(8) + 0.0  # exact zeros, which turn gates off


def recover(open_switches: str | Iterable[str], *, neutrals: str = "isolated") -> Advice:
    """What each strategy leaves of a six-phase drive with these switches open.

    >>> [(s.name, round(s.torque_pu, 2)) for s in recover("A+", neutrals="joined").strategies]
    [('half-leg', 0.54), ('min-loss', 0.54), ('max-torque', 0.69), ('set-off', 0.5)]
    """
    switches = parse_switches(open_switches)
    if not switches:
        raise InputError("no open switch was given; name one or more, such as A+ or A+,Y-")
    return _advice(switches, neutrals)


@lru_cache(maxsize=256)
def _advice(switches: tuple[str, ...], neutrals: str) -> Advice:
    found = {name: references(name, switches, neutrals=neutrals) for name in STRATEGIES}
    strategies = tuple(_rate(name, currents, switches) for name, currents in found.items() if currents is not None)
    return Advice(switches, neutrals, strategies, _summarise(strategies, neutrals))


def _rate(name: str, currents: Floats, open_switches: tuple[str, ...]) -> Strategy:
    torque = 1 / float(np.abs(currents).max())
    carries = np.column_stack([currents.max(axis=1) > 0, currents.min(axis=1) < 0]).ravel()
    idle = tuple(s for s, used in zip(SWITCHES, carries, strict=True) if not used and s not in open_switches)
    return Strategy(name, round(torque, 4), round(2 * float((currents**2).mean()), 4), round(torque**0.5, 4), idle)


def _summarise(strategies: tuple[Strategy, ...], neutrals: str) -> str:
    if not strategies:
        return f"With {neutrals} neutrals no smooth torque is possible: stop the drive and repair it."
    strongest = max(strategies, key=lambda strategy: (strategy.torque_pu, -strategy.copper_loss_pu))
    coolest = min(strategies, key=lambda strategy: strategy.copper_loss_pu)
    summary = (
        f"With {neutrals} neutrals the drive can keep {strongest.torque_pu:.0%} of its torque and "
        f"{strongest.shaft_speed_pu:.0%} of its shaft speed ({strongest.name})."
    )
    return summary if coolest is strongest else f"{summary} At light load {coolest.name} runs coolest."
