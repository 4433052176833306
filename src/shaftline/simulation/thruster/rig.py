"""The test rig, advanced block by block: drive, propeller, pool and recorders."""

from functools import lru_cache

import numpy as np
from scipy import signal

from shaftline.recording import Channel, Floats
from shaftline.simulation.thruster import kernel, pool
from shaftline.simulation.thruster.propeller import BLADE_ANGLES, TIP_M, TURN, Propeller, blade_loads
from shaftline.simulation.thruster.t200 import SUPPLY_V, OperatingPoint, operating_point

RATE_HZ = 12_800
CHANNELS = (Channel("current", "A"), Channel("sound", "Pa"))
OVERSAMPLING = round(kernel.STEP_HZ / RATE_HZ)
ANTI_ALIAS = signal.ellip(9, 0.1, 80, 0.44 * RATE_HZ, fs=kernel.STEP_HZ, output="sos")

LOAD_RADIUS_M = 0.75 * TIP_M
STATOR_RADIUS_M = 0.015
# Harmonics of the load on one blade: the mount and the surface give the first, four struts every fourth.
WAKE = np.array([0.05 / order * (3 if order % 4 == 0 else 1) * 0.9**order for order in range(1, 25)])
WHIRL_PER_N = 0.001  # the flux changes as a side force moves the rotor in its water-lubricated bearings
BEARING_FRICTION_M = 0.1 * 0.003  # coefficient times journal radius
TURBULENCE = 0.02  # of the load, RMS, in eddies that pass in about a turn
SURGE, SURGE_HZ = 0.01, 0.3  # slow recirculation in the pool
EDGE_NOISE = 0.003  # trailing-edge force over thrust, RMS
EDGE_M = 1.0e-3  # a clean edge's thickness; it sheds at a Strouhal number of 0.2
HALL_NOISE_A = 0.045  # an ACS711's, in this band
AMBIENT_PA, HUM_PA, HYDROPHONE_NOISE_PA = 5e-3, 1e-3, 1e-3


