"""Torque and loss before a fault, with it, and once healed."""

from dataclasses import dataclass

import numpy as np

from shaftline.healing.loop import HealedRun
from shaftline.simulation.drive import Trace

SETTLING_CYCLES = 3  # from the opening of the switch
MEASURED_CYCLES = 2


@dataclass(frozen=True)
class Stage:
    name: str
    from_s: float
    torque_nm: float
    ripple_pu: float  # peak to peak of the PWM periods' mean torques, over their mean
    copper_loss_w: float


def stages(run: HealedRun) -> list[Stage]:
    """Each over two cycles: the last before the first fault, and those that begin three after the last fault.

    A stage that does not fit in the run is left out.
    """
    if not run.drive.open_at_s:
        return []
    first_s, last_s = min(run.drive.open_at_s.values()), max(run.drive.open_at_s.values())
    speed_rpm = abs(np.interp(first_s, run.trace.time_s, run.trace.speed_rpm))
    period_s = 60 / max(speed_rpm * run.drive.machine.pole_pairs, 1e-9)
    span_s, settled_s = MEASURED_CYCLES * period_s, last_s + SETTLING_CYCLES * period_s
    wanted = [("sound", run.trace, first_s - span_s), ("unhealed", run.unhealed_trace, settled_s)]
    wanted += [("healed", run.trace, settled_s)] * any(change.strategy for change in run.changes)
    return [
        _measure(name, trace, at_s, span_s) for name, trace, at_s in wanted if 0 <= at_s <= trace.time_s[-1] - span_s
    ]


def _measure(name: str, trace: Trace, from_s: float, span_s: float) -> Stage:
    first, end = np.searchsorted(trace.time_s, [from_s, from_s + span_s])
    torque = trace.torque_nm[first : end - 1]
    mean = float(torque.mean())
    return Stage(
        name,
        from_s,
        mean,
        float(np.ptp(torque)) / max(abs(mean), 1e-9),
        float(trace.copper_loss_w[first : end - 1].mean()),
    )
