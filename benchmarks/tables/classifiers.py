"""The classifiers of the tables' rows. They see training people only, also when they choose a setting."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from sklearn.cross_decomposition import CCA, PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, label_binarize
from sklearn.svm import SVC

from cosmofast._learning.folds import leave_people_out
from cosmofast._learning.paper import component_count
from cosmofast._models.paper import GAMMA
from cosmofast._types import Array, Indices

Families = Sequence[Array]  # each is (crops, features)
Margins = Callable[[Families], Array]  # gives (crops, classes); the largest wins
Classifier = Callable[[Families, Indices, Indices], Margins]  # takes features, targets and people

Setting = TypeVar("Setting")

FOLDS = 3
# Of equally good settings the first is chosen, so each list starts with a usual one.
SVM_PENALTIES = (10, 1, 100)
SVM_GAMMAS = (0.3, 1, 0.03)  # for features with a total variance of one; the least is nearly linear
RIDGE_PENALTIES = (1, 3, 10, 0.3, 0.1, 0.03)
PCA_COMPONENTS = (40, 10, 20, 80)


def take(families: Families, rows: Indices) -> list[Array]:
    return [family[rows] for family in families]


def paper_member(
    families: Families, targets: Indices, people: Indices, standardised: Sequence[bool]
) -> Margins:
    """Scaling, PCA, LDA and an RBF SVM, as in each member of the paper's scheme."""
    join = _joiner(families, standardised)
    rows = join(families)
    pca = PCA(min(component_count(people), rows.shape[1]), svd_solver="full")
    member = make_pipeline(pca, LinearDiscriminantAnalysis(), SVC(C=1, gamma=GAMMA)).fit(rows, targets)
    return lambda new: _margins(member, join(new))


def svm(families: Families, targets: Indices, people: Indices) -> Margins:
    """An RBF SVM that chooses its scaling, width and penalty."""
    joiners = [_joiner(families, [standardised] * len(families)) for standardised in (True, False)]
    distances = {join: euclidean_distances(join(families), squared=True) for join in joiners}

    def machine(setting: tuple, train: Indices) -> SVC:
        join, gamma, penalty = setting
        kernel = np.exp(-gamma * distances[join][np.ix_(train, train)])
        return SVC(C=penalty, kernel="precomputed").fit(kernel, targets[train])

    def held_out(setting: Setting, train: Indices, test: Indices) -> Array:
        join, gamma, _ = setting
        return _margins(machine(setting, train), np.exp(-gamma * distances[join][np.ix_(test, train)]))

    best = _best(list(itertools.product(joiners, SVM_GAMMAS, SVM_PENALTIES)), held_out, targets, people)
    fitted, (join, gamma, _) = machine(best, np.arange(len(targets))), best
    rows = join(families)
    return lambda new: _margins(fitted, np.exp(-gamma * euclidean_distances(join(new), rows, squared=True)))


def ridge(families: Families, targets: Indices, people: Indices) -> Margins:
    def fit(penalty: float, families: Families, targets: Indices) -> Margins:
        join = _joiner(families, [True] * len(families))
        fitted = RidgeClassifier(penalty).fit(join(families), targets)
        return lambda new: _margins(fitted, join(new))

    return _tuned(fit, RIDGE_PENALTIES, families, targets, people)


def cca_svm(families: Families, targets: Indices, people: Indices, pls: bool = False) -> Margins:
    """PCA, then CCA of each family against the labels; PLS may join their variates; then an RBF SVM."""
    most = min(max(PCA_COMPONENTS), len(targets) // 2, *(family.shape[1] for family in families))
    pcas = [PCA(most, svd_solver="full").fit(family) for family in families]

    def reduce(new: Families) -> list[Array]:
        return [pca.transform(family) for pca, family in zip(pcas, new, strict=True)]

    margins = _tuned(functools.partial(_fit_cca, pls=pls), PCA_COMPONENTS, reduce(families), targets, people)
    return lambda new: margins(reduce(new))


def _fit_cca(components: int, families: Families, targets: Indices, pls: bool) -> Margins:
    axes = int(targets.max())
    labels = label_binarize(targets, classes=range(axes + 1))[:, :axes]
    kept = min(components, families[0].shape[1], len(targets) // 2)
    ccas = [CCA(min(axes, kept), tol=1e-4).fit(family[:, :kept], labels) for family in families]

    def variates(new: Families) -> Array:
        return np.hstack([cca.transform(family[:, :kept]) for cca, family in zip(ccas, new, strict=True)])

    rows = variates(families)
    joint = PLSRegression(min(axes + 1, kept)).fit(rows, labels) if pls else StandardScaler().fit(rows)
    machine = SVC().fit(joint.transform(rows), targets)
    return lambda new: _margins(machine, joint.transform(variates(new)))


def _joiner(families: Families, standardised: Sequence[bool]) -> Callable[[Families], Array]:
    """Centres the families and gives them equal shares of a total variance of one."""
    scales = []
    for family, standardise in zip(families, standardised, strict=True):
        variances = family.var(axis=0)
        units = np.where(variances > 1e-6 * variances.mean(), variances, np.inf) if standardise else 1
        total = (variances / units).sum() or 1
        scales.append(np.ones_like(variances) / np.sqrt(units * total * len(families)))
    mean, scale = np.hstack(families).mean(axis=0), np.concatenate(scales)
    return lambda new: (np.hstack(new) - mean) * scale


def _margins(estimator: Pipeline | SVC | RidgeClassifier, rows: Array) -> Array:
    decisions = estimator.decision_function(rows)
    return np.outer(decisions, (-1, 1)) if decisions.ndim == 1 else decisions


def _best(
    settings: Sequence[Setting],
    held_out: Callable[[Setting, Indices, Indices], Array],
    targets: Indices,
    people: Indices,
) -> Setting:
    """The setting that is most often right on people left out."""
    folds = leave_people_out(targets, people, FOLDS)

    def right(setting: Setting) -> int:
        return sum(np.sum(held_out(setting, *fold).argmax(axis=1) == targets[fold[1]]) for fold in folds)

    return max(settings, key=right)


def _tuned(
    fit: Callable[[Setting, Families, Indices], Margins],
    settings: Sequence[Setting],
    families: Families,
    targets: Indices,
    people: Indices,
) -> Margins:
    def held_out(setting: Setting, train: Indices, test: Indices) -> Array:
        return fit(setting, take(families, train), targets[train])(take(families, test))

    return fit(_best(settings, held_out, targets, people), families, targets)
