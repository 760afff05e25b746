"""cosmofast train"""

import argparse

import numpy as np

from .._learning.adaptation import Base, adapt_model, open_base
from .._learning.crops import CropSet, cut_samples
from .._learning.evaluation import train_on
from .._learning.train import learner_named
from .._models.model import Model
from .._models.model_file import save_model
from .._models.schemes import DEFAULT_SCHEME
from .._support.progress import bar
from .data import read_sets, report_refusals, training_crops
from .outputs import MODEL_FILE, check_replaceable
from .terminal import say, show

ENOUGH_FACES = 200  # to beat the bundled model from nothing; docs/training.md has the measurement


def run(arguments: argparse.Namespace) -> int:
    check_replaceable(arguments.output, MODEL_FILE)
    base = None if arguments.base is None else open_base(arguments.base, arguments.scheme, arguments.modality)
    learner, sets = learner_named(arguments.scheme or DEFAULT_SCHEME), read_sets(arguments)
    if base:
        recipe = base.model.recipe.with_yunet(arguments.yunet)
        data = cut_samples(sets.samples, recipe, arguments.cropped, base.model.planes, bar)
    else:
        data = training_crops(arguments, sets.samples, learner.scheme)
    status = report_refusals(data.refused)
    if base:
        model = adapt_model(base, data.crops, data.labels, data.people, arguments.clean_label, bar)
    else:
        model = train_on(data, np.arange(len(data.crops)), learner, arguments.clean_label, bar)
    save_model(model.having_seen(data.fingerprints(sets.homes)), arguments.output)

    sizes = ", ".join(
        f"{size:,} {label}" for label, size in zip(*np.unique(data.labels, return_counts=True), strict=True)
    )
    people = f"{len(np.unique(data.people)):,} subjects" if data.has_subjects else "no subject ids"
    kind = f"{base.name}, adapted" if base else f"the {model.scheme.name} scheme for the {model.modality}"
    show(f"Wrote {arguments.output}: {kind}, from {sizes}; {people}.")
    if base and _is_unmoved(model, base, data):
        say(f"the images give no clear reason to depart from {base.name}, so the model judges as it does")
    elif (
        not base
        and (model.modality, model.planes, model.aligned) == ("face", 3, True)
        and len(data.crops) < ENOUGH_FACES
    ):
        say(
            f"warning: {len(data.crops):,} images are too few to beat the bundled makeup model, which takes "
            f"about {ENOUGH_FACES:,}; add --from makeup to start from it"
        )
    return status


def _is_unmoved(model: Model, base: Base, data: CropSet) -> bool:
    new, old = [
        [each.decide(each.outputs(crop))[1] for crop in data.crops[:20]] for each in (model, base.model)
    ]
    return bool(np.allclose(new, old, atol=1e-5))
