"""Labelled collections of recordings."""

from shaftline.datasets.examples import DataSet, Example, is_healthy, open_sensors
from shaftline.datasets.reading import read_dataset
from shaftline.datasets.writing import write_dataset

__all__ = ["DataSet", "Example", "is_healthy", "open_sensors", "read_dataset", "write_dataset"]
