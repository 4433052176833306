"""Simulated drives and thrusters. Nothing outside this package imports Numba."""
