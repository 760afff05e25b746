"""From a labelled set to the tasks that the paper's tables report."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosmofast._learning.crops import CropSet, cut_samples, recipe_for
from cosmofast._learning.evaluation import half_splits
from cosmofast._learning.train import stacked
from cosmofast._models.schemes import SCHEMES
from cosmofast._support.progress import bar
from cosmofast._types import Indices
from cosmofast.datasets import Sample
from cosmofast.errors import DataError

PEOPLE = 100
IMAGES_A_CLASS = 2
LENSES = ("soft", "textured")

_SENSOR = re.compile(r"(cogent|vista)([ _-]?scanner)?", re.IGNORECASE)


class Task(NamedTuple):
    title: str
    cosmetic: str  # whose claimed figures apply: makeup, or a kind of lens
    crops: dict[str, CropSet]  # the same images, at each scheme's size
    targets: Indices
    clean: int
    splits: list[tuple[Indices, Indices]]


class Skipped(NamedTuple):
    title: str
    reason: str


def cut_for_each_scheme(samples: Sequence[Sample], modality: str | None, cropped: bool) -> dict[str, CropSet]:
    """An image refused at one size is left out of all, so that every row is tested on the same images."""
    sets = {
        name: cut_samples(samples, recipe_for(samples, scheme, modality, cropped), cropped, progress=bar)
        for name, scheme in SCHEMES.items()
    }
    refused = {sample: reason for data in sets.values() for sample, reason in data.refused}
    for scheme, data in sets.items():
        kept = _subset(data, np.flatnonzero([sample not in refused for sample in data.samples]))
        crops = list(stacked(kept.crops, kept.recipe))
        sets[scheme] = dataclasses.replace(kept, crops=crops, refused=list(refused.items()))
    return sets


def _subset(data: CropSet, rows: Indices) -> CropSet:
    samples, crops = [data.samples[row] for row in rows], [data.crops[row] for row in rows]
    return CropSet(data.recipe, samples, crops, data.digests[rows], data.refused)


def make_task(title: str, cosmetic: str, crops: dict[str, CropSet], clean: str, splits: int) -> Task:
    data = crops["paper"]
    labels, targets = np.unique(data.labels, return_inverse=True)
    halves = list(half_splits(targets, data.people, splits))
    return Task(title, cosmetic, crops, targets, labels.tolist().index(clean), halves)


def lens_tasks(crops: dict[str, CropSet], clean: str, splits: int) -> Iterator[Task | Skipped]:
    """Bare eyes against each kind of lens, for each sensor."""
    data = crops["paper"]
    sensors = np.array([sensor_of(sample.path) for sample in data.samples])
    lenses = sorted({*LENSES, *data.labels.tolist()} - {clean})
    for sensor, lens in itertools.product(np.unique(sensors).tolist(), lenses):
        title = f"{clean} against {lens}" + (f", {sensor} sensor" if sensor else "")
        rows = np.flatnonzero((sensors == sensor) & np.isin(data.labels, (clean, lens)))
        if absent := [label for label in (clean, lens) if label not in data.labels[rows]]:
            yield Skipped(title, f"there are no usable images of the class {absent[0]}")
            continue
        rows = rows[paper_sample(data.people[rows], data.labels[rows] == lens)]
        try:
            yield make_task(title, lens, {key: _subset(crops[key], rows) for key in crops}, clean, splits)
        except DataError as error:
            yield Skipped(title, str(error))


def sensor_of(path: str) -> str:
    """The name of the IIIT-Delhi sensor whose folder holds the image, or nothing."""
    matches = filter(None, map(_SENSOR.fullmatch, reversed(Path(path).parent.parts)))
    return next((match[1].title() for match in matches), "")


def paper_sample(people: Indices, has_lens: NDArray[np.bool_]) -> Indices:
    """The rows of up to 100 people, with up to two random images of each class; those with two come first.

    The paper's sampling needs people seen both ways. If most lens wearers are not, every row is kept.
    """
    wearers = np.unique(people[has_lens])
    paired = np.intersect1d(wearers, people[~has_lens])
    if 2 * len(paired) <= len(wearers):
        return np.arange(len(people))

    def draw(person: int, lens: bool) -> Indices:
        # Seeded by the person, so that both tasks get the same bare images.
        rows = np.flatnonzero((people == person) & (has_lens == lens))
        return np.random.default_rng(person).permutation(rows)[:IMAGES_A_CLASS]

    order = np.random.default_rng(0).permutation(paired)
    draws = [np.concatenate([draw(person, False), draw(person, True)]) for person in order]
    return np.sort(np.concatenate(sorted(draws, key=len, reverse=True)[:PEOPLE]))
