"""Random things that happen to random drives, with the moment at which each open switch first shows."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from shaftline.advice import STRATEGIES
from shaftline.recording import Floats
from shaftline.recovery import recover, references
from shaftline.simulation.drive import Drive, DriveSimulator
from shaftline.simulation.drive.variety import cruising, log_uniform, manoeuvring, random_drive, with_observer
from shaftline.switches import SWITCHES
from shaftline.windings import PHASES

VISIBLE = 0.1  # of the amplitude
MIXTURE = {
    "fault": 0.52,
    "manoeuvre": 0.18,
    "fault in manoeuvre": 0.06,
    "sound": 0.07,
    "jolts": 0.07,
    "healed": 0.06,
    "blocked": 0.04,
}


@dataclass(frozen=True)
class Scene:
    drive: Drive
    period_s: float  # at its usual speed
    duration_s: float
    seed: int
    healing: tuple[float, Floats] | None = None  # when the references are replaced, and by what
    idle: tuple[str, ...] = ()  # the switches, open or sound, that those leave without current
    blocked_at_s: dict[str, float] = field(default_factory=dict)  # sound switches whose gates are turned off for good

    def currents(self) -> Floats:
        off_at_s = self.drive.open_at_s | self.blocked_at_s
        simulator = DriveSimulator(self.drive.model_copy(update={"open_at_s": off_at_s}), seed=self.seed)
        count = round(self.duration_s * simulator.header.rate_hz)
        if self.healing is None:
            return simulator.advance(count).samples
        before = simulator.advance(round(self.healing[0] * simulator.header.rate_hz)).samples
        simulator.replace_references(self.healing[1])
        return np.hstack([before, simulator.advance(count - before.shape[1]).samples])

    def first_effects_s(self, currents: Floats) -> dict[str, float]:
        """When each open switch's phase first departs from that of a twin in which the switch is sound."""
        effects = {}
        for switch in self.drive.open_at_s:
            others = {name: time for name, time in self.drive.open_at_s.items() if name != switch}
            twin = replace(self, drive=self.drive.model_copy(update={"open_at_s": others})).currents()
            phase = PHASES.index(switch[0])
            magnitude = np.sqrt(2 * np.square(twin).mean(axis=0))
            amplitude = np.maximum(magnitude, np.median(magnitude))
            departed = np.abs(currents[phase] - twin[phase]) > VISIBLE * amplitude
            effects[switch] = departed.argmax() / self.drive.sensors.rate_hz if departed.any() else math.inf
        return effects


def cruising_scene(
    random: Generator, *, phases: int, torque_pu: float, samples_per_cycle: float, cycles: float
) -> Scene:
    drive, period_s = cruising(
        random, random_drive(random, phases=phases), torque_pu=torque_pu, samples_per_cycle=samples_per_cycle
    )
    return Scene(drive, period_s, cycles * period_s, int(random.integers(2**31)))


def manoeuvring_scene(random: Generator, *, phases: int, samples_per_cycle: float, cycles: float) -> Scene:
    drive = random_drive(random, phases=phases)
    period_s = math.tau / drive.machine.rated_speed_rad_s
    drive = manoeuvring(random, drive, duration_s=cycles * period_s, samples_per_cycle=samples_per_cycle)
    return Scene(drive, period_s, cycles * period_s, int(random.integers(2**31)))


def with_faults(scene: Scene, open_at_s: dict[str, float]) -> Scene:
    return replace(scene, drive=scene.drive.changed({"open_at_s": open_at_s}))


def with_blocked_pulses(random: Generator, scene: Scene, at_s: float) -> Scene:
    """The drive, or one of its two inverters, is switched off while it runs. The current dies through the diodes."""
    choices = [SWITCHES[:6], SWITCHES[6:], SWITCHES] if scene.drive.machine.phases == 6 else [SWITCHES[:6]]
    return replace(scene, blocked_at_s=dict.fromkeys(choices[random.integers(len(choices))], at_s))


