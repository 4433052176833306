"""Current references that keep a faulty six-phase drive running."""

from shaftline.recovery.export import export_references
from shaftline.recovery.strategies import ROTOR_ANGLES_RAD, recover, references

__all__ = ["ROTOR_ANGLES_RAD", "export_references", "recover", "references"]
