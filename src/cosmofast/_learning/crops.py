"""Cutting a data set's images to crops, setting aside those that a detector would refuse."""

import collections
import contextlib
import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._detection.cropping import Cropper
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
        return all(sample.subject is not None for sample in self.samples)

    @functools.cached_property
    def people(self) -> Indices:
        """A number for each image. Images of one subject share it, and so do copies of one picture."""
        from scipy.sparse import coo_array, csgraph

        pictures = np.unique(self.digests[:, 1], return_inverse=True)[1]
        names = [sample.subject or f"\n{index}" for index, sample in enumerate(self.samples)]
        subjects = (
            np.unique(names, return_inverse=True)[1]
            if any(each.subject for each in self.samples)
            else pictures
        )
        count = len(pictures)
        links = coo_array((np.ones(count), (subjects, count + pictures)), (2 * count, 2 * count))
        people: Indices = csgraph.connected_components(links, directed=False)[1][subjects]
        return people.astype(np.intp)

    def fingerprints(self, homes: Mapping[str, str]) -> Hashes:
        """A row for each image, of its picture and its person. `homes` has the set of each path."""
        prints, sets = np.tile(self.digests, 2), collections.defaultdict(list)
        for row, sample in enumerate(self.samples):
            if sample.subject:
                sets[homes[sample.path]].append((row, sample.subject, sample.path))
        for home, members in sets.items():
            rows, subjects, paths = zip(*members, strict=True)
            prints[list(rows), 2:] = subject_fingerprints(subjects, paths, home)
        return prints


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
    needs_most: bool = True,
) -> CropSet:
    """Images in the wrong light for a model of so many `planes` are refused; by default most decide.

    If it `needs_most` of them, and some of each class, too many refusals are an error.
    """
    cutting = parallel_map(functools.partial(cut_sample, cropper=Cropper(recipe), cropped=cropped), samples)
    outcomes = list(progress(cutting, "cropping", len(samples)))
    crops = {index: each.crop for index, each in enumerate(outcomes) if isinstance(each, Cropped)}
    planes = planes or recipe.choose_planes(list(crops.values()))
    for index, crop in crops.items():
        try:
            recipe.check_light(crop, planes)
        except Refusal as error:
            outcomes[index] = Refusal(*error.args)

    pairs = list(zip(samples, outcomes, strict=True))
    refused = [(sample, each) for sample, each in pairs if isinstance(each, Refusal)]
    kept = [(sample, *each) for sample, each in pairs if isinstance(each, Cropped)]
    lost = {sample.label for sample in samples} - {sample.label for sample, _, _ in kept}
    if needs_most and (lost or len(refused) > len(kept)):
        sample, refusal = next(each for each in refused if not lost or each[0].label in lost)
        message = f"{len(refused)} of {len(samples)} images cannot be used, such as {sample.path}: {refusal}"
        if refusal.reason == Reason.NOT_FOUND and not cropped:
            message += f"; if the images are already cut to the {recipe.modality.name}, use --cropped"
        raise DataError(message)
    digests = np.array([each[2] for each in kept], np.uint64).reshape(-1, 2)
    return CropSet(recipe, [each[0] for each in kept], [each[1] for each in kept], digests, refused)