class Rig:
    """One run. `seed` draws what differs between runs: supply, wake, turbulence, hydrophone position, sensor errors.

    `pwm_us` and `propeller` may be changed between calls of `advance`.

    >>> Rig(Propeller("fouled"), pwm_us=1600, seed=1).advance(12_800).shape
    (2, 12800)
    """

    def __init__(self, propeller: Propeller, *, pwm_us: float, seed: int) -> None:
        self.propeller, self.pwm_us = propeller, pwm_us
        self._rng = rng = np.random.default_rng(seed)
        self.supply_v = SUPPLY_V * rng.normal(1, 0.005)
        self._gains = np.array([[rng.normal(1, 0.01)], [10 ** rng.normal(0, 1 / 20)]])
        self._offset_a = rng.normal(0, 0.01)
        self._turbulence = TURBULENCE * rng.lognormal(0, 0.15)
        wake = WAKE * rng.lognormal(0, 0.15, len(WAKE)) * np.exp(2j * np.pi * rng.random(len(WAKE)))
        self._loads = blade_loads(wake)
        self._responses = pool.responses(RATE_HZ, rng)
        self._state = np.array([rng.uniform(0, 2 * np.pi), operating_point(pwm_us).speed_rad_s, 0, 0, 0, 0])
        self._filters: dict[str, Floats] = {}
        self._echo = np.zeros(pool.TAPS - 1)
        self._count = 0
        self.rpm = 0.0  # the mean over the last block
        self.advance(RATE_HZ // 2)  # until the speed has settled and the pool rings

    def advance(self, samples: int) -> Floats:
        """The next samples of supply current in A and sound in Pa."""
        point = operating_point(self.pwm_us)
        nominal = max(point.speed_rad_s, 10.0)
        eddies = self._turbulence * self._noise("eddies", samples, nominal / (2 * np.pi))
        inflow = 1 + eddies + SURGE * self._noise("surge", samples, SURGE_HZ)
        side_n_s2 = self._side_force(point)
        electrical, motion = kernel.turn(
            self._state, self._shaft(point, side_n_s2), point.duty, self.supply_v, np.repeat(inflow, OVERSAMPLING)
        )
        current_a, torque_nm = self._filtered("anti-alias", ANTI_ALIAS, electrical)[:, ::OVERSAMPLING]
        angle, speed = motion[:, ::OVERSAMPLING]
        self.rpm = float(speed.mean() * 30 / np.pi)

        thrust_n_s2 = point.thrust_n_s2 * self.propeller.thrust_shares @ self._loads
        # The hydrophone is about 25 degrees off the axis. Sound of blades that come towards it is louder.
        steady = _at(0.9 * thrust_n_s2 + 0.4 * side_n_s2.real, angle) * inflow
        edges = point.thrust_n_s2 * _at(self._edge_strength(), angle) * self._edge_noise(samples, nominal)
        forces_n = np.array([(steady + edges) * speed**2, torque_nm / STATOR_RADIUS_M])
        return self._gains * np.array([self._hall_sensor(current_a), self._hydrophone(forces_n)])

    def _side_force(self, point: OperatingPoint) -> Floats:
        """Force across the shaft over speed squared, as a complex number at each angle: unbalance and uneven drag."""
        drag = point.torque_nm_s2 / LOAD_RADIUS_M * self.propeller.torque_shares * -1j * np.exp(1j * BLADE_ANGLES)
        return (self.propeller.unbalance_kg_m + drag @ self._loads) * np.exp(1j * TURN)

    def _shaft(self, point: OperatingPoint, side_n_s2: Floats) -> kernel.Shaft:
        load = point.torque_nm_s2 * self.propeller.torque_shares @ self._loads + BEARING_FRICTION_M * np.abs(side_n_s2)
        whirl = WHIRL_PER_N * side_n_s2.real * point.speed_rad_s**2
        return kernel.Shaft(self.propeller.inertia_kg_m2, load, _magnets() + whirl)

    def _edge_strength(self) -> Floats:
        """Trailing-edge force over a turn. A stump or a rough surface sheds stronger eddies than a clean edge."""
        roughness = 1 + 2 * self.propeller.fouling
        power = (3 * self.propeller.thrust_shares * roughness) ** 2
        power[0] += 8 * self.propeller.span_lost * (1.1 - self.propeller.span_lost)  # a stump at the hub moves slowly
        return EDGE_NOISE * np.sqrt(power @ (self._loads * (1 + 0.3 * np.cos(TURN + BLADE_ANGLES[:, None]))) ** 2 / 3)

    def _edge_noise(self, samples: int, speed_rad_s: float) -> Floats:
        thickness_m = EDGE_M * (1 + 1.5 * self.propeller.fouling.mean())
        return self._noise("edge", samples, 0.2 * speed_rad_s * LOAD_RADIUS_M / thickness_m)

    def _hall_sensor(self, current_a: Floats) -> Floats:
        return current_a + self._offset_a + self._rng.normal(0, HALL_NOISE_A, len(current_a))

    def _hydrophone(self, forces_n: Floats) -> Floats:
        samples = forces_n.shape[1]
        pressure = signal.fftconvolve(forces_n, self._responses, axes=1).sum(axis=0)
        pressure[: len(self._echo)] += self._echo
        self._echo = pressure[samples:]
        hum = HUM_PA * np.sin(2 * np.pi * 60 * (self._count + np.arange(samples)) / RATE_HZ)
        self._count += samples
        ambient = AMBIENT_PA * self._noise("ambient", samples, 100.0)
        return pressure[:samples] + ambient + hum + self._rng.normal(0, HYDROPHONE_NOISE_PA, samples)

    def _noise(self, name: str, samples: int, corner_hz: float) -> Floats:
        """Noise of unit variance that is flat up to a corner and falls by 6 dB an octave from there."""
        keep = np.exp(-2 * np.pi * corner_hz / RATE_HZ)
        section = np.array([[np.sqrt(1 - keep**2), 0, 0, 1, -keep, 0]])
        self._filters.setdefault(name, np.array([[keep * self._rng.normal(), 0]]))
        return self._filtered(name, section, self._rng.normal(size=samples))

    def _filtered(self, name: str, sections: Floats, samples: Floats) -> Floats:
        memory = self._filters.get(name, np.zeros((len(sections), *samples.shape[:-1], 2)))
        filtered, self._filters[name] = signal.sosfilt(sections, samples, zi=memory)
        return filtered


def _at(table: Floats, angle: Floats) -> Floats:
    return np.interp(angle, np.append(TURN, 2 * np.pi), np.append(table, table[0]))


@lru_cache
def _magnets() -> Floats:
    """The one motor's flux over a turn: its magnets differ a little, and its rotor is not quite centred."""
    rng = np.random.default_rng(200)
    orders = np.array([1, 2, 3, 4, 6, 12, 14, 24, 28])  # 12 slots, 14 poles
    return 1 + 0.001 * rng.uniform(0.5, 1.5, len(orders)) @ np.cos(np.outer(orders, TURN) + rng.uniform(0, 7, (9, 1)))
