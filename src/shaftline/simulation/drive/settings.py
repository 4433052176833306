"""Every parameter of a simulated drive. The defaults are a 120 kW, 600 rpm ship's drive on a propeller."""

import math
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from shaftline.errors import InputError
from shaftline.files.settings import Settings
from shaftline.switches import parse_switches

Points = tuple[tuple[float, float], ...]


def _in_time_order(points: Points) -> Points:
    if not points or any(later[0] < earlier[0] for earlier, later in pairwise(points)):
        raise ValueError("must be a number, or [seconds, value] points in time order")
    return points


# A constant, or (seconds, value) points joined by straight lines and held beyond the ends.
Profile = Annotated[
    Points,
    BeforeValidator(lambda value: ((0.0, value),) if isinstance(value, int | float) else value),
    AfterValidator(_in_time_order),
]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Machine(Settings):
    kind: Annotated[Literal["pmsm", "induction"], AnyCase] = "pmsm"
    phases: Literal[3, 6] = 6
    neutrals: Annotated[Literal["isolated", "joined"], AnyCase] = "isolated"
    pole_pairs: PositiveInt = 5
    rated_speed_rpm: PositiveFloat = 600
    rated_current_a: PositiveFloat = 120
    """Peak phase current."""
    resistance_ohm: PositiveFloat = 0.04
    inductance_d_h: PositiveFloat = 3e-3
    """Rotor frame. Of an induction machine: its leakage inductance (inverse-gamma model), on both axes."""
    inductance_q_h: PositiveFloat = 3e-3
    inductance_xy_h: PositiveFloat = 0.45e-3
    """Of the x-y plane and the zero sequence, which make no torque."""
    flux_wb: PositiveFloat = 1.05
    """Peak flux linkage of the magnets, or an induction machine's rated rotor flux."""
    magnetising_inductance_h: PositiveFloat = 25e-3
    """Induction machines only."""
    rotor_resistance_ohm: PositiveFloat = 0.05
    """Induction machines only."""

    @property
    def rated_speed_rad_s(self) -> float:
        """Electrical."""
        return self.rated_speed_rpm * self.pole_pairs * math.tau / 60

    @property
    def rated_torque_nm(self) -> float:
        """With the rated current on the q axis."""
        return self.phases / 2 * self.pole_pairs * self.flux_wb * self.rated_current_a


class Inverter(Settings):
    dc_voltage_v: PositiveFloat = 750
    switching_hz: float = Field(default=10_000, ge=100, le=1e6)
    dead_time_s: NonNegativeFloat = 2e-6
    trip_current_pu: PositiveFloat = 3.0
    """Past this multiple of the rated current every gate turns off for good."""


class Load(Settings):
    inertia_kg_m2: PositiveFloat = 12
    propeller_pu: NonNegativeFloat = 1.0
    """The propeller's torque at rated speed. It goes with the square of speed."""
    torque_pu: Profile = ((0.0, 0.0),)
    """A further load torque."""
    held_speed_pu: Profile | None = None
    """A speed imposed on the shaft whatever the torque, as on a test bench."""


class Control(Settings):
    mode: Annotated[Literal["speed", "torque", "open-loop"], AnyCase] = "speed"
    """Open-loop applies a voltage in proportion to the commanded speed."""
    command_pu: Profile = ((0.0, 0.8),)
    """Speed or torque, as a fraction of rated."""
    six_step: bool = False
    """Commutate a three-phase magnet machine in blocks, as a BLDC controller does."""
    current_d_pu: float = 0.0
    """Added to the magnetising current of an induction machine."""
    current_limit_pu: PositiveFloat = 1.2
    current_bandwidth_hz: PositiveFloat = 400
    integral_pu: float = Field(default=0.125, ge=0, le=0.35)
    """The corner of the current controller's integral, over its bandwidth."""
    speed_bandwidth_hz: PositiveFloat = 3
    observer_hz: PositiveFloat | None = None
    """If given, the flux angle comes from the commanded voltage above this frequency, not from the encoder alone."""
    sensorless: bool = False
    """No encoder at all: angle and speed come from the observer."""
    xy_control: bool = True
    inductance_estimate_pu: PositiveFloat = 1.0
    """The controller's idea of the inductances, over their true values."""
    flux_estimate_pu: PositiveFloat = 1.0