def random_scene(random: Generator) -> Scene:
    """One draw from the mixture that the locator is trained on."""
    kind = random.choice(list(MIXTURE), p=list(MIXTURE.values()))
    phases = 6 if kind == "healed" or random.random() < (0.6 if kind == "blocked" else 0.36) else 3
    samples_per_cycle = log_uniform(random, 15, 260)
    if "manoeuvre" in kind:
        cycles = 70 if kind == "manoeuvre" else 30
        scene = manoeuvring_scene(random, phases=phases, samples_per_cycle=samples_per_cycle, cycles=cycles)
        fault_s = random.uniform(0, 0.8) * scene.duration_s
    else:
        torque_pu = random.choice(
            [random.uniform(0.1, 1.05), log_uniform(random, 0.02, 0.3), -random.uniform(0.1, 1)], p=[0.7, 0.2, 0.1]
        )
        scene = cruising_scene(
            random, phases=phases, torque_pu=torque_pu, samples_per_cycle=samples_per_cycle, cycles=10
        )
        fault_s = random.choice([0, random.uniform(1.5, 4.5) * scene.period_s], p=[0.12, 0.88])

    if kind == "jolts":
        scene = _jolted(random, scene)
    if random.random() < 0.4 and kind != "healed":
        scene = replace(scene, drive=with_observer(random, scene.drive))
    changes: dict[str, dict[str, object]] = {}
    if random.random() < 0.12:
        changes["inverter"] = {"trip_current_pu": random.uniform(1.1, 2.5)}
    if phases == 6 and random.random() < (0.4 if kind == "healed" else 0.15):
        changes["machine"] = {"neutrals": "joined"}
    if random.random() < 0.25:  # logged by the drive itself, in step with its PWM and so free of ripple
        switching_hz = scene.drive.inverter.switching_hz
        rate_hz = switching_hz / max(switching_hz // scene.drive.sensors.rate_hz, 1)
        changes["sensors"] = {"rate_hz": rate_hz, "clock_error_ppm": 0, "random_start": False}
    scene = replace(scene, drive=scene.drive.changed(changes))
    if kind == "healed" and scene.drive.control.mode != "open-loop":
        return _healed(random, scene)
    if kind == "blocked":
        return with_blocked_pulses(random, scene, random.uniform(3, 7) * scene.period_s)
    return with_faults(scene, _random_faults(random, scene, fault_s)) if "fault" in kind else scene


def _random_faults(random: Generator, scene: Scene, at_s: float) -> dict[str, float]:
    count = random.choice([1, 2, 3], p=[0.42, 0.565, 0.015])
    among = 2 * scene.drive.machine.phases if random.random() < 0.6 else 6
    switches = random.choice(SWITCHES[:among], count, replace=False).tolist()
    spread_s = scene.period_s * random.choice([0, 3], p=[0.75, 0.25])
    return {switch: at_s + spread_s * random.random() * bool(index) for index, switch in enumerate(switches)}


def _jolted(random: Generator, scene: Scene) -> Scene:
    """Torque steps out of steady running: for a moment, the sound drive's best likeness of an open switch."""
    steps_s = (2.7 * np.arange(1, 16) + random.random(15) / 3) * scene.period_s
    levels = random.choice([0, 1, -1], 16, p=[0.1, 0.6, 0.3]) * random.uniform(0.1, 1, 16)
    ramp_s = random.choice([0, log_uniform(random, 0.03, 0.5)]) * scene.period_s
    command = [(at_s + side * ramp_s, levels[k + side]) for k, at_s in enumerate(steps_s) for side in (0, 1)]
    speed_pu = random.choice([-1, 1]) * math.tau / scene.period_s / scene.drive.machine.rated_speed_rad_s
    changes = {"load": {"held_speed_pu": speed_pu}, "control": {"mode": "torque", "command_pu": command}}
    return replace(scene, drive=scene.drive.changed(changes), duration_s=steps_s[-1] + scene.period_s)


def _healed(random: Generator, scene: Scene) -> Scene:
    first, second = random.choice(SWITCHES, 2, replace=False).tolist()
    name, neutrals = random.choice(list(STRATEGIES)), scene.drive.machine.neutrals
    currents = references(name, [first], neutrals=neutrals)
    assert currents is not None  # one open switch leaves every strategy possible
    idle = next(s.idle_switches for s in recover([first], neutrals=neutrals).strategies if s.name == name)
    fault_s = random.uniform(1.5, 2.5) * scene.period_s
    faults = {first: fault_s} | (
        {second: fault_s + random.uniform(2, 4.5) * scene.period_s} if random.random() < 0.7 else {}
    )
    healing = (fault_s + random.uniform(0.05, 0.9) * scene.period_s, currents)
    return replace(with_faults(scene, faults), healing=healing, idle=(first, *idle))
