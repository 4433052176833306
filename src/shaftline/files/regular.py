"""From samples as stored to finite, evenly spaced blocks, with every gap marked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from shaftline.errors import InputError, warn
from shaftline.files.acquisitions import split_acquisitions
from shaftline.files.steps import context_rows, fit_even, uneven_breaks
from shaftline.files.stored import Chunk, Group, joined
from shaftline.files.timing import Timing
from shaftline.recording import BLOCK_SAMPLES, Block, Floats

_OVER_RANGE = 9e37  # SCPI instruments write 9.9e37 for an overload
_GAPS_KEPT = 100
_LONGEST_STRETCH = 1000  # resampled rows for each stored one


@dataclass
class Tally:
    """What one pass over a group met with. `gaps` holds the first few, each as the times at its two ends."""

    rows: int = 0
    samples: int = 0
    over_range: int = 0
    resampled: bool = False
    gap_count: int = 0
    gaps: list[tuple[float, float]] = field(default_factory=list)


def regular_blocks(path: str, group: Group, timing: Timing, tally: Tally, chunks: Iterator[Chunk]) -> Iterator[Block]:
    """Turn one pass over the group's `chunks` into blocks, noting in `tally` what was met."""
    chunks = _within_range(chunks, tally)
    if group.time_from:
        blocks = _Stamped(path, timing, tally).blocks(chunks)
    else:
        blocks = _counted(split_acquisitions(group, chunks), group.start_s, timing.rate_hz)
    end_s = math.nan
    for block in _without_holes(blocks, timing.rate_hz):
        after_gap = block.after_gap and tally.samples > 0
        if after_gap:
            tally.gap_count += 1
            tally.gaps += [(end_s, block.start_s)][: _GAPS_KEPT - len(tally.gaps)]
        count = block.samples.shape[1]
        tally.samples, end_s = tally.samples + count, block.start_s + count / timing.rate_hz
        for at in range(0, count, BLOCK_SAMPLES):
            samples = block.samples[:, at : at + BLOCK_SAMPLES]
            yield Block(samples, block.start_s + at / timing.rate_hz, after_gap and not at)


def warn_of(path: str, group: Group, tally: Tally) -> None:
    notes = []
    if group.stated_samples and group.stated_samples != tally.rows:
        notes.append(f"its header says {group.stated_samples} samples, but it holds {tally.rows}")
    if tally.gap_count:
        gaps = "1 gap" if tally.gap_count == 1 else f"{tally.gap_count} gaps, the first"
        notes.append(
            f"it has {gaps} at {tally.gaps[0][0]:g} s (missing values, a leap in time or a joined acquisition), "
            "and nothing is computed across a gap"
        )
    if tally.over_range:
        notes.append(f"{tally.over_range} values are over range and count as clipped, so a wider range would be better")
    if notes:
        warn(f"{path}: {'; '.join(notes)}")


def is_over_range(values: Floats) -> np.ndarray:
    return np.abs(values) > _OVER_RANGE


def _within_range(chunks: Iterator[Chunk], tally: Tally) -> Iterator[Chunk]:
    """Put each over-range mark at the furthest that its channel has reached, as a clipping converter would."""
    lows, highs = np.float32(np.nan), np.float32(np.nan)
    for chunk in chunks:
        values = chunk.values
        if not values.size:
            continue
        tally.rows += values.shape[1]
        low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        if is_over_range(np.fmax(-low, high)).any():
            over = is_over_range(values)
            tally.over_range += int(over.sum())
            kept = np.where(over, np.nan, values)
            low, high = np.fmin.reduce(kept, axis=1), np.fmax.reduce(kept, axis=1)
            values = np.where(
                over, np.where(values > 0, np.fmax(highs, high)[:, None], np.fmin(lows, low)[:, None]), kept
            )
        lows, highs = np.fmin(lows, low), np.fmax(highs, high)
        yield chunk._replace(values=values)


def _counted(chunks: Iterator[Chunk], start_s: float, rate_hz: float) -> Iterator[Block]:
    seen = 0
    for chunk in chunks:
        if chunk.start_s is not None:
            start_s, seen = chunk.start_s, 0
        yield Block(chunk.values, start_s + seen / rate_hz, bool(chunk.restarts))
        seen += chunk.values.shape[1]


