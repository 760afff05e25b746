"""The figures on adapting in docs/training.md. `benchmarks.makeup_accuracy` prints them."""

from collections.abc import Sequence

import numpy as np

from benchmarks.figures import rates, score, table
from cosmofast._learning.adaptation import Base, adapt_model
from cosmofast._learning.joint import JOINT_LEARNER
from cosmofast._learning.train import train_model
from cosmofast._models.model import Model
from training.makeup_sets import RECIPE, Face

DRAWS = {20: 20, 50: 8, 200: 4, 1000: 2}  # of a site's images, for each number of them


def report_adaptation(sites: dict[str, tuple[Model, Sequence[Face]]], tested_folds: Sequence[int]) -> None:
    """Each site is a set with a base model that never saw it. Its other folds give the site's images."""
    rows = {}
    for name, (base, faces) in sites.items():
        tested, pool = (
            [face for face in faces if (face.fold in tested_folds) == side] for side in (True, False)
        )
        makeup, rng = np.array([face.kind == "makeup" for face in tested]), np.random.default_rng(0)

        def measured(model: Model) -> tuple[float, float, float]:
            return rates(np.array([score(model, face.crop) for face in tested]), makeup)  # noqa: B023

        own, own_alarms, _ = measured(base)
        kinds = [[face for face in pool if face.kind == kind] for kind in ("bare", "makeup")]
        for size, draws in DRAWS.items():
            if size > len(pool):
                continue
            outcomes = []
            for _ in range(draws):
                bare, made_up = ([kind[index] for index in rng.permutation(len(kind))] for kind in kinds)
                both = bare[: size // 2] + made_up[: size - len(bare[: size // 2])]
                adapted, from_bare = (
                    adapt_model(Base(base, name), *_columns(each)) for each in (both, bare[:size])
                )
                alone = train_model(*_columns(both), JOINT_LEARNER, RECIPE)
                outcomes.append((measured(alone)[0], measured(adapted)[0], *measured(from_bare)[:2]))
            means, least = np.mean(outcomes, axis=0), np.min(outcomes, axis=0)
            rows[f"{name}, {size:,} images"] = (
                own,
                *means[:2],
                least[1],
                means[2],
                least[2],
                own_alarms,
                means[3],
            )
    header = (
        *("Base", "From nothing", "Adapted", "Worst draw", "Bare faces alone", "Worst draw"),
        *("False alarms: base", "After bare faces"),
    )
    table("Adapting to a set left out", header, rows)


def _columns(faces: Sequence[Face]) -> tuple[list, list[str], list[str]]:
    labels = ["makeup" if face.kind == "makeup" else "no_makeup" for face in faces]
    return [face.crop for face in faces], labels, [face.row.get("subject", face.path) for face in faces]
