"""The switch locator's accuracy, delay and false alarms, beside the normalised-current rule.

python benchmarks/locator.py [--seed N] [--only accuracy|delay|hard|old|alarms|measured]

Training draws its drives from seed 0 and the thresholds were set on seeds 1 to 4. The default draws others.
"""

import csv
import math
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import typer
from normalised_current import normalised_current_rule

import shaftline
from shaftline.diagnosis.locator import SwitchLocator
from shaftline.parallel import parallel_map
from shaftline.simulation.drive import DriveSimulator
from shaftline.simulation.drive.variety import log_uniform, single_and_double_faults, with_observer
from shaftline.switches import SWITCHES
from shaftline.training.locator.scenes import cruising_scene, manoeuvring_scene, with_blocked_pulses, with_faults
from shaftline.windings import PHASES

SHARED = Path(__file__).parents[2] / "shared" / "data"
MOST_RIPPLE_PU = 0.4  # more, once aliased, is louder than the noise that a row states; those drives get their own row


def ripple_pu(drive):
    """Peak-to-peak PWM ripple at worst, over the rated current."""
    machine, inverter = drive.machine, drive.inverter
    inductance_h = machine.inductance_xy_h if machine.phases == 6 else machine.inductance_d_h
    return inverter.dc_voltage_v / (8 * inverter.switching_hz * inductance_h * machine.rated_current_a)


def noisy(random, currents, rms, snr_db):
    return currents + random.normal(0, rms * 10 ** (-snr_db / 20), currents.shape)


def recording_of(currents, rate_hz, *, two_probes=False):
    probes = [probe for probe in range(len(currents)) if not (two_probes and probe % 3 == 2)]
    return shaftline.Recording(currents[probes], rate_hz=rate_hz, channels=[PHASES[probe] for probe in probes])


def random_load(random, torque_pu, samples_per_cycle):
    return {"torque_pu": random.uniform(*torque_pu), "samples_per_cycle": log_uniform(random, *samples_per_cycle)}


def fault_cases(phases, choices, count):
    return [(index, phases, fault) for index, fault in enumerate(islice(cycle(choices), count))]


def fault_case(case, *, seed, torque_pu, samples_per_cycle, snr_db, observer=False, heavy_ripple=False):
    """A steady drive whose switches open after four to five of its twelve cycles. Half have two probes a set."""
    index, phases, fault = case
    random = np.random.default_rng([seed, phases, index])
    load = random_load(random, torque_pu, samples_per_cycle)
    scenes = (cruising_scene(random, phases=phases, cycles=12, **load) for _ in range(1000))
    scene = next(scene for scene in scenes if (ripple_pu(scene.drive) > MOST_RIPPLE_PU) == heavy_ripple)
    if observer:
        scene = replace(scene, drive=with_observer(random, scene.drive))
    fault_s, rate_hz = random.uniform(4, 5) * scene.period_s, scene.drive.sensors.rate_hz
    scene = with_faults(scene, dict.fromkeys(fault, fault_s))
    clean = scene.currents()
    currents = noisy(random, clean, clean[:, : int(fault_s * rate_hz)].std(), snr_db)
    diagnosis = shaftline.diagnose(recording_of(currents, rate_hz, two_probes=random.random() < 0.5))
    ours = {found.switch: found.detected_s for found in diagnosis.open_switches}
    effects_s = scene.first_effects_s(clean)

    def score(blamed):
        found = [switch for switch in fault if switch in blamed]
        return {
            "exact": set(blamed) == set(fault),
            "wrong": bool(set(blamed) - set(fault)),
            "from_effect": [(blamed[switch] - effects_s[switch]) / scene.period_s for switch in found],
            "from_onset": [(blamed[switch] - fault_s) / scene.period_s for switch in found],
        }

    onset_errors = [
        abs(s.onset_s - effects_s[s.switch]) / scene.period_s for s in diagnosis.open_switches if s.switch in fault
    ]
    return {
        "shaftline": score(ours) | {"called_healthy": diagnosis.status == "healthy", "onset_errors": onset_errors},
        "rule": score(normalised_current_rule(currents, rate_hz, scene.period_s)),
    }


