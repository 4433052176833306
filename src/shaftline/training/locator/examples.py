"""Labelled windows, taken from random scenes at the moments when the locator itself would look."""

import math

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from shaftline.diagnosis.locator.network import OLDEST_ONSET_CYCLES, WINDOW_CHANNELS, WINDOW_POINTS, windows
from shaftline.diagnosis.locator.watch import Watcher
from shaftline.recording import Channel, Floats, Header
from shaftline.switches import SWITCHES, opposite, return_path
from shaftline.training.locator.probes import as_recorded, ending_in_noise, with_bad_probe, with_machine_flaws
from shaftline.training.locator.scenes import Scene, random_scene
from shaftline.windings import PHASES

Halves = NDArray[np.float16]

WINDOWS_PER_FAULT, WINDOWS_PER_SOUND_SCENE = 36, 130  # the few sound windows that mislead are hard to come by
SOUND = -1.0  # in place of an age


def examples(seed: int, scenes: range) -> tuple[Halves, Halves]:
    """Windows, and for each output the cycles since its fault first showed.

    That age is SOUND for a switch with no fault, and NaN where nothing is to be learnt.
    """
    made = [_scene_examples(np.random.default_rng([seed, index])) for index in scenes]
    return np.concatenate([inputs for inputs, _ in made]), np.concatenate([ages for _, ages in made])


def _scene_examples(random: Generator) -> tuple[Halves, Halves]:
    scene = random_scene(random)
    currents, rate_hz = scene.currents(), scene.drive.sensors.rate_hz
    shows_s = _label_times(scene, scene.first_effects_s(currents))
    cycle, (phases, length) = scene.period_s * rate_hz, currents.shape
    sound_s = min([scene.duration_s, *scene.drive.open_at_s.values(), *scene.blocked_at_s.values()])
    sound_part = currents[:, : max(round(sound_s * rate_hz), round(cycle))]
    amplitude = max(math.sqrt(2 * np.square(sound_part).mean()), 0.01 * scene.drive.machine.rated_current_a)

    all_probes = scene.drive.machine.neutrals == "joined" or random.random() < 0.55
    probes = [k for first in range(0, phases, 3) for k in sorted(first + random.permutation(3)[: 2 + all_probes])]
    if not scene.drive.open_at_s and random.random() < 0.1:
        currents = ending_in_noise(random, currents, amplitude=amplitude, cycle=cycle)
    elif not scene.drive.open_at_s and random.random() < 0.25:
        currents = with_machine_flaws(random, currents, cycle=cycle)
    if not scene.drive.open_at_s and random.random() < 0.12:
        currents = with_bad_probe(random, currents, int(random.choice(probes)), may_die=all_probes)
    currents = as_recorded(random, currents, amplitude=amplitude, cycle=cycle)

    skipped = int(random.integers(length // 2)) if random.random() < 0.15 else 0
    header = Header("scene", rate_hz, tuple(Channel(PHASES[probe]) for probe in probes))
    looks = list(Watcher(header, skipped / rate_hz).looks(currents[probes, skipped:]))
    most = WINDOWS_PER_FAULT if scene.drive.open_at_s else WINDOWS_PER_SOUND_SCENE
    looks = [looks[index] for index in random.permutation(len(looks))[: most * 3 // phases]]
    seen = [windows(look.currents) for look in looks]
    inputs = np.array([batch for batch, _ in seen]).reshape(-1, WINDOW_CHANNELS, WINDOW_POINTS)
    meanings = np.array([meanings for _, meanings in seen], np.intp).reshape(-1, 6)
    ages = np.array([(look.time_s - np.maximum(shows_s, skipped / rate_hz)) / look.period_s for look in looks])
    opens_s = np.array([scene.drive.open_at_s.get(switch, math.inf) for switch in SWITCHES[: 2 * phases]])
    not_yet_shown = np.where(np.array([look.time_s >= opens_s for look in looks]), np.nan, SOUND)
    ages = np.where(ages < 0, not_yet_shown, np.minimum(ages, OLDEST_ONSET_CYCLES)).reshape(-1, 6)
    return inputs.astype(np.float16), np.take_along_axis(ages, meanings, axis=1).astype(np.float16)


def _label_times(scene: Scene, effects_s: dict[str, float]) -> Floats:
    """When each switch counts as open. With a leg out of use the other two are in series, and share the blame."""
    times = dict.fromkeys(SWITCHES[: 2 * scene.drive.machine.phases], math.inf) | effects_s
    unused = {*scene.idle, *effects_s}
    if scene.drive.machine.neutrals == "isolated":
        for switch, time in effects_s.items():
            for out, partner in (return_path(switch), return_path(switch)[::-1]):
                if out in unused and opposite(out) in unused:
                    times[partner] = min(
                        times[partner], max(time, effects_s.get(out, 0), effects_s.get(opposite(out), 0))
                    )
    return np.array(list((times | dict.fromkeys(scene.idle, math.nan)).values()))
