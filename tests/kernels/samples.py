"""Seeded random inputs for the kernels' property tests."""

import numpy as np

DTYPES = ["bool", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "g", ">u2", ">f4"]


def random_image(rng, shape, dtype):
    """Either the type's whole range, or so few levels that ties decide most codes."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b" or rng.random() < 0.5:
        return (rng.integers(0, 3, shape) * rng.integers(1, 43)).astype(dtype)
    if dtype.kind == "f":
        return rng.normal(size=shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype.newbyteorder("="), endpoint=True).astype(dtype)


def random_layout(rng, image):
    """The same values, read-only, in one of the ways that arrays lie in memory."""
    unaligned = np.frombuffer(b"\0" + image.tobytes(), image.dtype, offset=1).reshape(image.shape)
    layouts = [
        image.copy(),
        np.asfortranarray(image),
        np.flip(np.flip(image).copy()),
        np.repeat(image, 2, axis=-1)[..., ::2],
        unaligned,
    ]
    chosen = layouts[rng.integers(len(layouts))]
    chosen.flags.writeable = False
    return chosen


def random_blocks(rng, shape):
    overlap = int(rng.integers(0, min(shape)))
    return tuple(int(rng.integers(1, min(side - overlap, 7) + 1)) for side in shape), overlap
