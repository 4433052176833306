"""Choosing channels: the ones a user names, and the phase currents among the rest."""

from shaftline.channels.phases import phase_currents
from shaftline.channels.selection import ChannelChoice, select

__all__ = ["ChannelChoice", "phase_currents", "select"]
