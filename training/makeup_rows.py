"""Rows of features for the bundled makeup model: of real faces, and of altered ones."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from cosmofast._face.augmentation import augment, photograph
from cosmofast._face.features import face_row
from cosmofast._types import Array, Indices, Pixels
from training import paints
from training.face_scenes import generate_over
from training.makeup_sets import Face

REGIONS = ("eyes", "lips")
# An adult with paint, or with another's regions; and a made-up face with a bare one's.
PAINTED, TRANSPLANTED, STRIPPED = "painted", "transplanted", "stripped"
PAINT = -1  # in place of the index of the face that a region came from
MIN_ROWS, MAX_COPIES = 16_000, 24  # of a stratum, and of one face
ALTERED_ROWS = 40_000  # of each kind

_PAINTERS = paints.paint_eyes, paints.paint_lips
_CHOICES = (0,), (1,), (0, 1)
_DONORS = {
    TRANSPLANTED: [*["celeba makeup"] * 3, "ymu makeup", "mt makeup", "ymu bare", "mt bare", "fairface man"],
    STRIPPED: ["fairface man", "fairface man", "celeba man", "ymu bare"],
}


class Rows(NamedTuple):
    features: Array  # (n, length) float16
    strata: Array
    hosts: Indices  # the face that each row shows
    donors: Indices  # (n, regions): the face that each region came from, or PAINT


def _painted(crop: Pixels, region: int, rng: Generator) -> Pixels:
    for _ in range(5):
        if paints.is_visible(crop, painted := _PAINTERS[region](crop, rng)):
            break
    return painted


def make_rows(faces: Sequence[Face]) -> Rows:
    """A row mixes faces of one fold only. Each face's first row is the face as it is."""
    sizes = collections.Counter(face.stratum for face in faces)
    jobs = [
        (face.stratum, index, copy)
        for index, face in enumerate(faces)
        for copy in range(
            1 if face.kind == "unclear" else np.clip(MIN_ROWS // sizes[face.stratum], 3, MAX_COPIES)
        )
    ]
    adults = [index for index, face in enumerate(faces) if face.is_adult]
    jobs += [
        (kind, adults[i % len(adults)], 1) for kind in (PAINTED, TRANSPLANTED) for i in range(ALTERED_ROWS)
    ]
    made_up = [index for index, face in enumerate(faces) if face.kind == "makeup"]
    jobs += [(STRIPPED, made_up[i % len(made_up)], 1) for i in range(ALTERED_ROWS // 2)]
    givers = collections.defaultdict(list)
    for index, face in enumerate(faces):
        if face.source != "fairface" or face.is_adult:
            givers[face.fold, face.stratum].append(index)

    def make(job: tuple[str, int, int], rng: Generator) -> tuple[Array, list[int]]:
        stratum, host, copy = job
        crop, donors = faces[host].crop, [host] * len(REGIONS)
        if stratum == PAINTED:
            for region in _CHOICES[rng.choice(3, p=(0.55, 0.37, 0.08))]:
                crop, donors[region] = _painted(crop, region, rng), PAINT
        elif stratum in _DONORS:
            donor = rng.choice(givers[faces[host].fold, rng.choice(_DONORS[stratum])])
            for region in _CHOICES[rng.integers(2) if stratum == TRANSPLANTED and rng.random() < 0.15 else 2]:
                crop, donors[region] = paints.transplant(crop, faces[donor].crop, REGIONS[region], rng), donor
        if copy:
            crop = paints.light_from_above(crop, rng) if rng.random() < 0.06 else crop
            crop = (augment if rng.random() < 0.8 else photograph)(crop, rng)
        return face_row(crop).astype(np.float16), donors

    features, donors = map(np.array, zip(*generate_over(make, jobs, seed=0), strict=True))
    strata, hosts, _ = map(np.array, zip(*jobs, strict=True))
    return Rows(features, strata, hosts, donors)
