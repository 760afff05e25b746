"""Fit the bundled model, src/cosmofast/data/makeup.npz, in under a minute.

    python -m training.train_makeup DATA/ymu DATA/fam DATA/mt

Each set is a CSV that lists face crops, or a folder of them. Every random choice is seeded.
"""

import argparse
import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cosmofast._face.drawing import MOUTH_Y, ovals
from cosmofast._learning.crops import CropSet, cut_samples
from cosmofast._learning.joint import fit_joint
from cosmofast._learning.learner import Learner
from cosmofast._learning.train import train_model
from cosmofast._models.joint import JOINT
from cosmofast._models.modalities import MODALITIES
from cosmofast._models.model import Model
from cosmofast._models.model_file import BUNDLED, save_model
from cosmofast._support.progress import Progress, bar
from cosmofast._types import Pixels
from cosmofast.datasets import load_samples

RECIPE = JOINT.recipe(MODALITIES["face"])
SET_WEIGHTS = {"ymu": 1.0, "fam": 0.6, "mt": 0.8}  # by how far each set's labels can be trusted
# The sets have few faces with lipstick alone, so some bare faces are given it.
PAINTED_SHARE = 0.05  # of the makeup class's weight
PAINT_EVERY = 3
FAM_MEN = Path(__file__).with_name("fam_men.txt")

_MOUTH, _AROUND_MOUTH = ovals(0, MOUTH_Y, 24, 12, 4), np.s_[60:92, 20:76]
_NOT_LIPS = ovals(0, MOUTH_Y, 22, 10)[_AROUND_MOUTH][..., 0] == 0


class Face(NamedTuple):
    crop: Pixels
    path: str
    makeup: bool
    source: str  # the set's name
    person: int  # no two sets share a number
    man: bool  # known only in FAM


def add_set_arguments(parser: argparse.ArgumentParser) -> None:
    for name in SET_WEIGHTS:
        parser.add_argument(name, type=Path, help=f"the {name.upper()} set")


def read_sets(arguments: argparse.Namespace) -> dict[str, CropSet]:
    sets = {}
    for name in SET_WEIGHTS:
        path = getattr(arguments, name)
        samples = load_samples(path / "labels.csv" if (path / "labels.csv").is_file() else path)
        sets[name] = cut_samples(samples, RECIPE, cropped=True, planes=3, progress=bar)
    return sets


def list_faces(sets: dict[str, CropSet]) -> list[Face]:
    men = set(FAM_MEN.read_text("utf-8").split("\n", 1)[1].split())
    return [
        Face(
            crop,
            sample.path,
            sample.label == "makeup",
            name,
            person * len(sets) + number,
            name == "fam" and sample.subject in men,
        )
        for number, (name, data) in enumerate(sets.items())
        for crop, sample, person in zip(data.crops, data.samples, data.people.tolist(), strict=True)
    ]


def paint_lips(crop: Pixels, rng: Generator) -> Pixels:
    """Give whatever is redder than the skin around the mouth a shade between scarlet and plum."""
    logs = np.log(crop.astype(np.float32) + 12)
    redness = cv2.GaussianBlur(logs[..., 0] - logs[..., 1], (0, 0), 0.8)
    redness -= np.median(redness[_AROUND_MOUTH][_NOT_LIPS])
    of_lips = max(np.percentile(redness[68:82, 34:62], 80), 0.03)
    lips = np.clip(2 * redness / of_lips - 0.6, 0, 1)[..., None] * _MOUTH
    absorbed = rng.uniform(0.5, 1.2) * np.array(
        [rng.uniform(-0.05, 0.5) * rng.random(), 1, rng.uniform(0.45, 0.95)]
    )
    return cv2.convertScaleAbs(crop * np.exp(-absorbed * lips))


def importance(faces: Sequence[Face]) -> NDArray[np.float64]:
    """Within each class, the sets share a weight of 1 whatever their sizes."""
    strata = [f"{face.source} {face.makeup}" for face in faces]
    _, stratum, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    total = sum(SET_WEIGHTS[name] for name in sorted({face.source for face in faces}))
    return np.array([SET_WEIGHTS[face.source] for face in faces]) / total / sizes[stratum]


def train(faces: Sequence[Face], progress: Progress = bar) -> Model:
    # FAM's men show no visible makeup in either photo, so their "makeup" photos would teach only noise.
    real = [face for face in faces if not (face.man and face.makeup)]
    rng = np.random.default_rng(0)
    bare = [face for face in real if not face.makeup][::PAINT_EVERY]
    painted = [face._replace(crop=paint_lips(face.crop, rng), makeup=True) for face in bare]
    weights = np.append(importance(real), importance(painted) * PAINTED_SHARE / (1 - PAINTED_SHARE))
    everyone = real + painted
    return train_model(
        [face.crop for face in everyone],
        ["makeup" if face.makeup else "no_makeup" for face in everyone],
        [face.person for face in everyone],
        Learner(JOINT, functools.partial(fit_joint, importance=weights)),
        RECIPE,
        progress=progress,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_set_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED["makeup"])
    arguments = parser.parse_args()
    sets = read_sets(arguments)
    # Of the pictures alone: a person's fingerprint depends on where the set is stored.
    fingerprints = np.unique(np.concatenate([data.digests for data in sets.values()]))
    save_model(dataclasses.replace(train(list_faces(sets)), fingerprints=fingerprints), arguments.output)


if __name__ == "__main__":
    main()
