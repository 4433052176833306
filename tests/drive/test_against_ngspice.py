"""The same machine, bridge and gate signals, solved as a circuit by ngspice."""

import os
import shutil
import subprocess
from itertools import combinations

import numpy as np
import pytest

from shaftline.recording import Recording
from shaftline.simulation.drive import DriveSimulator, preset
from shaftline.windings import AXES_RAD, PHASES

DURATION_S, EDGE_S = 0.03, 1e-8

pytestmark = pytest.mark.skipif(not shutil.which("ngspice") and not os.environ.get("CI"), reason="needs ngspice")


def gate(intervals, opens_at_s):
    points = [(0, int(intervals[0][0] == 0))]
    for start, end in intervals:
        end = min(end, opens_at_s)
        if end - start > 2 * EDGE_S:
            points += [(start, 0), (start + EDGE_S, 1)] * (start > 0) + [(end, 1), (end + EDGE_S, 0)]
    return "PWL(" + "\n+ ".join(f"{time:.10f} {level}" for time, level in points) + ")"


def netlist(drive, trace, start_a, output):
    machine, period, dead = drive.machine, 1 / drive.inverter.switching_hz, drive.inverter.dead_time_s
    count, speed = machine.phases, machine.rated_speed_rad_s
    axes, leakage, emf_v = np.array(AXES_RAD[:count]), machine.inductance_xy_h, speed * machine.flux_wb
    inductance = leakage * np.eye(count) + (machine.inductance_d_h - leakage) * 2 / count * np.cos(axes - axes[:, None])
    lines = ["drive", f"Vdc top 0 {drive.inverter.dc_voltage_v}"]
    for leg, phase in enumerate(PHASES[:count]):
        rises, falls = (trace.time_s + (1 + sign * trace.duty[:, leg]) / 2 * period for sign in (-1, 1))
        upper = list(zip((rises + dead).tolist(), falls.tolist(), strict=True))
        lower = list(zip([0, *(falls + dead).tolist()], [*rises.tolist(), 1], strict=True))
        neutral = "star0" if machine.neutrals == "joined" else f"star{leg // 3}"
        lines += [
            f"Vu{phase} gu{phase} 0 {gate(upper, drive.open_at_s.get(phase + '+', 1))}",
            f"Vl{phase} gl{phase} 0 {gate(lower, drive.open_at_s.get(phase + '-', 1))}",
            f"Su{phase} top pole{phase} gu{phase} 0 igbt",
            f"Sl{phase} pole{phase} 0 gl{phase} 0 igbt",
            f"Du{phase} pole{phase} top freewheel",
            f"Dl{phase} 0 pole{phase} freewheel",
            f"R{phase} pole{phase} coil{phase} {machine.resistance_ohm}",
            f"L{phase} coil{phase} emf{phase} {inductance[leg, leg]} ic={start_a[leg]}",
            f"Ve{phase} emf{phase} {neutral} SIN(0 {emf_v} {speed / 2 / np.pi} 0 0 {180 - np.degrees(axes[leg])})",
        ]
    for first, second in combinations(range(count), 2):
        coupling = inductance[first, second] / inductance[0, 0]
        lines.append(f"K{first}{second} L{PHASES[first]} L{PHASES[second]} {coupling:.9f}")
    currents = " ".join(f"i(Ve{phase})" for phase in PHASES[:count])
    lines += [".model igbt SW(Ron=1m Roff=100k Vt=0.5)", ".model freewheel D(Is=1e-6 N=0.2 Rs=1m)"]
    lines += [".options method=gear rshunt=1e7 abstol=1e-6", f".tran 2u {DURATION_S} 0 2u uic"]
    return "\n".join(
        [*lines, ".control", "run", "set wr_singlescale", f"wrdata {output} {currents}", "quit", ".endc", ".end", ""]
    )


@pytest.mark.parametrize(
    ("machine", "torque_pu", "switches"),
    [
        ({"phases": 3}, 0.7, "A+"),
        ({"phases": 3}, 0.7, "B- C-"),
        ({"phases": 3}, -0.7, "A+ A-"),
        ({"phases": 6}, 0.7, "A+ Y-"),
        ({"phases": 6, "neutrals": "joined"}, 0.7, "X+"),
    ],
)
def test_faulted_currents_agree_within_two_percent(tmp_path, machine, torque_pu, switches):
    drive = preset(
        machine=machine | {"resistance_ohm": 0.15},
        inverter={"switching_hz": 5000},
        load={"held_speed_pu": 1},
        control={"mode": "torque", "command_pu": torque_pu, "current_bandwidth_hz": 200},
        sensors={
            "rate_hz": 1e5,
            "noise_pu": 0,
            "offset_pu": 0,
            "gain_error_pu": 0,
            "clock_error_ppm": 0,
            "random_start": False,
        },
        open_at_s={switches: 0.00413},
    )
    simulator = DriveSimulator(drive, duration_s=DURATION_S, keep_trace=True)
    ours = Recording.from_source(simulator)
    (tmp_path / "drive.cir").write_text(netlist(drive, simulator.trace, ours.samples[:, 0], "currents.txt"))
    subprocess.run(["ngspice", "-b", "drive.cir"], cwd=tmp_path, capture_output=True, check=True)

    times_s, *solved = np.loadtxt(tmp_path / "currents.txt").T
    assert times_s[-1] == pytest.approx(DURATION_S)
    theirs = np.array([np.interp(ours.times_s, times_s, current) for current in solved])
    error = np.linalg.norm(ours.samples - theirs) / np.linalg.norm(theirs)
    print(f"{switches}: {error:.2%}")
    assert error < 0.02
