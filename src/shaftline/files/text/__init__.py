"""Delimited text from any instrument: one finder of the numeric block, and Arrow to parse it."""
