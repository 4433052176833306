"""Units as instruments spell them, and as they hide in a column's title."""

import re
import unicodedata
from functools import lru_cache

from shaftline.recording import Channel

AUDIO_UNIT = "full scale"

_PREFIXES = {"": 1.0, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3}
_SPELLED_PREFIXES = {"pico": "p", "nano": "n", "micro": "u", "mikro": "u", "milli": "m", "kilo": "k"}
_BASES = {
    "A": r"a|amps?|amperes?",
    "V": r"v|volts?",
    "s": r"s|secs?|seconds?|sek|sekunden?|secondes?|segundos?|secondi",
    "Hz": r"hz|hertz|sa?/s|sps|samples?/s(?:ec)?",
    "W": r"w|watts?",
    "Pa": r"pa",
}
_LONG_TIMES = {"min": 60.0, "mins": 60.0, "minutes": 60.0, "h": 3600.0, "hr": 3600.0, "hours": 3600.0}
_OTHERS = re.compile(r"%|°[cf]?|deg ?[cf]?|rad|rad/s|rpm|n[. ]?m|n|g|m|mm|m/s(\^?2)?|db|bar|pu|p\.u\.|k")
_IN_BRACKETS = re.compile(r"(.*?)([\s_]*)[(\[]\s*(?:in )?([^()\[\]]{1,16}?)\s*[)\]](?:\[\d+\])?")
_AT_THE_END = re.compile(r"(.*?)(?:(?<=.)\s*/\s*|\s*\bin )(\S+)")
_AS_A_SUFFIX = re.compile(r"(.+)_([umk][AVW]|Pa)")  # not _A or _V, which may be phases


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """Text for comparing: no case, accents or doubled spaces, and `u` for micro."""
    plain = unicodedata.normalize("NFKD", text).casefold().replace("μ", "u")
    return " ".join("".join(c for c in plain if not unicodedata.combining(c)).split())


@lru_cache(maxsize=4096)
def factor(unit: str, base: str) -> float | None:
    """How many of `base` one `unit` is, or None if it measures something else.

    >>> factor("mA", "A"), factor("Volt", "A")
    (0.001, None)
    """
    text = folded(unit)
    if base == "A" and text == "pa" and "pA" not in unit:  # pascals, not picoamperes
        return None
    if base == "s" and text in _LONG_TIMES:
        return _LONG_TIMES[text]
    for spelled, prefix in _SPELLED_PREFIXES.items():
        text = text.replace(spelled, prefix)
    match = re.fullmatch(rf"([pnumkg]?)(?:{_BASES[base]})", text)
    if not match:
        return None
    if base == "Hz":  # no instrument samples at millihertz
        return {**_PREFIXES, "m": 1e6, "g": 1e9}[match[1]]
    return _PREFIXES.get(match[1])


@lru_cache(maxsize=4096)
def conversion(unit: str, wanted: str) -> float | None:
    """How many of `wanted` one `unit` is, or None if they measure different things."""
    sizes = ((factor(unit, base), factor(wanted, base)) for base in _BASES)
    return next((own / other for own, other in sizes if own and other), 1.0 if unit == wanted else None)


@lru_cache(maxsize=4096)
def is_unit(text: str) -> bool:
    return any(factor(text, base) for base in _BASES) or bool(_OTHERS.fullmatch(folded(text)))


@lru_cache(maxsize=4096)
def split_unit(title: str) -> tuple[str, str]:
    """Part `Ia (mA)`, `Ia [mA]`, `Ia/mA`, `Ia_mA` or `Ia in mA` into a name and a unit. `I(a)` holds no unit."""
    if match := _IN_BRACKETS.fullmatch(title):
        name, space, unit = match.groups()
        is_argument = name.casefold() in ("i", "v") and not space and len(unit) == 1 and "(" in title
        if not is_argument and (is_unit(unit) or (space and unit[0].isalpha() and len(unit) > 1)):
            return name, unit
    elif (match := _AT_THE_END.fullmatch(title) or _AS_A_SUFFIX.fullmatch(title)) and is_unit(match[2]):
        return match[1], match[2]
    return title, ""


def bare(title: str) -> str:
    """A title for comparing, without its unit."""
    return folded(split_unit(title)[0])


def described(title: str, unit: str = "") -> Channel:
    """The channel under a column's title. The title stays its name, less a unit in the SI form `sound / Pa`."""
    name, own_unit = split_unit(title)
    return Channel(name if title == f"{name} / {own_unit}" else title, unit or own_unit)
