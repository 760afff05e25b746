"""The modalities that there are."""

import dataclasses

from .._face.modality import FACE_1, FACE_2
from .._iris import features_1
from .._iris.modality import Iris
from .._modality import Modality

IRIS_2 = Iris(sees_face=FACE_2.aligner.sees_face)
IRIS_1 = dataclasses.replace(IRIS_2, descriptor=features_1.DESCRIPTOR)

RELEASED_MODALITIES: tuple[Modality, ...] = (FACE_1, IRIS_1, FACE_2, IRIS_2)
"""Oldest first. Saved models name these, so none may change or go: add a better one at the end."""

MODALITIES = {modality.name: modality for modality in RELEASED_MODALITIES}
"""The newest of each name, which training uses."""


def modality_named(name: str) -> Modality:
    if name not in MODALITIES:
        raise ValueError(f"the modality must be one of {', '.join(MODALITIES)}, not {name!r}")
    return MODALITIES[name]
