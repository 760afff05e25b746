"""Planning where the LBP kernels sample; `_ext/lbp_sampling.pxi` explains the layout."""

import functools
import math
import numbers

import numpy as np
from numpy.typing import NDArray

from ._ext import kernels
from .arguments import whole_number

MAX_POINTS = 1024
MAX_RADIUS = 1024
WORD = 32

_COLUMN_STEP = 32  # what the widest build compares at once
_MARGIN_STEP = 8  # keeps rows aligned to whole vectors
_RING_BYTES = 28_000  # most of an L1 cache
_TILE_ROWS = 128

Operator = tuple[int, float]


def checked_operator(points: int, radius: float) -> Operator:
    points = whole_number(points, "P", 1, MAX_POINTS)
    if not isinstance(radius, numbers.Real):
        raise TypeError(f"R must be a number, not {radius!r}")
    if not 0 <= radius <= MAX_RADIUS:
        raise ValueError(f"R must be from 0 to {MAX_RADIUS:,}, not {radius}")
    return points, float(radius)


def uniform_bins(points: int) -> int:
    return points * (points - 1) + 3


def circle(points: int, radius: float) -> NDArray[np.float64]:
    """The samples' (row, column) offsets, rounded as scikit-image rounds them."""
    angles = 2 * np.pi * np.arange(points, dtype=np.float64) / points
    return np.round(np.column_stack([-radius * np.sin(angles), radius * np.cos(angles)]), 5)


@functools.lru_cache(maxsize=128)
def plan_sampling(operators: tuple[Operator, ...], width: int) -> kernels.Sampling:
    """The plan for these operators on images of this width."""
    operators = tuple(checked_operator(*operator) for operator in operators)
    table, offsets, word_count = _share_samples(operators)
    rows, columns = offsets.T
    reach = math.ceil(np.abs(offsets).max())
    margin = _round_up(reach, _MARGIN_STEP)

    between_columns = columns != np.floor(columns)
    blends = np.array(sorted(set(columns[between_columns].tolist())), dtype=np.float64)
    ring_rows = (2 * reach + 1) * (1 + len(blends)) + 2 * len(blends)
    widest = max(_RING_BYTES // (8 * ring_rows) // _COLUMN_STEP, 2) * _COLUMN_STEP
    tile_width = _round_up(math.ceil(width / math.ceil(width / widest)), _COLUMN_STEP)

    blend_places = 2 * margin + (2 + np.searchsorted(blends, columns)) * tile_width
    between_rows = rows != np.floor(rows)
    samples = [
        np.floor(rows),
        np.where(between_columns, blend_places, margin + columns),
        np.where(between_rows | between_columns, between_rows, -1),
    ]
    return kernels.Sampling(
        table,
        np.column_stack(samples).astype(np.int32),
        np.concatenate([rows, np.floor(rows)]),
        blends,
        np.floor(blends).astype(np.int32),
        word_count=word_count,
        bin_count=sum(uniform_bins(points) for points, _ in operators),
        reach=reach,
        margin=margin,
        tile_width=tile_width,
        tile_height=max(_TILE_ROWS, 16 * reach),
    )


def _share_samples(operators: tuple[Operator, ...]) -> tuple[NDArray[np.int32], NDArray[np.float64], int]:
    """The kernels' table of operators, the samples to take, and the words that their patterns fill.

    (8, 2) takes no samples beside (16, 2): its pattern is every second bit of that one.
    """
    offsets: list[NDArray[np.float64]] = []
    sampled: dict[Operator, tuple[int, int]] = {}
    word_count = 0
    for points, radius in sorted(set(operators), reverse=True):
        if 2 * points > WORD or (2 * points, radius) not in sampled:
            sampled[points, radius] = sum(map(len, offsets)), word_count
            offsets.append(circle(points, radius))
            word_count += math.ceil(points / WORD)

    table, first_bin = [], 0
    for points, radius in operators:
        first_sample, word = sampled.get((points, radius)) or (-1, sampled[2 * points, radius][1])
        table.append((points, first_sample, word, first_bin))
        first_bin += uniform_bins(points)
    return np.array(table, dtype=np.int32), np.concatenate(offsets), word_count


def _round_up(size: int, step: int) -> int:
    return math.ceil(size / step) * step
