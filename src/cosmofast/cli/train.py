"""cosmofast train"""

import argparse
import dataclasses

import numpy as np

from .._learning.evaluation import train_on
from .._learning.train import learner_named
from .._models.model_file import save_model
from .._models.schemes import DEFAULT_SCHEME
from .._support.progress import bar
from .data import report_refusals, training_crops
from .outputs import MODEL_FILE, check_replaceable
from .terminal import show


def run(arguments: argparse.Namespace) -> int:
    check_replaceable(arguments.output, MODEL_FILE)
    learner = learner_named(arguments.scheme or DEFAULT_SCHEME)
    data = training_crops(arguments, learner.scheme)
    status = report_refusals(data.refused)
    model = train_on(data, np.arange(len(data.crops)), learner, arguments.clean_label, bar)
    fingerprints = np.unique(data.fingerprints(arguments.data))
    save_model(dataclasses.replace(model, fingerprints=fingerprints), arguments.output)
    sizes = ", ".join(f"{np.sum(data.labels == label):,} {label}" for label in model.labels)
    people = f"{len(np.unique(data.people)):,} subjects" if data.has_subjects else "no subject ids"
    kind = f"the {model.scheme.name} scheme for the {model.modality}"
    show(f"Wrote {arguments.output}: {kind}, from {sizes}; {people}.")
    return status