def faults(title, phases, choices, count, jobs, **conditions):
    cases = fault_cases(phases, choices, count)
    results = list(parallel_map(partial(fault_case, **conditions), cases, description=title, jobs=jobs))
    print(f"{title}, {phases} phases, {count} simulated drives")
    for name in ("shaftline", "rule"):
        scores = [result[name] for result in results]
        from_effect, from_onset = (np.concatenate([s[key] for s in scores]) for key in ("from_effect", "from_onset"))
        print(
            f"  {name:10} exact {np.mean([s['exact'] for s in scores]):.2%}, "
            f"a sound switch blamed {np.mean([s['wrong'] for s in scores]):.2%}, "
            f"median delay {np.median(from_effect):.3f} cycle from the first effect, "
            f"from the opening at worst {from_onset.max():.2f} and within one cycle {np.mean(from_onset <= 1):.2%}"
        )
    ours = [result["shaftline"] for result in results]
    onset_error = np.median(np.concatenate([score["onset_errors"] for score in ours]))
    print(
        f"  ours: {sum(s['called_healthy'] for s in ours)} called healthy, median onset error {onset_error:.3f} cycle"
    )


def old_fault_case(case, *, seed):
    """The capture is the last ten of sixteen cycles, and the switches opened in the second."""
    index, phases, fault = case
    random = np.random.default_rng([seed, 2, phases, index])
    load = random_load(random, (0.2, 1), (16, 200))
    scene = cruising_scene(random, phases=phases, cycles=16, **load)
    scene, rate_hz = with_faults(scene, dict.fromkeys(fault, scene.period_s)), scene.drive.sensors.rate_hz
    clean = scene.currents()[:, round(6 * scene.period_s * rate_hz) :]
    currents = noisy(random, clean, clean.std(), 20)
    diagnosis = shaftline.diagnose(recording_of(currents, rate_hz))
    ours, rule = set(diagnosis.blamed), set(normalised_current_rule(currents, rate_hz, scene.period_s))
    return ours == set(fault), bool(ours - set(fault)), diagnosis.status == "healthy", rule == set(fault)


def old_faults(phases, seed, jobs, count=312):
    cases = fault_cases(phases, single_and_double_faults(phases), count)
    results = parallel_map(partial(old_fault_case, seed=seed), cases, description="Old faults", jobs=jobs)
    exact, wrong, healthy, rule = np.sum(list(results), axis=0)
    print(f"Faults older than the capture, {phases} phases, {count} simulated drives")
    print(
        f"  shaftline  exact {exact / count:.2%}, a sound switch blamed {wrong / count:.2%}, {healthy} called healthy"
    )
    print(f"  rule       exact {rule / count:.2%}")


def manoeuvre_case(index, *, seed):
    """Running time is when the drive turns at 5 % of rated speed or more and carries 5 % of rated current or more."""
    random = np.random.default_rng([seed, 0, index])
    scene = manoeuvring_scene(
        random, phases=random.choice([3, 6]).item(), samples_per_cycle=log_uniform(random, 16, 200), cycles=300
    )
    machine, rate_hz = scene.drive.machine, scene.drive.sensors.rate_hz
    simulator = DriveSimulator(scene.drive, seed=scene.seed, keep_trace=True)
    clean = simulator.advance(round(scene.duration_s * rate_hz)).samples
    times_s = np.arange(clean.shape[1]) / rate_hz
    speed_pu = np.abs(np.interp(times_s, simulator.trace.time_s, simulator.trace.speed_rpm)) / machine.rated_speed_rpm
    running = (speed_pu >= 0.05) & (np.sqrt(2 * np.square(clean).mean(axis=0)) >= 0.05 * machine.rated_current_a)
    currents = noisy(random, clean, clean.std(), random.uniform(20, 40))

    recording = recording_of(currents, rate_hz, two_probes=random.random() < 0.5)
    locator = SwitchLocator(recording.header)
    judged, size = np.zeros(len(running), bool), round(scene.period_s * rate_hz / 4)
    for number, block in enumerate(recording.blocks(size)):
        before_s = locator.judged_s
        locator.feed(block)
        end = (number + 1) * size
        judged[max(end - round((locator.judged_s - before_s) * rate_hz), 0) : end] = True
    diagnosis = locator.diagnosis()
    return {
        "duration_s": scene.duration_s,
        "running_s": running.sum() / rate_hz,
        "judged_s": (judged & running).sum() / rate_hz,
        "status": "fault" if any(finding.status == "fault" for finding in diagnosis.findings) else diagnosis.status,
        "rule": bool(normalised_current_rule(currents, rate_hz, scene.period_s / np.maximum(speed_pu, 0.01))),
    }


def false_alarms(seed, jobs, count=600):
    runs = list(parallel_map(partial(manoeuvre_case, seed=seed), range(count), description="Manoeuvres", jobs=jobs))
    total = {key: sum(run[key] for run in runs) for key in ("duration_s", "running_s", "judged_s", "rule")}
    statuses = [run["status"] for run in runs]
    print(f"Healthy manoeuvres, {count} simulated drives, {total['duration_s'] / 3600:.2f} h")
    print(
        f"  shaftline  falsely alarmed {statuses.count('fault')}, undetermined {statuses.count('undetermined')}, "
        f"running time judged {total['judged_s'] / total['running_s']:.1%}"
    )
    print(f"  rule       falsely alarmed {total['rule']}")