class Sensors(Settings):
    """The recorder's probes. The controller has exact ones of its own."""

    rate_hz: float = Field(default=20_000, ge=1, le=1e8)
    noise_pu: NonNegativeFloat = 0.005
    """Standard deviation, as a fraction of the rated current."""
    offset_pu: NonNegativeFloat = 0.002
    """Each probe's offset is drawn from within plus or minus this."""
    gain_error_pu: float = Field(default=0.005, ge=0, lt=1)
    """Each probe's gain error is drawn likewise."""
    clock_error_ppm: float = Field(default=50, ge=-1e5, le=1e5)
    random_start: bool = True
    """Start at a random rotor angle and a random point of the PWM period."""


class Drive(Settings):
    machine: Machine = Machine()
    inverter: Inverter = Inverter()
    load: Load = Load()
    control: Control = Control()
    sensors: Sensors = Sensors()
    open_at_s: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """When each faulty switch opens."""

    @field_validator("open_at_s")
    @classmethod
    def _by_our_names(cls, times: dict[str, float]) -> dict[str, float]:
        return {switch: time for names, time in times.items() for switch in parse_switches(names)}

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        machine, inverter = self.machine, self.inverter
        parse_switches(self.open_at_s, phases=machine.phases)
        if self.control.six_step and (machine.phases, machine.kind) != (3, "pmsm"):
            raise ValueError("control.six_step needs a three-phase pmsm")
        if self.control.sensorless and self.control.observer_hz is None:
            raise ValueError("control.sensorless needs control.observer_hz")
        if self.control.observer_hz and (self.control.six_step or self.control.mode == "open-loop"):
            raise ValueError("control.observer_hz is for vector control, not six-step or open-loop")
        if machine.neutrals == "joined" and machine.phases == 3:
            raise ValueError("machine.neutrals can be joined only with six phases")
        if inverter.dead_time_s * inverter.switching_hz > 0.1:
            raise ValueError("inverter.dead_time_s must be under a tenth of the PWM period")
        if self.control.current_bandwidth_hz > inverter.switching_hz / 12:
            raise ValueError("control.current_bandwidth_hz must be under a twelfth of inverter.switching_hz")
        if min(machine.inductance_d_h, machine.inductance_q_h, machine.inductance_xy_h) < 1e-6 * machine.resistance_ohm:
            raise ValueError("each of the machine's inductances over its resistance must be a microsecond or more")
        return self


PRESETS: dict[str, dict[str, Any]] = {
    "ship": {},
    # Table 2 of the inverter paper. It gives no DC voltage, x-y inductance or dead time: those are our choice.
    "paper": {
        "machine": {
            "pole_pairs": 8,
            "rated_speed_rpm": 170,
            "rated_current_a": 205 / (3 * 8 * 0.04),
            "resistance_ohm": 0.01,
            "inductance_d_h": 2.4e-3,
            "inductance_q_h": 2.4e-3,
            "inductance_xy_h": 0.24e-3,
            "flux_wb": 0.04,
        },
        "inverter": {"dc_voltage_v": 300},
        "load": {"inertia_kg_m2": 0.1, "held_speed_pu": 1.0},
        "control": {"mode": "torque", "command_pu": 0.65},
        "sensors": {"rate_hz": 200_000},
    },
}


def preset(name: str = "ship", **changes: Any) -> Drive:
    """A named drive, with any of its tables changed.

    >>> round(preset("paper", machine={"phases": 3}, open_at_s={"A+": 0.1}).machine.rated_torque_nm, 1)
    102.5
    """
    if name.lower() not in PRESETS:
        raise InputError(f"preset must be one of {', '.join(PRESETS)}, got {name!r}")
    return Drive.checked(PRESETS[name.lower()]).changed(changes)
