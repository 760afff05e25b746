"""Fit the bundled model, src/cosmofast/data/makeup.npz, in about five minutes on two cores.

    python -m training.train_makeup DATA

DATA holds ymu, fam, mt, celeba and fairface, each with a labels.csv, after `training.embed_faces`. Every
random choice is seeded.
"""

import argparse
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

from cosmofast._face.features import CROP_SIZE, describe
from cosmofast._imaging.colour import black_crop
from cosmofast._models.model import Model
from cosmofast._models.model_file import BUNDLED, save_model
from cosmofast._support.progress import bar
from cosmofast._types import Doubles
from training import perceptrons
from training.heads import bundled_model, standardising
from training.makeup_rows import PAINT, PAINTED, REGIONS, STRIPPED, TRANSPLANTED, Rows, make_rows
from training.makeup_sets import FOLDS, RECIPE, Face, read_faces

# Each stratum's share of the training, whatever its size.
WEIGHTS = {
    **{"ymu makeup": 14, "ymu bare": 17, "mt makeup": 13, "mt bare": 17},
    **{"fam makeup": 2, "fam bare": 2, "fam man": 1, "celeba makeup": 22, "celeba bare": 15, "celeba man": 2},
    **{"fairface woman": 8, "fairface man": 11, "fairface child": 14},
    **{PAINTED: 22, TRANSPLANTED: 5, STRIPPED: 0.5},
}
UNITS = (48, 24, 56)  # that see the eyes, the lips and the whole face
EYES_ABOVE, LIPS_BELOW = 44, 62  # rows of the crop
STEPS, DECAY, DROPOUT = 2000, 0.7, 0.3
REGIONS_WEIGHT = 0.1  # of each of their two losses
THRESHOLD = 0.5  # log-odds; chosen so that about 8% of CelebA's makeup passes


def labels_of(faces: Sequence[Face], left_out: int | None) -> Doubles:
    """The chance of makeup in each face. FairFace's women are model-labelled, by a probe of CelebA's."""
    labels = np.array([face.kind == "makeup" for face in faces], float)
    known = [
        index
        for index, face in enumerate(faces)
        if face.stratum in ("celeba makeup", "celeba bare") and face.fold != left_out
    ]
    women = [index for index, face in enumerate(faces) if face.kind == "woman"]
    probe = LogisticRegression(C=10, class_weight="balanced", max_iter=500)
    probe.fit([faces[index].embedding for index in known], labels[known])
    labels[women] = probe.predict_proba([faces[index].embedding for index in women])[:, 1]
    return labels


def targets_of(rows: Rows, labels: Doubles) -> Doubles:
    """(rows, 3): makeup in the eyes, the lips and anywhere; NaN where it is not known."""
    given, own = np.where(rows.donors == PAINT, 1, labels[rows.donors]), labels[rows.hosts]
    is_whole, is_painted = rows.donors[:, 0] == rows.donors[:, 1], rows.donors == PAINT
    # A made-up face need not be made up in each region, and an unlabelled one is a host only if it is bare.
    regions = np.where(is_painted | (given < 0.2), given.round(), np.nan)
    anywhere = np.where(is_whole, given[:, 0], np.where(given.max(axis=1) < 0.2, 0, np.nan))
    anywhere[is_painted.any(axis=1)] = 1
    anywhere[(rows.strata == TRANSPLANTED) & (own > 0.2) & (anywhere < 0.5)] = np.nan
    return np.c_[regions, anywhere]


def sights() -> torch.Tensor:
    """(units, features): whether each unit sees each feature."""
    heights = np.concatenate(
        [
            np.repeat(np.linspace(*view.bounds[1::2], 2 * len(view.values) + 1)[1::2], view.values[0].size)
            for view in describe(black_crop(CROP_SIZE, 3))
        ]
    )
    return torch.tensor(np.repeat([heights < EYES_ABOVE, heights > LIPS_BELOW, heights > 0], UNITS, axis=0))


def loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The regions must also suffice by themselves, so that they name what the whole was flagged for."""
    sums = torch.stack([outputs[:, :2].logsumexp(dim=1), outputs.logsumexp(dim=1)], dim=1)
    return (
        perceptrons.logistic_loss(sums[:, 1:], targets[:, 2:])
        + REGIONS_WEIGHT * perceptrons.logistic_loss(sums[:, :1], targets[:, 2:])
        + REGIONS_WEIGHT * perceptrons.logistic_loss(outputs[:, :2], targets[:, :2])
    )


def fit_network(inputs: torch.Tensor, targets: Doubles, chances: Doubles) -> nn.Sequential:
    torch.manual_seed(0)
    wanted, seen = torch.tensor(targets).float(), sights()
    hidden, output = nn.Linear(*seen.shape[::-1]), nn.Linear(len(seen), len(UNITS))
    masks = {hidden: seen, output: torch.tensor(np.repeat(np.eye(len(UNITS)), UNITS, axis=1)).float()}
    masks[output][-1] = 1
    network = nn.Sequential(hidden, nn.ReLU(), output)
    drawn = np.random.default_rng(0).choice(
        len(chances), (STEPS, perceptrons.BATCH), p=chances / chances.sum()
    )
    batches = iter(torch.from_numpy(drawn))

    def step_loss() -> torch.Tensor:
        batch, weights = next(batches), (hidden.weight * masks[hidden]).to(inputs.dtype)
        sums = nn.functional.linear(inputs.index_select(0, batch), weights).float()
        units = nn.functional.dropout((sums + hidden.bias).relu(), DROPOUT)
        return loss(nn.functional.linear(units, output.weight * masks[output], output.bias), wanted[batch])

    perceptrons.optimise(network, step_loss, STEPS, DECAY)
    for layer, mask in masks.items():
        layer.weight *= mask
    output.bias -= THRESHOLD
    return network


def train(faces: Sequence[Face], rows: Rows, left_out: int | str | None = None) -> Model:
    """Without the people of one fold, or without one set."""
    is_used = np.array([left_out not in (face.fold, face.source) for face in faces] + [True])  # and PAINT
    used = is_used[rows.hosts] & is_used[rows.donors].all(axis=1)
    strata, stratum = np.unique(rows.strata, return_inverse=True)
    shares = np.array([WEIGHTS.get(name, 0) for name in strata]) / np.bincount(stratum, used).clip(1)
    centre, scales = standardising(rows.features[used])
    inputs = torch.empty(rows.features.shape, dtype=torch.bfloat16)  # halves the time
    for part, features in zip(inputs.split(500), torch.from_numpy(rows.features).split(500), strict=True):
        part.copy_((features - torch.from_numpy(centre)) * torch.from_numpy(scales))
    network = fit_network(inputs, targets_of(rows, labels_of(faces, left_out)), shares[stratum] * used)
    return bundled_model(RECIPE, 3, ("makeup", "no_makeup"), "no_makeup", network, centre, scales, REGIONS)


def clean_scores(faces: Sequence[Face], models: Sequence[Model]) -> Doubles:
    """Of the bare women and as many men and children, each by the model that left their fold out."""
    women = [face for face in faces if face.kind == "bare"]
    others = [face for face in faces if face.kind in ("man", "child")]
    clean = women + others[:: len(others) // len(women)]
    return np.array([models[face.fold].decide(models[face.fold].outputs(face.crop))[1] for face in clean])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED["makeup"])
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    faces = read_faces(arguments.data)
    rows = make_rows(faces)
    *folds, model = (train(faces, rows, fold) for fold in bar([*range(FOLDS), None], "fitting"))
    # Of the pictures alone: a person's fingerprint depends on where the set is stored.
    model = model.having_seen(np.array([face.fingerprints for face in faces], np.uint64))
    save_model(dataclasses.replace(model, clean_scores=clean_scores(faces, folds)), arguments.output)


if __name__ == "__main__":
    main()
