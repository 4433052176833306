"""The closed loop on the ship's drive at half torque: the worst of all single faults, and of all second faults.

python benchmarks/healing.py
"""

import numpy as np

from shaftline.advice import NEUTRALS, STRATEGIES
from shaftline.healing.loop import heal
from shaftline.healing.stages import stages
from shaftline.simulation.drive import preset
from shaftline.switches import SWITCHES

PERIOD_S = 1 / (50 * 0.5**0.5)  # half torque turns the propeller at 71 % of its speed
FAULT_S = 4 * PERIOD_S


def run(strategy, neutrals, open_at_s, seed):
    drive = preset(machine={"neutrals": neutrals}, control={"mode": "torque", "command_pu": 0.5}, open_at_s=open_at_s)
    return heal(drive, strategy=strategy, duration_s=max(open_at_s.values()) + 5.1 * PERIOD_S, seed=seed)


def main():
    print("strategy    neutrals  torque error  loss error  ripple  times less  second fault: found, worst cycles")
    for neutrals in NEUTRALS:
        for strategy in STRATEGIES:
            singles, delays = [], []
            for seed, switch in enumerate(SWITCHES):
                healing = run(strategy, neutrals, {switch: FAULT_S}, seed)
                (sound, unhealed, healed), applied = stages(healing), healing.changes[-1].strategy
                torque_error = healed.torque_nm / (0.5 * healing.drive.machine.rated_torque_nm) - 1
                loss_error = healed.copper_loss_w / sound.copper_loss_w / applied.copper_loss_pu - 1
                singles.append(
                    np.abs([torque_error, loss_error, healed.ripple_pu, healed.ripple_pu / unhealed.ripple_pu])
                )

                second = SWITCHES[(seed * 5 + 3) % 12]
                if second not in (switch, *applied.idle_switches):
                    changes = run(strategy, neutrals, {switch: FAULT_S, second: 2 * FAULT_S}, seed).changes
                    found = len(changes) == 2 and second in changes[1].open_switches
                    delays.append((changes[1].at_s - 2 * FAULT_S) / PERIOD_S if found else np.nan)
            torque, loss, ripple, ratio = np.max(singles, axis=0)
            print(
                f"{strategy:12}{neutrals:10}{torque:12.1%}{loss:12.1%}{ripple:8.1%}{1 / ratio:12.0f}"
                f"  {np.isfinite(delays).sum()} of {len(delays)}, {np.nanmax(delays):.2f}"
            )


if __name__ == "__main__":
    main()
