"""MAT files: SciPy reads versions 4 to 7, and h5py version 7.3."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from shaftline.errors import InputError
from shaftline.files.arrays import LOAD_LIMIT_BYTES, groups_in
from shaftline.files.decoding import refuse_larger
from shaftline.files.stored import Stored


def read(path: str) -> Stored:
    with Path(path).open("rb") as file:
        is_hdf5 = file.read(10) == b"MATLAB 7.3"
    if is_hdf5:
        from shaftline.files import hdf5

        stored = hdf5.read(path, "MAT 7.3")
    else:
        from scipy.io import loadmat

        refuse_larger(path, LOAD_LIMIT_BYTES, "MAT before version 7.3", "save it with -v7.3, which streams")
        with warnings.catch_warnings(action="ignore"):  # every MATLAB object is a variable called None
            stored = Stored("MAT", groups_in(path, _plain(loadmat(path, simplify_cells=True, appendmat=False))))
    if not stored.groups:
        raise InputError(
            f"{path}: holds no arrays of samples; MATLAB objects (timeseries, table, Dataset) cannot be read, "
            'so save them as arrays or as "Structure With Time"'
        )
    return stored


def _plain(node: Any) -> Any:
    """Dictionaries, lists and arrays, less MATLAB's objects and bookkeeping."""
    if isinstance(node, dict):
        return {key: _plain(value) for key, value in node.items() if not key.startswith("__")}
    if isinstance(node, np.ndarray) and node.dtype.names:
        return None
    if isinstance(node, list) or (isinstance(node, np.ndarray) and node.dtype.kind == "O"):
        return [_plain(item) for item in (node if isinstance(node, list) else node.flat)]
    return node
