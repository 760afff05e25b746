"""From a fitted network with one hidden layer to a bundled model."""

from collections.abc import Sequence

import numpy as np
from torch import nn

from cosmofast._models.joint import JOINT, JointHead
from cosmofast._models.model import Model
from cosmofast._models.recipe import Recipe
from cosmofast._types import Array, Floats
from training import perceptrons

LICENCE = (
    "For evaluation and non-commercial research only: it was trained on research sets that were not "
    "licensed to the cosmofast project. See its model card."
)


def standardising(features: Array) -> tuple[Floats, Floats]:
    """The centre and the scales that even out the features, without blowing up those that hardly vary."""
    some = features[::10].astype(np.float32)
    spreads = some.std(axis=0)
    return some.mean(axis=0), 0.3 / (spreads + 0.2 * spreads.mean())


def bundled_model(
    recipe: Recipe,
    planes: int,
    labels: tuple[str, str],
    clean: str,
    network: nn.Sequential,
    centre: Floats,
    scales: Floats,
    regions: Sequence[str] = (),
) -> Model:
    arrays = {
        "centre": centre,
        "weights": np.zeros((2, len(centre)), np.float32),
        "biases": np.zeros(2, np.float32),
        "gains": np.array([-0.5 if label == clean else 0.5 for label in labels], np.float32),
        "regions": np.array(regions, str),
        "scales": scales,
        **perceptrons.quantised("network", network, np.zeros(len(centre))),
    }
    head = JointHead(arrays, recipe.modality, planes, 2)
    return Model(
        JOINT,
        recipe,
        head,
        np.array(labels),
        labels.index(clean),
        True,
        planes,
        1.0,
        np.empty(0),
        licence=LICENCE,
    )
