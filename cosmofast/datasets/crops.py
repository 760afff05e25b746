"""Cutting a data set's images to crops, setting aside those that a detector would refuse."""

import contextlib
import dataclasses
import functools
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..batches import image_map
from ..framing import Cutter, can_align, probe
from ..images import ImageError, Pixels, read_image
from ..progress import Progress, quiet
from ..quality import GREY, Unjudgeable
from .sample import DataError, Sample

Refusal = ImageError | Unjudgeable


@dataclasses.dataclass(frozen=True, eq=False)
class CropSet:
    cutter: Cutter
    samples: list[Sample]
    crops: list[Pixels]
    digests: NDArray[np.uint64]  # of the decoded pictures, to recognise copies
    refused: list[tuple[Sample, Refusal]]

    @functools.cached_property
    def labels(self) -> NDArray[np.str_]:
        return np.array([sample.label for sample in self.samples])

    @property
    def has_subjects(self) -> bool:
        return self.samples[0].subject is not None

    @functools.cached_property
    def people(self) -> NDArray[np.intp]:
        """A number for each image. Images of one subject share it, and so do copies of one picture."""
        from scipy.sparse import coo_array, csgraph

        pictures = np.unique(self.digests, return_inverse=True)[1]
        if not self.has_subjects:
            return pictures
        subjects = np.unique([str(sample.subject) for sample in self.samples], return_inverse=True)[1]
        count = len(pictures)
        links = coo_array((np.ones(count), (subjects, count + pictures)), (2 * count, 2 * count))
        people: NDArray[np.intp] = csgraph.connected_components(links, directed=False)[1][subjects]
        return people.astype(np.intp)

    def fingerprints(self, data: str | os.PathLike[str]) -> NDArray[np.uint64]:
        """(images, 2): hashes of each picture and of its person. Ids count within one folder only."""
        home = Path(data).resolve() if Path(data).is_dir() else Path(data).resolve().parent
        if not self.has_subjects:
            return np.column_stack([self.digests, self.digests])
        people = [_digest(os.fsencode(f"{home}\0{sample.subject}")) for sample in self.samples]
        return np.column_stack([self.digests, np.array(people, np.uint64)])


def _digest(data: bytes | memoryview) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:8], "little")


def cutter_for(
    samples: Sequence[Sample], modality: str, size: int, cropped: bool, yunet: str | None = None
) -> Cutter:
    """Cropped images are aligned too, if most of them can be."""
    aligned = not cropped or any(sample.circles for sample in samples)
    if not aligned:
        pictures = []
        for index in probe(len(samples)):
            with contextlib.suppress(ImageError):
                pictures.append(read_image(samples[index].path))
        aligned = can_align(modality, pictures)
    return Cutter(modality, size, aligned, yunet)


def cut_sample(sample: Sample, cutter: Cutter, cropped: bool) -> tuple[Pixels, int] | Refusal:
    """The crop and the picture's digest, or why there are none."""
    try:
        pixels = read_image(sample.path)
        circles = sample.circles if cutter.modality == "iris" else None
        return cutter.check(cutter.cut(pixels, cropped, circles)).crop, _digest(pixels.data)
    except (ImageError, Unjudgeable) as reason:
        return type(reason)(str(reason))  # without the traceback, which holds the picture


def cut_samples(
    samples: Sequence[Sample],
    cutter: Cutter,
    cropped: bool,
    planes: int | None = None,
    progress: Progress = quiet,
) -> CropSet:
    """Grey images are refused if `planes` is 3, or if it is None and most images have colour."""
    cutting = image_map(lambda sample: cut_sample(sample, cutter, cropped), samples)
    outcomes = list(progress(cutting, "cropping", len(samples)))
    colour = {
        index: cutter.shows_colour(each[0]) for index, each in enumerate(outcomes) if isinstance(each, tuple)
    }
    if planes == 3 or (planes is None and 2 * sum(colour.values()) > len(colour)):
        for index in (index for index, coloured in colour.items() if not coloured):
            outcomes[index] = Unjudgeable(GREY)

    pairs = list(zip(samples, outcomes, strict=True))
    refused = [(sample, each) for sample, each in pairs if not isinstance(each, tuple)]
    kept = [(sample, *each) for sample, each in pairs if isinstance(each, tuple)]
    lost = {sample.label for sample in samples} - {sample.label for sample, _, _ in kept}
    if lost or len(refused) > len(kept):
        sample, reason = next(each for each in refused if not lost or each[0].label in lost)
        advice = "" if cropped else f"; if the images are already cut to the {cutter.modality}, use --cropped"
        raise DataError(
            f"{len(refused)} of {len(samples)} images cannot be used, such as {sample.path}: {reason}{advice}"
        )
    usable, crops, digests = map(list, zip(*kept, strict=True))
    return CropSet(cutter, usable, crops, np.array(digests, np.uint64), refused)
