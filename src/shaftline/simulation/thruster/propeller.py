"""A three-bladed propeller, its damage, and the forces on it over one turn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shaftline.errors import InputError
from shaftline.recording import Floats

# The range from which each propeller's severity is drawn: the share of one blade's span lost, or of the area fouled.
CONDITIONS = {"healthy": (0.0, 0.0), "half-broken": (0.4, 0.6), "fully-broken": (0.9, 1.0), "fouled": (0.4, 0.8)}

HUB_M, TIP_M = 0.020, 0.0381
BLADE_KG = 1.5e-3  # polycarbonate, 18 x 30 x 2.3 mm
FOULING_KG = 1.0e-3  # on a blade that is wholly covered
ROTOR_KG_M2 = 2.5e-5  # not published: an 80 g bell of 18 mm radius
BLADE_KG_M2 = 5e-6  # with the water that it carries
BLADE_ANGLES = 2 * np.pi * np.arange(3) / 3
TURN = np.linspace(0, 2 * np.pi, 512, endpoint=False)


@dataclass(frozen=True)
class Propeller:
    """One specimen. `serial` fixes its moulding tolerances, and its severity unless that is given."""

    condition: str = "healthy"
    serial: int = 0
    severity: float | None = None

    def __post_init__(self) -> None:
        if self.condition not in CONDITIONS:
            raise InputError(f"condition must be one of {', '.join(CONDITIONS)}, got {self.condition!r}")
        if self.severity is not None and not 0 <= self.severity <= (self.condition != "healthy"):
            raise InputError(f"severity must be from 0 to 1, and 0 for a healthy propeller, got {self.severity:g}")

    @cached_property
    def _scatter(self) -> Floats:
        """Rows of three, uniform in -1 to 1: severity and size, then each blade's pitch, mass and share of fouling."""
        return np.random.default_rng([self.serial, list(CONDITIONS).index(self.condition)]).uniform(-1, 1, (4, 3))

    @property
    def damage(self) -> float:
        """The severity in force."""
        drawn = np.interp(self._scatter[0, 0], (-1, 1), CONDITIONS[self.condition])
        return float(drawn if self.severity is None else self.severity)

    @property
    def fouling(self) -> Floats:
        """The share of each blade that is covered."""
        return (self.condition == "fouled") * self.damage * (1 + 0.25 * self._scatter[3])

    @property
    def span_lost(self) -> float:
        return self.damage if self.condition.endswith("broken") else 0.0

    def _left(self, power: int) -> Floats:
        """What each blade keeps of a quantity that grows along the span as the radius to `power`."""
        tips = TIP_M - (TIP_M - HUB_M) * np.array([self.span_lost, 0, 0])
        return (tips ** (power + 1) - HUB_M ** (power + 1)) / (TIP_M ** (power + 1) - HUB_M ** (power + 1))

    def _loading(self, power: int) -> Floats:
        """Each blade's load, a whole healthy propeller's being 1. The other blades take up part of a loss."""
        left = self._left(power)
        return left / 3 * left.mean() ** -0.35 * (1 + 0.02 * self._scatter[0, 1] + 0.02 * self._scatter[1])

    @property
    def thrust_shares(self) -> Floats:
        return self._loading(2) * (1 - 0.2 * self.fouling)

    @property
    def torque_shares(self) -> Floats:
        return self._loading(3) * (1 + 0.35 * self.fouling)

    @property
    def unbalance_kg_m(self) -> complex:
        masses = BLADE_KG * self._left(1) * (1 + 0.015 * self._scatter[2]) + FOULING_KG * self.fouling
        return complex(masses @ np.exp(1j * BLADE_ANGLES) * (HUB_M + TIP_M) / 2)

    @property
    def inertia_kg_m2(self) -> float:
        return ROTOR_KG_M2 + BLADE_KG_M2 * float(self._left(2) @ (1 + 0.2 * self.fouling))


def blade_loads(wake: Floats) -> Floats:
    """Each blade's load over a turn, (blade, angle), about 1, in a wake given as complex harmonics 1, 2, ..."""
    orders = np.arange(1, len(wake) + 1)
    return 1 + (np.exp(1j * (TURN + BLADE_ANGLES[:, None])[..., None] * orders) @ wake).real
