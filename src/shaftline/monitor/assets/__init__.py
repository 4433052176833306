"""The things that are watched. Each turns its sources' blocks into alarms and a state."""
