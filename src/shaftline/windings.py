"""Phase names and winding geometry. Current is positive into the motor."""

import math

PHASES = "ABCXYZ"
SETS = ("ABC", "XYZ")

# Electrical angle of each winding's axis; the second set lies 30 degrees on from the first.
AXES_RAD = tuple(math.radians(degrees) for degrees in (0, 120, 240, 30, 150, 270))
