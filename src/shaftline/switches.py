"""Switch names. `A+` is the upper switch of leg A: open, it loses the positive half-wave."""

from collections.abc import Iterable
from functools import cache

from shaftline.errors import InputError
from shaftline.windings import PHASES, SETS

SWITCHES = tuple(phase + side for phase in PHASES for side in "+-")

# The inverter paper numbers only the first set.
PAPER_NAMES = {"A+": "VT1", "A-": "VT4", "B+": "VT3", "B-": "VT6", "C+": "VT5", "C-": "VT2"}

# Table 1 of the inverter paper, in the order of its labels 1 to 6.
CATEGORIES = {
    "UBAST": "one upper switch",
    "LBAST": "one lower switch",
    "SSUBADT": "two upper switches",
    "SSLBADT": "two lower switches",
    "CSBADT": "an upper and a lower switch in different legs",
    "SSBADT": "both switches of one leg",
}


def parse_switches(names: str | Iterable[str], *, phases: int = 6) -> tuple[str, ...]:
    """Switches in the order given, from our names or the paper's, in any letter case.

    >>> parse_switches("a+, VT6")
    ('A+', 'B-')
    """
    allowed = SWITCHES[: 2 * phases]
    known = {name: name for name in allowed} | {paper: name for name, paper in PAPER_NAMES.items()}
    words = names.replace(",", " ").replace(";", " ").split() if isinstance(names, str) else names
    try:
        return tuple(dict.fromkeys(known[word.strip().upper().replace("\N{MINUS SIGN}", "-")] for word in words))
    except KeyError as error:
        raise InputError(
            f"{error.args[0]!r} is no switch of a {phases}-phase drive; use {' '.join(allowed)} or VT1 to VT6"
        ) from None


def with_paper_name(switch: str) -> str:
    return f"{switch} ({PAPER_NAMES[switch]})" if switch in PAPER_NAMES else switch


def opposite(switch: str) -> str:
    """The other switch of the same leg."""
    return SWITCHES[SWITCHES.index(switch) ^ 1]


@cache
def return_path(switch: str) -> tuple[str, ...]:
    """The two switches through which this one's current comes back when its set's neutral is isolated."""
    phases = next(phases for phases in SETS if switch[0] in phases)
    return tuple(phase + opposite(switch)[1] for phase in phases if phase != switch[0])


def category(switches: Iterable[str]) -> str | None:
    """The paper's category of one or two open switches in one set; None for any other fault.

    >>> category(["A+", "B-"])
    'CSBADT'
    """
    match sorted(switches):
        case [only]:
            return "UBAST" if only[1] == "+" else "LBAST"
        case [first, second] if any(first[0] in phases and second[0] in phases for phases in SETS):
            if first[1] == second[1]:
                return "SSUBADT" if first[1] == "+" else "SSLBADT"
            return "SSBADT" if first[0] == second[0] else "CSBADT"
    return None
