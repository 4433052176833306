"""Files without times that hold a whole multiple of their header's count: several acquisitions, end to end."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from shaftline.files.stored import Chunk, Group

_SHORTEST = 16  # samples; a logger that writes fewer at a time is not making separate acquisitions
_TELLING_SEAMS = 3  # fewer could line up by chance


def split_acquisitions(group: Group, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Mark the start of each acquisition. Only a file that outruns its header is read twice to find out."""
    stated, seen, is_joined = group.stated_samples or 0, 0, None
    for chunk in chunks:
        count = chunk.values.shape[1]
        if is_joined is None and _SHORTEST <= stated < seen + count:
            is_joined = _is_joined(group, stated)
        if is_joined:
            for first, end in pairwise(sorted({0, *range(-seen % stated, count, stated), count})):
                yield Chunk(chunk.values[:, first:end], restarts=(seen + first) % stated == 0)
        else:
            yield chunk
        seen += count


def _is_joined(group: Group, stated: int) -> bool:
    """A logger that appends without a pause states its buffer's size; then a smooth signal shows no seams."""
    seen, before = 0, None
    seams, roughness, sums, squares = np.zeros((4, len(group.channels)))
    for chunk in group.chunks():
        if chunk.restarts is not None:  # segments with headers of their own
            return False
        values = np.nan_to_num(chunk.values, posinf=0, neginf=0)
        steps = np.diff(values, prepend=values[:, :1] if before is None else before)
        seams = np.maximum(seams, np.abs(steps[:, -seen % stated :: stated]).max(axis=1, initial=0))
        roughness, sums, squares = roughness + (steps**2).sum(1), sums + values.sum(1), squares + (values**2).sum(1)
        seen, before = seen + values.shape[1], values[:, -1:]
    usual_steps = np.sqrt(roughness / seen)
    is_smooth = np.any(usual_steps**2 < 0.1 * (squares / seen - (sums / seen) ** 2))
    is_seamless = seen > _TELLING_SEAMS * stated and is_smooth and np.all(seams <= 4 * usual_steps)
    return seen % stated == 0 and not is_seamless
