"""Diagnosing many recordings at once."""

from shaftline.fleet.batch import diagnose_all, recordings_in

__all__ = ["diagnose_all", "recordings_in"]