def blocked_case(index, *, seed):
    random = np.random.default_rng([seed, 1, index])
    load = random_load(random, (0.2, 1), (16, 200))
    scene = cruising_scene(random, phases=random.choice([3, 6]).item(), cycles=12, **load)
    off_s, rate_hz = random.uniform(6, 7) * scene.period_s, scene.drive.sensors.rate_hz
    clean = with_blocked_pulses(random, scene, off_s).currents()
    currents = noisy(random, clean, clean[:, : int(off_s * rate_hz)].std(), random.uniform(20, 40))
    diagnosis = shaftline.diagnose(recording_of(currents, rate_hz, two_probes=random.random() < 0.5))
    named = any(finding.status == "fault" for finding in diagnosis.findings)
    return named, diagnosis.status == "fault", bool(normalised_current_rule(currents, rate_hz, scene.period_s))


def blocked_pulses(seed, jobs, count=600):
    runs = parallel_map(partial(blocked_case, seed=seed), range(count), description="Blocked pulses", jobs=jobs)
    named, faults, rule = np.sum(list(runs), axis=0)
    print(f"Sound drives, or one of their two inverters, switched off under load, {count} simulated drives")
    print(f"  shaftline  falsely alarmed {named}, of which {faults} were not withdrawn")
    print(f"  rule       falsely alarmed {rule}")


def outside_files():
    """The rule gets the manifest's period, or else that of the strongest line before any fault."""
    for folder in (SHARED / "inverter", SHARED / "foreign-drives"):
        rows, right = list(csv.DictReader((folder / "manifest.csv").read_text().splitlines())), [0, 0]
        for row in rows:
            recording = shaftline.read(folder / row["file"])
            currents, rate_hz, truth = recording.samples, recording.rate_hz, row["open_switches"].split()
            currents = currents if len(currents) == 3 else np.vstack([currents, -currents.sum(axis=0)])
            onsets_s = [float(onset) for onset in row["onset_s"].split()]
            sound = currents[0, : int(min(onsets_s, default=recording.duration_s) * rate_hz)]
            line = np.abs(np.fft.rfft(sound - sound.mean(), 8 * len(sound))).argmax()
            period_s = float(row.get("period_s") or 8 * len(sound) / line / rate_hz)
            ours = {found.switch: found.detected_s for found in shaftline.diagnose(recording).open_switches}
            for column, blamed in enumerate((ours, normalised_current_rule(currents, rate_hz, period_s))):
                right[column] += set(blamed) == set(truth)
                if truth:
                    delays = {
                        s: round(float(blamed.get(s, math.nan) - at) / period_s, 2)
                        for s, at in zip(truth, cycle(onsets_s))
                    }
                    print(
                        f"  {row['file']:20}{('shaftline', 'rule')[column]:10} {sorted(blamed)}, cycles late {delays}"
                    )
        print(f"{folder.name}: of {len(rows)} files shaftline gets {right[0]} right and the rule {right[1]}")


def main(seed: int = 5, only: str | None = None, jobs: int | None = None):
    wide = {"seed": seed, "samples_per_cycle": (16, 200), "snr_db": 20}
    for phases in (3, 6):
        every, singles = single_and_double_faults(phases), [(switch,) for switch in SWITCHES[: 2 * phases]]
        if only in (None, "accuracy"):
            faults("Single and double faults", phases, every, 1638, jobs, torque_pu=(0.2, 1), **wide)
        if only in (None, "delay"):
            fine = {"seed": seed, "samples_per_cycle": (100, 200), "snr_db": 30}
            faults("Single faults, finely sampled", phases, singles, 600, jobs, torque_pu=(0.2, 1), **fine)
        if only in (None, "hard"):
            faults("Light load", phases, every, 312, jobs, torque_pu=(0.05, 0.2), **wide)
            faults("Heavy ripple", phases, every, 312, jobs, torque_pu=(0.2, 1), heavy_ripple=True, **wide)
            faults("Flux observer", phases, every, 312, jobs, torque_pu=(0.2, 1), observer=True, **wide)
            faults("Braking", phases, every, 312, jobs, torque_pu=(-1, -0.2), **wide)
        if only in (None, "old"):
            old_faults(phases, seed, jobs)
    if only in (None, "alarms"):
        false_alarms(seed, jobs)
        blocked_pulses(seed, jobs)
    if only in (None, "measured") and SHARED.is_dir():
        outside_files()


if __name__ == "__main__":
    typer.run(main)
