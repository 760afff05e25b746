"""What the commands that read a data set share."""

import argparse
from collections.abc import Sequence

from .._learning.crops import CropSet, cut_samples, recipe_for
from .._learning.sets import Sets
from .._models.recipe import Recipe
from .._models.scheme import Scheme
from .._support.progress import bar
from ..datasets import Sample
from ..datasets.labels import clean_index
from ..errors import Reason, Refusal
from .terminal import DONE, SOME_UNJUDGED, say


def recipe_of(arguments: argparse.Namespace, samples: Sequence[Sample], scheme: Scheme) -> Recipe:
    recipe = recipe_for(samples, scheme, arguments.modality, arguments.cropped, arguments.yunet)
    if not recipe.aligned:
        say(f"no {recipe.modality.name} is recognised in most images, so they are used as they are framed")
    return recipe


def read_sets(arguments: argparse.Namespace) -> Sets:
    return Sets(arguments.sets, arguments.classes, arguments.skipped)


def training_crops(arguments: argparse.Namespace, samples: Sequence[Sample], scheme: Scheme) -> CropSet:
    from .._learning.train import checked_classes

    labels = checked_classes([str(sample.label) for sample in samples])[0].tolist()
    if clean_index(labels, arguments.clean_label) is None:
        say(
            f"the labels do not say which class has no cosmetic, so scores are against {labels[0]!r} and "
            "no result counts as clean: name it with --clean-label"
        )
    return cut_samples(samples, recipe_of(arguments, samples, scheme), arguments.cropped, progress=bar)


def report_refusals(refused: Sequence[tuple[Sample, Refusal]]) -> int:
    """Name each image that was left out. Only a damaged file changes the exit status."""
    for sample, refusal in refused:
        say(f"left out {sample.path}: {refusal}")
    return SOME_UNJUDGED if any(refusal.reason == Reason.UNREADABLE for _, refusal in refused) else DONE
