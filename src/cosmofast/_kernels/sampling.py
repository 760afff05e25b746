"""Planning where the LBP kernels sample; `_ext/lbp_tiles.pxi` defines the tables."""

import functools
import math
import numbers

import numpy as np
from numpy.typing import NDArray

from .._ext.build import WIDEST_LANES, kernels
from .arguments import whole_number

MAX_POINTS = 1024
MAX_RADIUS = 1024
WORD = 32

_MAX_TABLE_POINTS = 16  # up to here a table of all patterns' codes fits the cache
_TILE_WIDTH = 256
_TILE_HEIGHT = 64
_SAMPLE = np.dtype(
    [("offset", "f8", 2), ("floor", "i4", 2), ("between", "i4", 2), ("word", "i4"), ("bit", "u4")]
)
_SAMPLE_FIELDS = np.dtype("f8,f8,i4,i4,i4,i4,i4,u4")  # the same, as the kernel's struct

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


def code_count(points: int, method: kernels.Method) -> int:
    """One more than the largest code."""
    uniform = {kernels.Method.UNIFORM: points + 2, kernels.Method.NRI_UNIFORM: uniform_bins(points)}
    return uniform.get(method, 1 << points)


@functools.lru_cache(maxsize=128)
def plan_sampling(
    operators: tuple[Operator, ...],
    height: int,
    width: int,
    counted: kernels.Method | None = None,
    tabled: bool = True,
) -> kernels.Sampling:
    """The plan for these operators on images of this size, for codes or for counting those of one method.

    Counting is quickest if `tabled`, when patterns are looked up as they are counted, and never become codes.
    """
    operators = tuple(checked_operator(*operator) for operator in operators)
    rows, samples, tables = [], [], [np.empty(0, np.uint8)]
    words: dict[Operator, int] = {}
    word_count = 0
    first_bins = np.cumsum(
        [0] + [0 if counted is None else code_count(points, counted) for points, _ in operators]
    )

    def has_table(points: int) -> bool:
        return (
            counted is not None
            and tabled
            and points <= _MAX_TABLE_POINTS
            and code_count(points, counted) <= 256
        )

    for index in sorted(range(len(operators)), key=lambda index: -operators[index][0]):
        points, radius = operators[index]
        # (8, 2) takes no samples beside (16, 2): its pattern is every second bit of that one.
        halved = has_table(2 * points) and (2 * points, radius) in words
        if not halved:
            words[points, radius] = word_count
            samples.append(_samples(points, radius, word_count))
            word_count += math.ceil(points / WORD)
        table = -1
        if counted is not None and has_table(points):
            table = sum(map(len, tables))
            tables.append(_code_table(points, halved, counted))
        rows.append((points, words[points * (1 + halved), radius], first_bins[index], table))

    every_sample = np.concatenate(samples)
    reach = math.ceil(np.abs(every_sample["offset"]).max())
    return kernels.Sampling(
        np.array(rows, np.int32),
        every_sample.view(_SAMPLE_FIELDS),
        _pairs(every_sample),
        np.concatenate(tables),
        word_count=word_count,
        bin_count=first_bins[-1],
        reach=reach,
        tile_height=_even_share(height, max(_TILE_HEIGHT, 2 * reach), 1),
        tile_width=_even_share(width, max(_TILE_WIDTH, 2 * reach), WIDEST_LANES),
    )


def _samples(points: int, radius: float, first_word: int) -> NDArray[np.void]:
    angles = 2 * np.pi * np.arange(points, dtype=np.float64) / points
    samples = np.empty(points, _SAMPLE)
    # Rounded as scikit-image rounds them.
    samples["offset"] = np.round(np.column_stack([-radius * np.sin(angles), radius * np.cos(angles)]), 5)
    samples["floor"] = np.floor(samples["offset"])
    samples["between"] = samples["offset"] != samples["floor"]
    samples["word"] = first_word + np.arange(points) // WORD
    samples["bit"] = 2 ** (np.arange(points, dtype=np.int64) % WORD)
    return samples


def _pairs(samples: NDArray[np.void]) -> NDArray[np.int32]:
    """Samples that the kernel can take together, the upper first. One left over pairs with itself."""
    groups: dict[tuple[bool, float], list[int]] = {}
    for index in np.argsort(samples["offset"][:, 0], kind="stable"):
        sample = samples[index]
        blended = bool(sample["between"].any())
        groups.setdefault((blended, sample["offset"][1] if blended else sample["word"]), []).append(index)
    pairs = [(group[i], group[i : i + 2][-1]) for group in groups.values() for i in range(0, len(group), 2)]
    return np.array(pairs, np.int32)


@functools.cache
def _code_table(points: int, halved: bool, method: kernels.Method) -> NDArray[np.uint8]:
    codes = np.arange(max(2**points, WIDEST_LANES), dtype=np.uint32)
    kernels.pattern_codes(codes, points, method)
    if not halved:
        return codes.astype(np.uint8)
    even_bits = np.zeros(1, np.uint8)
    for bit in range(points):
        even_bits = np.tile(np.concatenate([even_bits, even_bits | 1 << bit]), 2)
    return codes.astype(np.uint8)[even_bits]


def _even_share(size: int, most: int, step: int) -> int:
    """The side, a multiple of `step`, of the fewest near-equal tiles of about `most` that cover `size`."""
    return math.ceil(size / math.ceil(size / most) / step) * step
