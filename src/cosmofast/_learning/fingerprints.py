"""Hashes by which a model recognises the pictures and the people that it was trained on."""

import contextlib
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .._types import FilePath, Hashes, Pixels
from ..datasets.sample import plain_subject


def _digest(data: bytes | memoryview) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:8], "little")


def picture_fingerprints(pixels: Pixels) -> tuple[int, int]:
    """Of the pixels; then of their one plane, if it is a grey picture that a reader gave three."""
    own = _digest(pixels.data)
    if pixels.ndim == 3 and all(np.array_equal(pixels[..., 0], pixels[..., plane]) for plane in (1, 2)):
        return own, _digest(pixels[..., 0].tobytes())
    return own, own


def subject_fingerprints(
    subjects: Sequence[str], paths: Sequence[FilePath], data: FilePath | None = None
) -> Hashes:
    """(images, folders). An id counts within a folder: that of all the images, or the set's own."""
    folders = []
    with contextlib.suppress(ValueError):  # on several drives
        folders.append(Path(os.path.commonpath([os.path.dirname(os.path.abspath(path)) for path in paths])))
    if data is not None:
        folders.append(Path(data) if Path(data).is_dir() else Path(data).resolve().parent)
    homes = [folder.resolve() for folder in folders]
    return np.array(
        [
            [_digest(os.fsencode(f"{home}\0{plain_subject(subject)}")) for home in homes]
            for subject in subjects
        ],
        np.uint64,
    )
