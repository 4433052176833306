"""The closed loop on the ship's drive at half torque: the worst of all single faults, and of all second faults.

python benchmarks/healing.py [--seed N]

The seed draws the sensors' errors and the angle of each second fault. Seeds 0 to 2 were used in development.
"""

from functools import partial

import numpy as np
import typer

from shaftline.advice import NEUTRALS, STRATEGIES
from shaftline.healing.loop import heal
from shaftline.healing.stages import stages
from shaftline.parallel import parallel_map
from shaftline.simulation.drive import preset
from shaftline.switches import SWITCHES

PERIOD_S = 1 / (50 * 0.5**0.5)  # half torque turns the propeller at 71 % of its speed
FAULT_S = 4 * PERIOD_S


def case(switch, *, strategy, neutrals, seed):
    """How well this fault is healed, and the delay of each second one: NaN if it is missed or another is blamed."""
    random = np.random.default_rng([seed, SWITCHES.index(switch)])
    drive = preset(machine={"neutrals": neutrals}, control={"mode": "torque", "command_pu": 0.5})

    def run(open_at_s):
        duration_s, sensors = max(open_at_s.values()) + 5.1 * PERIOD_S, int(random.integers(1 << 30))
        return heal(drive.changed({"open_at_s": open_at_s}), strategy=strategy, duration_s=duration_s, seed=sensors)

    healing = run({switch: FAULT_S})
    (sound, unhealed, healed), applied = stages(healing), healing.changes[-1].strategy
    torque_error = healed.torque_nm / (0.5 * drive.machine.rated_torque_nm) - 1
    loss_error = healed.copper_loss_w / sound.copper_loss_w / applied.copper_loss_pu - 1

    delays = []
    for second in (other for other in SWITCHES if other not in (switch, *applied.idle_switches)):
        second_s = random.uniform(8, 9) * PERIOD_S
        changes = run({switch: FAULT_S, second: second_s}).changes
        found = len(changes) == 2 and second in changes[1].open_switches
        delays.append((changes[1].at_s - second_s) / PERIOD_S if found else np.nan)
    return np.abs([torque_error, loss_error, healed.ripple_pu, healed.ripple_pu / unhealed.ripple_pu]), delays


def main(seed: int = 3, jobs: int | None = None):
    print("strategy    neutrals  torque error  loss error  ripple  times less  second fault: found, worst cycles")
    for neutrals in NEUTRALS:
        for strategy in STRATEGIES:
            work = partial(case, strategy=strategy, neutrals=neutrals, seed=seed)
            singles, delays = zip(*parallel_map(work, SWITCHES, description=strategy, jobs=jobs), strict=True)
            (torque, loss, ripple, ratio), delays = np.max(singles, axis=0), np.concatenate(delays)
            print(
                f"{strategy:12}{neutrals:10}{torque:12.1%}{loss:12.1%}{ripple:8.1%}{1 / ratio:12.0f}"
                f"  {np.isfinite(delays).sum()} of {len(delays)}, {np.nanmax(delays):.2f}"
            )


if __name__ == "__main__":
    typer.run(main)