def _without_holes(blocks: Iterator[Block], rate_hz: float) -> Iterator[Block]:
    broken = False
    for block in blocks:
        whole = np.concatenate([[False], ~np.isnan(block.samples).any(axis=0), [False]])
        (edges,) = (whole[1:] != whole[:-1]).nonzero()
        broken |= block.after_gap
        for first, end in edges.reshape(-1, 2).tolist():
            yield Block(block.samples[:, first:end], block.start_s + first / rate_hz, broken or first > 0)
            broken = False
        broken |= not len(edges) or edges[-1] < block.samples.shape[1]


class _Stamped:
    """Follows time stamps. Rows pass as they are while the stamps are even, and are interpolated where not."""

    def __init__(self, path: str, timing: Timing, tally: Tally) -> None:
        self.path, self.timing, self.tally = path, timing, tally
        self.next_s = math.nan  # when the next sample is due; NaN after a gap

    def blocks(self, chunks: Iterator[Chunk]) -> Iterator[Block]:
        """Each chunk is judged with the last rows of the one before, which wait for it."""
        held: list[Chunk] = []
        done = 0
        stamped = (chunk for chunk in map(_with_stamps, chunks) if chunk.values.size)
        upcoming = next(stamped, None)
        while upcoming is not None:
            (values, times_s, *_), upcoming = joined([*held, upcoming]), next(stamped, None)
            assert times_s is not None
            context = min(context_rows(times_s), BLOCK_SAMPLES)
            end = len(times_s) if upcoming is None else max(done, len(times_s) - context)
            if end > done:
                yield from self._judged(values, times_s, done, end)
            kept = max(0, end - context)
            held, done = [Chunk(values[:, kept:], times_s[kept:])], end - kept

    def _judged(self, values: Floats, times_s: Floats, done: int, end: int) -> Iterator[Block]:
        step_s = 1 / self.timing.rate_hz
        fit = fit_even(times_s, step_s) if self.timing.even else None
        breaks = (fit.breaks if fit else uneven_breaks(times_s)).tolist()
        for first, last in pairwise([0, *breaks, len(times_s)]):
            start, stop = max(first, done), min(last, end)
            if start >= stop:
                continue
            after_gap = start == first
            # The steady clock is kept until it drifts from the stamps by more than they scatter.
            if after_gap or (fit and abs(self.next_s - times_s[start]) > step_s / 2 + 2 * fit.scatter_s):
                self.next_s = float(times_s[start])
            if fit:
                yield Block(values[:, start:stop], self.next_s, after_gap)
                self.next_s += (stop - start) * step_s
            else:
                yield from self._resampled(values[:, first:last], times_s[first:last], times_s[stop - 1], after_gap)

    def _resampled(self, values: Floats, times_s: Floats, until_s: float, after_gap: bool) -> Iterator[Block]:
        rate_hz = self.timing.rate_hz
        count = max(0, math.floor((until_s - self.next_s) * rate_hz + 1e-6) + 1)
        if count > _LONGEST_STRETCH * max(len(times_s), _LONGEST_STRETCH):
            raise InputError(
                f"{self.path}: near {until_s:g} s its steps are far too long to resample at {rate_hz:g} Hz; "
                "give a lower --rate, or export that part apart"
            )
        self.tally.resampled = True
        for at in range(0, count, BLOCK_SAMPLES):
            grid_s = self.next_s + np.arange(at, min(at + BLOCK_SAMPLES, count)) / rate_hz
            samples = np.stack([np.interp(grid_s, times_s, channel) for channel in values])
            yield Block(samples, float(grid_s[0]), after_gap and not at)
        self.next_s += count / rate_hz


def _with_stamps(chunk: Chunk) -> Chunk:
    assert chunk.times_s is not None
    stamped = np.isfinite(chunk.times_s)
    return chunk if stamped.all() else Chunk(chunk.values[:, stamped], chunk.times_s[stamped])
