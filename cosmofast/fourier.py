"""Planning the Fourier transforms of `_ext/fft.pxi`."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from ._ext import kernels


@functools.lru_cache(maxsize=64)
def plan_transform(length: int) -> kernels.Transform | None:
    """The plan for lines of this length, or None if the kernel does not suit it."""
    radices = _radices(length)
    if length < kernels.VECTOR_LANES or max(radices) > kernels.MAX_RADIX:
        return None
    steps: list[tuple[NDArray[np.intp], NDArray[np.complex128] | None]] = []
    results = _split(np.arange(length)[None], radices, steps)[0]

    passes, factors = [], np.empty(0, np.complex64)
    for radix, (_, twiddles) in zip(radices, steps, strict=True):
        passes.append((radix, len(factors), -1 if twiddles is None else len(factors) + radix))
        roots = np.exp(2j * np.pi * np.arange(radix) / radix)
        factors = np.concatenate([factors, roots, [] if twiddles is None else twiddles], dtype=np.complex64)
    places = [places for places, _ in steps]
    output_order = np.argsort(results)[places[-1]]
    return kernels.Transform(np.array(passes, np.int32), np.array([*places, output_order], np.int32), factors)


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
    places: NDArray[np.intp],
    radices: list[int],
    steps: list[tuple[NDArray[np.intp], NDArray[np.complex128] | None]],
) -> NDArray[np.intp]:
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
