"""What the commands that read a data set share."""

import argparse
from collections.abc import Sequence

from ..datasets import Sample, load_samples
from ..datasets.crops import CropSet, Refusal, cut_samples, cutter_for
from ..fitting.labels import clean_index
from ..images import ImageError
from ..progress import bar
from ..schemes import head_type
from .terminal import DONE, SOME_UNJUDGED, say


def modality_of(arguments: argparse.Namespace, samples: Sequence[Sample]) -> str:
    of_eyes = any(sample.circles or sample.label in ("soft", "textured") for sample in samples)
    return arguments.modality or ("iris" if of_eyes else "face")


def training_crops(arguments: argparse.Namespace, scheme: str) -> CropSet:
    from ..fitting.train import checked_classes

    samples = load_samples(arguments.data, classes=arguments.classes)
    labels = checked_classes([str(sample.label) for sample in samples])[0].tolist()
    if clean_index(labels, arguments.clean_label) is None:
        say(
            f"the labels do not say which class has no cosmetic, so scores are against {labels[0]!r} and "
            "no result counts as clean: name it with --clean-label"
        )
    modality = modality_of(arguments, samples)
    size = head_type(scheme).crop_size(modality)
    cutter = cutter_for(samples, modality, size, arguments.cropped, arguments.yunet)
    if not cutter.aligned:
        say(f"no {modality} is recognised in most images, so they are used as they are framed")
    return cut_samples(samples, cutter, arguments.cropped, progress=bar)


def report_refusals(refused: Sequence[tuple[Sample, Refusal]]) -> int:
    """Name each image that was left out. Only a damaged file changes the exit status."""
    for sample, reason in refused:
        say(f"left out {sample.path}: {reason}")
    return SOME_UNJUDGED if any(isinstance(reason, ImageError) for _, reason in refused) else DONE
