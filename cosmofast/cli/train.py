"""cosmofast train"""

import argparse
import dataclasses

import numpy as np

from ..evaluation import train_on
from ..fitting.train import FITTERS
from ..model_file import save_model
from ..progress import bar
from ..schemes import DEFAULT_SCHEME
from .data import report_refusals, training_crops
from .terminal import check_output, show


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output, ".npz")
    scheme = arguments.scheme or DEFAULT_SCHEME
    data = training_crops(arguments, scheme)
    status = report_refusals(data.refused)
    model = train_on(data, np.arange(len(data.crops)), FITTERS[scheme], arguments.clean_label, bar)
    fingerprints = np.unique(data.fingerprints(arguments.data))
    save_model(dataclasses.replace(model, fingerprints=fingerprints), arguments.output)
    sizes = ", ".join(f"{np.sum(data.labels == label):,} {label}" for label in model.labels)
    people = f"{len(np.unique(data.people)):,} subjects" if data.has_subjects else "no subject ids"
    show(f"Wrote {arguments.output}: the {scheme} scheme for the {model.modality}, from {sizes}; {people}.")
    return status
