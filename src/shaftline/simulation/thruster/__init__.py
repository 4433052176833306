"""A T200 thruster in a pool, with a current sensor and a hydrophone."""

from shaftline.simulation.thruster.propeller import CONDITIONS, Propeller
from shaftline.simulation.thruster.rig import RATE_HZ, Rig
from shaftline.simulation.thruster.runs import PAPER_PWM_US, ThrusterRun, thruster_runs

__all__ = ["CONDITIONS", "PAPER_PWM_US", "RATE_HZ", "Propeller", "Rig", "ThrusterRun", "thruster_runs"]
