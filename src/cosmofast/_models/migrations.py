"""Bringing the arrays of any released model file to the current format."""

import numpy as np

from .._types import Array
from ..errors import ModelError
from .arrays import checked, checked_text


def _from_version_1(arrays: dict[str, Array]) -> dict[str, Array]:
    """Version 1 had one recipe for each modality and scheme. These names must never change."""
    modality, scheme = checked_text(arrays, "modality"), checked_text(arrays, "scheme")
    recipes = {
        ("face", "joint"): ("face-aligner-1", "face-crop-1", "face-colour-edges-1"),
        ("face", "paper"): ("face-aligner-1", "face-crop-1", "paper-gabor-lbp-moments-1"),
        ("iris", "joint"): ("iris-circles-1", "iris-crop-1", "iris-print-1"),
        ("iris", "paper"): ("iris-circles-1", "iris-crop-1", "paper-gabor-lbp-moments-1"),
    }
    if (modality, scheme) not in recipes:
        raise ValueError(f"version 1 has no {scheme!r} scheme for the modality {modality!r}")
    aligner, crop, features = map(np.array, recipes[modality, scheme])
    return arrays | {
        "recipe.aligner": aligner,
        "recipe.crop": crop,
        "recipe.features": features,
        "inverse_temperature": checked(arrays, "sharpness", (), np.float64),
    }


def _from_version_2(arrays: dict[str, Array]) -> dict[str, Array]:
    return arrays | {"base": np.array(""), "licence": np.array("")}


_MIGRATIONS = (_from_version_1, _from_version_2)  # each leads to the next version
FORMAT_VERSION = len(_MIGRATIONS) + 1


def migrated(arrays: dict[str, Array]) -> dict[str, Array]:
    version = int(checked(arrays, "format_version", (), np.int64))
    if version < 1:
        raise ValueError(f"there is no format version {version}")
    if version > FORMAT_VERSION:
        raise ModelError(
            f"it has format version {version}, and this cosmofast reads up to {FORMAT_VERSION}: "
            "upgrade cosmofast"
        )
    for migrate in _MIGRATIONS[version - 1 :]:
        arrays = migrate(arrays)
    return arrays
