"""What a six-phase drive can still deliver after a fault."""

from dataclasses import dataclass

STRATEGIES = {
    "half-leg": "least loss, still using the sound switch of a faulty leg",
    "min-loss": "least loss, with each faulty leg out of use",
    "max-torque": "most torque, with each faulty leg out of use",
    "set-off": "the faulty set switched off",
}
NEUTRALS = ("isolated", "joined")


@dataclass(frozen=True)
class Strategy:
    """One way to go on with smooth torque. Each figure is a fraction of the sound drive's."""

    name: str
    torque_pu: float  # at the rated peak current
    copper_loss_pu: float  # at equal torque
    shaft_speed_pu: float  # that this torque holds against a propeller
    idle_switches: tuple[str, ...]  # sound, but carrying no current


@dataclass(frozen=True)
class Advice:
    """Every strategy that gives smooth torque; there may be none. `summary` says the same in plain words."""

    open_switches: tuple[str, ...]
    neutrals: str
    strategies: tuple[Strategy, ...]
    summary: str
