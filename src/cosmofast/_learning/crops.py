"""Cutting a data set's images to crops, setting aside those that a detector would refuse."""

import contextlib
import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._detection.cropping import NEEDS_COLOUR, Cropper
from .._detection.judge import read_or_refuse
from .._imaging.sources import as_frame
from .._models.modalities import MODALITIES
from .._models.recipe import Recipe
from .._models.scheme import Scheme
from .._support.batches import parallel_map
from .._support.progress import Progress, quiet
from .._types import FilePath, Hashes, Indices, Pixels
from ..datasets import Sample
from ..errors import DataError, ImageError, Reason, Refusal
from .fingerprints import picture_fingerprints, subject_fingerprints
from .recognition import probe, recognise


@dataclasses.dataclass(frozen=True, eq=False)
class CropSet:
    recipe: Recipe
    samples: list[Sample]
    crops: list[Pixels]
    digests: Hashes  # (images, 2): the fingerprints of the decoded pictures, to recognise copies
    refused: list[tuple[Sample, Refusal]]

    @functools.cached_property
    def labels(self) -> NDArray[np.str_]:
        return np.array([sample.label for sample in self.samples])

    @property
    def has_subjects(self) -> bool:
        return self.samples[0].subject is not None

    @functools.cached_property
    def people(self) -> Indices:
        """A number for each image. Images of one subject share it, and so do copies of one picture."""
        from scipy.sparse import coo_array, csgraph

        pictures = np.unique(self.digests[:, 1], return_inverse=True)[1]
        if not self.has_subjects:
            return pictures
        subjects = np.unique([str(sample.subject) for sample in self.samples], return_inverse=True)[1]
        count = len(pictures)
        links = coo_array((np.ones(count), (subjects, count + pictures)), (2 * count, 2 * count))
        people: Indices = csgraph.connected_components(links, directed=False)[1][subjects]
        return people.astype(np.intp)

    def fingerprints(self, data: FilePath) -> Hashes:
        """A row for each image, of its picture and its person. `data` is the set's folder or table."""
        if not self.has_subjects:
            return self.digests
        subjects, paths = zip(*((str(sample.subject), sample.path) for sample in self.samples), strict=True)
        return np.hstack([self.digests, subject_fingerprints(subjects, paths, data)])


def recipe_for(
    samples: Sequence[Sample], scheme: Scheme, named: str | None, cropped: bool, yunet: FilePath | None = None
) -> Recipe:
    """For the `named` modality, or the one that the images show. Cropped ones are aligned if most can be."""
    if any(sample.circles for sample in samples):
        for modality in MODALITIES.values():
            if modality.takes_circles and named in (None, modality.name):
                return scheme.recipe(modality)
    pictures = []
    for index in probe(len(samples)) if cropped or named is None else ():
        with contextlib.suppress(ImageError):
            pictures.append(as_frame(samples[index].path))
    modality, found = recognise(pictures, named, {sample.label for sample in samples}, cropped, yunet)
    return scheme.recipe(modality, aligned=found or not cropped).with_yunet(yunet)


class Cropped(NamedTuple):
    crop: Pixels
    digests: tuple[int, int]


def cut_sample(sample: Sample, cropper: Cropper, cropped: bool) -> Cropped | Refusal:
    try:
        frame = read_or_refuse(sample.path, None)
        detection = cropper.cut(frame, cropped, cropper.usable_circles(sample.circles))
        cropper.check(detection)
    except Refusal as refusal:
        return Refusal(*refusal.args)  # without the traceback, which holds the picture
    return Cropped(detection.crop, picture_fingerprints(frame.pixels))


def cut_samples(
    samples: Sequence[Sample],
    recipe: Recipe,
    cropped: bool,
    planes: int | None = None,
    progress: Progress = quiet,
) -> CropSet:
    """Grey images are refused if `planes` is 3, or if it is None and the set is one of colour."""
    cutting = parallel_map(functools.partial(cut_sample, cropper=Cropper(recipe), cropped=cropped), samples)
    outcomes = list(progress(cutting, "cropping", len(samples)))
    crops = {index: each.crop for index, each in enumerate(outcomes) if isinstance(each, Cropped)}
    if (planes or recipe.choose_planes(list(crops.values()))) == 3:
        for index in (index for index, crop in crops.items() if not recipe.shows_colour(crop)):
            outcomes[index] = Refusal(Reason.NEEDS_COLOUR, NEEDS_COLOUR)

    pairs = list(zip(samples, outcomes, strict=True))
    refused = [(sample, each) for sample, each in pairs if isinstance(each, Refusal)]
    kept = [(sample, *each) for sample, each in pairs if isinstance(each, Cropped)]
    lost = {sample.label for sample in samples} - {sample.label for sample, _, _ in kept}
    if lost or len(refused) > len(kept):
        sample, refusal = next(each for each in refused if not lost or each[0].label in lost)
        message = f"{len(refused)} of {len(samples)} images cannot be used, such as {sample.path}: {refusal}"
        if refusal.reason == Reason.NOT_FOUND and not cropped:
            message += f"; if the images are already cut to the {recipe.modality.name}, use --cropped"
        raise DataError(message)
    usable, usable_crops, digests = map(list, zip(*kept, strict=True))
    return CropSet(recipe, usable, usable_crops, np.array(digests, np.uint64), refused)
