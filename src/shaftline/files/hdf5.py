"""HDF5, streamed. MAT files of version 7.3 are HDF5 too, with MATLAB's texts and structures encoded in it."""

import math
from contextlib import suppress
from typing import Any

import h5py
import numpy as np

from shaftline.files.arrays import groups_in
from shaftline.files.facts import meaning
from shaftline.files.stored import Stored

_SMALL = 4096  # values; more than this is read only when asked for
_DEEPEST = 24


def read(path: str, kind: str = "HDF5") -> Stored:
    return Stored(kind, groups_in(path, _tree(h5py.File(path, "r"), ())))


def _tree(item: Any, parents: tuple[Any, ...]) -> Any:
    """A group as a dictionary of its attributes and members. Links to other files are not followed."""
    if item in parents or len(parents) > _DEEPEST or "MATLAB_object_decode" in item.attrs:
        return None
    parents = (*parents, item)
    if isinstance(item, h5py.Dataset):
        return _dataset(item, parents)
    if not isinstance(item, h5py.Group):
        return None
    names = [name for name in item if name[0] != "#" and isinstance(item.get(name, getlink=True), h5py.HardLink)]
    members = {name: _tree(item[name], parents) for name in names}
    if (
        item.attrs.get("MATLAB_class") == b"struct"
        and names
        and all("MATLAB_class" not in item[n].attrs for n in names)
    ):
        return [dict(zip(members, fields, strict=True)) for fields in zip(*members.values(), strict=True)]
    return _attributes(item) | members


def _dataset(dataset: h5py.Dataset, parents: tuple[Any, ...]) -> Any:
    if dataset.shape is None or dataset.external or dataset.is_virtual or dataset.attrs.get("MATLAB_empty"):
        return None
    size = math.prod(dataset.shape)
    if dataset.attrs.get("MATLAB_class") == b"char":
        rows: Any = np.atleast_2d(dataset[()]).T if size <= _SMALL else []
        texts = [row.astype("<u2").tobytes().decode("utf-16-le", errors="replace") for row in rows]
        return texts[0] if len(texts) == 1 else texts
    if h5py.check_ref_dtype(dataset.dtype):
        return [_tree(dataset.file[link], parents) for link in dataset[()].flat if link] if size <= _SMALL else None
    data = np.asarray(dataset[()]) if size <= _SMALL else dataset
    attributes = _attributes(dataset)
    is_described = size > 1 and any(meaning(key)[0] or "column" in key.lower() for key in attributes)
    return attributes | {"data": data} if is_described else data


def _attributes(item: Any) -> dict[str, Any]:
    """Single values and lists of texts. Arrays of numbers among the attributes are no signals."""
    attributes = {}
    for key in item.attrs:
        with suppress(OSError, TypeError):  # a type that h5py cannot represent
            value = np.asarray(item.attrs[key])
            if not key.startswith(("MATLAB_", "H5PATH")) and (value.size == 1 or value.dtype.kind in "SUO"):
                attributes[key] = value
    return attributes
