"""Other drive simulators, each running a magnet machine switched at 10 kHz for a given simulated time."""

import warnings

import numpy as np

SWITCHING_HZ = 10_000


def motulator(duration_s):
    """Our ship's machine with three phases, under current control, with carrier comparison."""
    from motulator.drive import model
    from motulator.drive.control import sm
    from motulator.drive.utils import SynchronousMachinePars

    machine = SynchronousMachinePars(n_p=5, R_s=0.04, L_d=3e-3, L_q=3e-3, psi_f=1.05)
    shaft = model.ExternalRotorSpeed(lambda t: 50 + 0 * t)
    drive = model.Drive(model.VoltageSourceConverter(u_dc=750), model.SynchronousMachine(machine), shaft)
    drive.pwm = model.CarrierComparison()
    limits = sm.CurrentReferenceCfg(machine, max_i_s=144, nom_w_m=314)
    control = sm.CurrentVectorControl(
        machine, limits, T_s=0.5 / SWITCHING_HZ, sensorless=False
    )  # twice a carrier period
    control.ref.tau_M = lambda t: 600
    model.Simulation(drive, control).simulate(t_stop=duration_s)


def gym_electric_motor(duration_s):
    """Its six-phase machine with an averaged converter and no controller, which is less work than switching."""
    import gym_electric_motor as gem

    with warnings.catch_warnings(action="ignore"):
        environment = gem.make("Cont-CC-SIXPMSM-v0", tau=1 / SWITCHING_HZ, constraints=(), visualization=())
        environment.reset()
        for _ in range(round(duration_s * SWITCHING_HZ)):
            environment.step(np.zeros(6))
