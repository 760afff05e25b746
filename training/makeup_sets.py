"""The real faces that the bundled makeup model learns from, each in a stratum and a fold."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cosmofast._learning.crops import cut_samples
from cosmofast._learning.folds import stratified_group_folds
from cosmofast._models.joint import JOINT
from cosmofast._models.modalities import MODALITIES
from cosmofast._support.progress import bar
from cosmofast._types import Floats, Pixels
from cosmofast.datasets import Sample
from training.face_scenes import CHILDREN

RECIPE = JOINT.recipe(MODALITIES["face"])
SETS = ("ymu", "fam", "mt", "celeba", "fairface")
FOLDS = 5
FAM_MEN = Path(__file__).with_name("fam_men.txt")


class Face(NamedTuple):
    crop: Pixels
    path: str
    source: str  # the set's name
    kind: str  # makeup, bare (a woman), man or child (presumed bare), woman (unlabelled), or unclear
    fold: int  # which all of a person's faces share
    row: dict[str, str]  # of the set's table
    embedding: Floats | None  # see `embed_faces`
    fingerprints: tuple[int, int]

    @property
    def stratum(self) -> str:
        return f"{self.source} {self.kind}"

    @property
    def is_adult(self) -> bool:
        """Known only in FairFace. Nobody else is painted."""
        return self.row.get("age", CHILDREN[0]) not in CHILDREN


def _kind(source: str, row: dict[str, str], fam_men: set[str]) -> str:
    if source == "fairface":
        return "child" if row["age"] in CHILDREN[:2] else "man" if row["sex"] == "male" else "woman"
    # The men "in makeup" show next to none in FAM, and are mostly mislabelled in CelebA.
    if row.get("male") == "1" or (source == "fam" and row["subject"] in fam_men):
        return "man" if row["label"] == "no_makeup" else "unclear"
    return "bare" if row["label"] == "no_makeup" else row["label"]


def read_set(folder: Path) -> list[Face]:
    """Without the faces that a detector refuses."""
    with (folder / "labels.csv").open(newline="", encoding="utf-8") as file:
        rows = {str(folder / row["path"]): (index, row) for index, row in enumerate(csv.DictReader(file))}
    fam_men = set(FAM_MEN.read_text("utf-8").split("\n", 1)[1].split())
    samples = [
        Sample(path, _kind(folder.name, row, fam_men), row.get("subject")) for path, (_, row) in rows.items()
    ]
    data = cut_samples(samples, RECIPE, cropped=True, planes=3, progress=bar)
    folds = stratified_group_folds(np.unique(data.labels, return_inverse=True)[1], data.people, FOLDS)
    embedded = folder.name in ("celeba", "fairface")
    embeddings = np.load(folder / "siglip.npz")["embeddings"] if embedded else [None] * len(rows)
    return [
        Face(crop, path, folder.name, kind, fold, rows[path][1], embeddings[rows[path][0]], tuple(digests))
        for crop, (path, kind, _, _), fold, digests in zip(
            data.crops, data.samples, folds, data.digests, strict=True
        )
    ]


def read_faces(data: Path) -> list[Face]:
    return [face for name in SETS for face in read_set(data / name)]
