"""The tables' rows: each method, and the CR that the paper claims for it."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cosmofast import CosmeticFeatures
from cosmofast._support.batches import parallel_map
from cosmofast._types import Array, Pixels

from . import classifiers, descriptors
from .classifiers import Classifier, Families

COSMETICS = ("makeup", "soft", "textured")


class Baseline(NamedTuple):
    describe: Callable[[Sequence[Pixels]], Families]
    fit: Classifier


class Method(NamedTuple):
    name: str
    claims: tuple[float, ...]  # in the order of COSMETICS
    scheme: str  # the scheme that it is, or whose crops its baseline gets
    baseline: Baseline | None = None

    def claimed(self, cosmetic: str) -> float | None:
        return dict(zip(COSMETICS, self.claims, strict=False)).get(cosmetic)


def _ablation(name: str, claims: tuple[float, ...], *views: CosmeticFeatures) -> Method:
    standardised = [view.views == ["moments"] for view in views]
    fit = functools.partial(classifiers.paper_member, standardised=standardised)
    return Method(name, claims, "paper", Baseline(lambda crops: [v.transform(crops) for v in views], fit))


def _rival(
    name: str,
    claims: tuple[float, ...],
    descriptor: Callable[[Pixels], list[Array]],
    fit: Classifier = classifiers.svm,
) -> Method:
    def describe(crops: Sequence[Pixels]) -> Families:
        families = zip(*parallel_map(descriptor, crops), strict=True)
        return [np.array(family, np.float32).reshape(len(crops), -1) for family in families]

    return Method(name, claims, "joint", Baseline(describe, fit))


_plain = functools.partial(CosmeticFeatures, gabor=False)
_ONE_SCALE = [(8, 1)]

_ABLATIONS = {
    "lbp": _ablation("LBP", (60.00, 55.00, 56.50), _plain(["global_lbp"], operators=_ONE_SCALE)),
    "l-gabor": _ablation("L-Gabor", (64.00, 58.50, 58.50), CosmeticFeatures(["responses"])),
    "moments": _ablation("Color-Moments", (69.67, 49.00, 62.50), _plain(["moments"], overlap=0)),
    "ov-moments": _ablation("Ov-Color-Moments", (73.67, 50.05, 64.50), _plain(["moments"])),
    "ov-lbp": _ablation("Ov-LBP", (74.00, 62.50, 66.00), _plain(["block_lbp"], operators=_ONE_SCALE)),
    "multis-lbp": _ablation("multiS-LBP", (79.67, 62.50, 67.50), _plain(["global_lbp"])),
    "multis-ov-lbp": _ablation("multiS-Ov-LBP", (82.67, 66.50, 71.00), _plain(["block_lbp"])),
    "multis-ov-lbp-moments": _ablation(
        "multiS-Ov-LBP + Ov-Color-Moments", (86.00, 68.00, 74.00), _plain(["block_lbp"]), _plain(["moments"])
    ),
}
_RIVALS = {
    "hog": _rival("HOG + SVM", (52.00, 49.00, 51.50), descriptors.hog),
    "sift": _rival("SIFT + SVM", (54.34, 50.50, 51.50), descriptors.sift),
    "cca": _rival("CCA + SVM", (63.00, 60.00, 57.00), descriptors.pixels, classifiers.cca_svm),
    "cca-pls": _rival(
        "CCA + PLS + SVM",
        (66.67, 60.00, 61.50),
        descriptors.parts,
        functools.partial(classifiers.cca_svm, pls=True),
    ),
    "lbp-gabor-gist": _rival(
        "LBP + Gabor + GIST + EOH + Color-Moments + SVM",
        (87.00, 58.50, 63.00),
        descriptors.shape_texture_and_colour,
    ),
    "lgbp-hog": _rival("LGBP + HOG + SVM", (91.34, 70.67, 76.00), descriptors.lgbp_and_hog),
    "thumbnail": _rival("Thumbnail + ridge", (), descriptors.thumbnail, classifiers.ridge),
}
METHODS = {
    **_ABLATIONS,
    **_RIVALS,
    "paper": Method("The paper's scheme", (91.67, 71.50, 78.50), "paper"),
    "joint": Method("The default scheme", (), "joint"),
}
FEATURE_ROWS = [*_ABLATIONS, "paper"]  # Table 2 for faces, Table 3 for irises
RIVAL_ROWS = [*_RIVALS, "paper", "joint"]  # Table 4
