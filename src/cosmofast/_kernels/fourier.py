"""Planning the Fourier transforms of `_ext/fft.pxi`."""

import functools
import itertools
import math

import numpy as np
from numpy.typing import NDArray

from .._ext.build import kernels
from .._types import Indices


@functools.lru_cache(maxsize=64)
def plan_transform(side: int) -> kernels.Transform:
    """The plan for lines of this many values."""
    length, chirps = side, np.empty(0, np.complex64)
    if max(_radices(side)) > kernels.MAX_RADIX:
        length = next(n for n in itertools.count(2 * side - 1) if max(_radices(n)) <= 7)
        chirps = _chirps(side, length)
    radices = _radices(length)
    steps: list[tuple[Indices, NDArray[np.complex128] | None]] = []
    results = _split(np.arange(length)[None], radices, steps)[0]

    passes, factors = [], np.empty(0, np.complex64)
    for radix, (_, twiddles) in zip(radices, steps, strict=True):
        passes.append((radix, len(factors), -1 if twiddles is None else len(factors) + radix))
        roots = np.exp(2j * np.pi * np.arange(radix) / radix)
        factors = np.concatenate([factors, roots, [] if twiddles is None else twiddles], dtype=np.complex64)
    places = [places for places, _ in steps]
    output_order = np.argsort(results)[places[-1]]
    tables = np.array(passes, np.int32), np.array([*places, output_order], np.int32)
    return kernels.Transform(side, *tables, factors.view(np.float32), chirps.view(np.float32))


def _chirps(side: int, length: int) -> NDArray[np.complex64]:
    chirp = np.exp(1j * np.pi * (np.arange(side, dtype=np.int64) ** 2 % (2 * side)) / side)
    wrapped = np.concatenate([chirp, np.zeros(length + 1 - 2 * side), chirp[:0:-1]])
    return np.concatenate([chirp, np.fft.ifft(wrapped.conj())], dtype=np.complex64)


def _radices(length: int) -> list[int]:
    """At least two factors of `length`; those that stand alone come first, as they need no twiddles."""
    factors = []
    for factor in (4, 2, *range(3, kernels.MAX_RADIX + 1, 2)):
        while length % factor == 0:
            factors.append(factor)
            length //= factor
    if length > 1:
        factors.append(length)
    whole = math.prod(factors)
    factors.sort(key=lambda factor: (math.gcd(factor, whole // factor) > 1, factor))
    return [1] * (2 - len(factors)) + factors


def _split(
    places: Indices,
    radices: list[int],
    steps: list[tuple[Indices, NDArray[np.complex128] | None]],
) -> Indices:
    """Append the in-place passes that transform each row of `places`; return where the results lie."""
    if not radices:
        return places
    count, length = places.shape
    radix, rest = radices[0], length // radices[0]
    outer, inner, frequency = np.arange(rest)[:, None], np.arange(radix), np.arange(length)
    if math.gcd(radix, rest) == 1:  # Good and Thomas
        butterflies = places[:, (radix * outer + rest * inner) % length]
        steps.append((butterflies.ravel(), None))
        position = frequency % rest
    else:  # Cooley and Tukey
        butterflies = places[:, outer + rest * inner]
        twiddles = np.exp(2j * np.pi * outer * inner / length)
        steps.append((butterflies.ravel(), np.tile(twiddles.ravel(), count)))
        position = frequency // radix
    results = _split(butterflies.transpose(0, 2, 1).reshape(-1, rest), radices[1:], steps)
    return results.reshape(count, radix, rest)[:, frequency % radix, position]
