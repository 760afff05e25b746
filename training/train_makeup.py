"""Fit the bundled model, cosmofast/data/makeup.npz.

    python training/train_makeup.py DATA/ymu DATA/fam DATA/mt

Each set is a folder of face crops or a CSV that lists them. Every random choice is seeded.
"""

import argparse
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cosmofast.datasets import load_samples
from cosmofast.datasets.crops import CropSet, cut_samples
from cosmofast.fitting.joint import fit_joint
from cosmofast.fitting.train import train_model
from cosmofast.framing import Cutter
from cosmofast.model import Model
from cosmofast.model_file import BUNDLED, save_model
from cosmofast.progress import bar
from cosmofast.schemes.joint import JointHead

SETS = ("ymu", "fam", "mt")


def read_set(path: Path) -> CropSet:
    table = path / "labels.csv"
    cutter = Cutter("face", JointHead.crop_size("face"))
    return cut_samples(load_samples(table if table.is_file() else path), cutter, True, 3, bar)


def train(sets: Sequence[CropSet]) -> Model:
    crops = [crop for data in sets for crop in data.crops]
    labels = np.concatenate([data.labels for data in sets])
    people = np.concatenate([data.people * len(sets) + index for index, data in enumerate(sets)])
    return train_model(crops, labels, people, fit_joint, "face", aligned=True, progress=bar)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in SETS:
        parser.add_argument(name, type=Path, help=f"the {name.upper()} set")
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED["makeup"])
    args = parser.parse_args()
    paths = [getattr(args, name) for name in SETS]
    sets = [read_set(path) for path in paths]
    # Of the pictures alone: a person's fingerprint depends on where the set is stored.
    fingerprints = np.unique(np.concatenate([data.digests for data in sets]))
    save_model(dataclasses.replace(train(sets), fingerprints=fingerprints), args.output)


if __name__ == "__main__":
    main()
