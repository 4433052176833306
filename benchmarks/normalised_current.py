"""The textbook peer: each phase current over the vector's length, averaged over the last cycle.

A mean beyond the threshold names the switch of the lost sign; a mean magnitude near zero names the leg. It is told the
true period, which the locator has to find, and it ignores currents under a twentieth of the highest.
"""

import numpy as np

from shaftline.switches import SWITCHES

MEAN_THRESHOLD = 0.2  # one open switch gives about 0.32 in its own phase and 0.16 in the others
LEG_THRESHOLD = 0.2  # a sound phase gives 0.64


def normalised_current_rule(currents, rate_hz, period_s):
    """When each blamed switch was first blamed. `period_s` is one value, or one for each sample."""
    length = currents.shape[1]
    ends = np.arange(1, length + 1)
    widths = np.broadcast_to(np.clip(np.round(np.asarray(period_s) * rate_hz), 1, length + 1).astype(int), length)
    starts = np.maximum(ends - widths, 0)

    def last_cycle_mean(values):
        sums = np.concatenate([np.zeros((len(values), 1)), values.cumsum(axis=1)], axis=1)
        return (sums[:, ends] - sums[:, starts]) / widths

    blamed = {}
    for first in range(0, len(currents), 3):
        one_set = currents[first : first + 3]
        magnitude = np.sqrt(2 * np.square(one_set).mean(axis=0, keepdims=True)) + 1e-12
        judged = (ends >= widths) & (last_cycle_mean(magnitude)[0] > magnitude.max() / 20)
        mean = last_cycle_mean(one_set / magnitude)
        leg_lost = last_cycle_mean(np.abs(one_set) / magnitude) < LEG_THRESHOLD
        for phase in range(3):
            for side, sign in enumerate((-1, 1)):
                alarm = judged & ((sign * mean[phase] > MEAN_THRESHOLD) | leg_lost[phase])
                if alarm.any():
                    blamed[SWITCHES[2 * (first + phase) + side]] = alarm.argmax() / rate_hz
    return blamed
