"""What a file says about its samples, under any of the keys that instruments use."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from shaftline.channels.units import factor, folded, split_unit
from shaftline.files.numbers import number

_KEYS = {
    "rate": r"(?:(?:sampl(?:e|ing)|scan|acquisition)?rate|sampl(?:e|ing)freq(?:uency)?|fs|sr|srate|fsamp(?:le)?"
    r"|abtastrate|abtastfrequenz)(k?hz)?",
    "step": r"(?:sampl(?:e|ing)(?:interval|period|time)|(?:time|[tx]|wf)?(?:interval|increment)|delta[tx]|dt|ts"
    r"|hresolution|[tx]incr?|timestep|abtastintervall)([mun]?s)?",
    "start": r"start|starts|[tx]0|tstart|hoffset|xorg|xorigin|xzero|wfstartoffset",
    "count": r"samples|recordlength|blocksize|(?:num|numberof|data|total)?points|(?:num|n|numberof)samples",
    "clock": r"time",
    "name": r"tracename|source|channel(?:name)?s?|signalnames?|names?",
    "unit": r"(?:v|y|vertical)?units?(?:label|string)?|niunitdescription",
    "time_unit": r"(?:h|x|horizontal|time)units?",
    "gain": r"yinc|yincrement|scalefactor",
    "offset": r"yorg|yorigin|addoffset",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _KEYS.items()}
_QUANTITY = re.compile(r"(?:\w+:)?\s*([+-]?[\d.,' ]*\d(?:[eE][+-]?\d+)?)\s*(\D*)")
_BASES = {"rate": "Hz", "step": "s", "start": "s"}


@lru_cache(maxsize=4096)
def meaning(key: str) -> tuple[str, str]:
    """The kind of fact that `key` introduces, or nothing, and the unit that it names."""
    name, unit = split_unit(key.strip(" :=#%"))
    letters = re.sub(r"[\W_]", "", folded(name))
    for kind, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(letters):
            return kind, unit or (match.lastindex and match[1]) or ""
    return "", ""


class Facts:
    """Keys and values from a header or from attributes. Quantities are kept in hertz and seconds."""

    def __init__(self, pairs: Iterable[tuple[str, object]] = (), decimal: str = "") -> None:
        self.texts: dict[str, list[str]] = defaultdict(list)
        self.numbers: dict[str, list[float]] = defaultdict(list)
        for key, value in pairs:
            kind, unit = meaning(key)
            if kind:
                self.texts[kind].append(str(value).strip())
                if (quantity := _quantity(str(value).strip(), _BASES.get(kind), unit, decimal)) is not None:
                    self.numbers[kind].append(quantity)

    def within(self, outer: "Facts") -> "Facts":
        """Fill in what these facts leave unsaid from those of the level above."""
        for kind in _KEYS.keys() - ({"rate", "step"} if self.rates_hz else set()):
            if not self.texts[kind]:
                self.texts[kind], self.numbers[kind] = outer.texts[kind], outer.numbers[kind]
        return self

    def first(self, kind: str, default: float = 0.0) -> float:
        return next(iter(self.numbers[kind]), default)

    def text(self, kind: str) -> str:
        return next(filter(None, self.texts[kind]), "")

    @property
    def rates_hz(self) -> list[float]:
        """A step counts before a rate: scopes state the converter's rate even where they save fewer points."""
        rates = [1 / step for step in self.numbers["step"] if step > 0] or self.numbers["rate"]
        return [float(f"{rate:.12g}") for rate in rates if 0 < rate < math.inf]

    @property
    def rate_hz(self) -> float | None:
        """The stated rate, unless the statements contradict each other."""
        rates = self.rates_hz
        return rates[0] if rates and max(rates) < 1.001 * min(rates) else None


def _quantity(text: str, base: str | None, key_unit: str, decimal: str) -> float | None:
    match = _QUANTITY.fullmatch(text)
    value = number(match[1], decimal) if match else None
    if match is None or value is None or not math.isfinite(value):
        return None
    unit = match[2].strip(" .;") or key_unit
    if base is None or not unit:
        return value
    scale = factor(unit, base) or factor(unit + base, base)  # "10 kHz" or just "10k"
    return None if scale is None else value * scale
