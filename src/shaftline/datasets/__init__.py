"""Labelled collections of recordings."""
