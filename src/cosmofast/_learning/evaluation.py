"""Measuring a scheme, or a model, on people that it has not seen."""

from collections.abc import Callable, Iterator

import numpy as np

from .._models.model import Model
from .._support.batches import parallel_map
from .._support.progress import Progress, quiet
from .._types import Hashes, Indices
from ..datasets.labels import matched_labels
from ..errors import DataError
from .crops import CropSet
from .folds import stratified_group_folds
from .learner import Learner
from .rates import Trial
from .summary import Evaluation
from .train import checked_classes, learner_named, stacked, train_model


def half_splits(
    targets: Indices, people: Indices, count: int, seed: int = 0
) -> Iterator[tuple[Indices, Indices]]:
    """(train, test) rows that share no person, each with half of the people."""
    for split in range(count):
        tested = stratified_group_folds(targets, people, 2, seed + split) == 1
        trained = np.bincount(targets[~tested], minlength=targets.max() + 1)
        if trained.min() < 2 or not np.isin(targets, targets[tested]).all():
            raise DataError(
                "the data is too small to split with no person on both sides: each class needs "
                "at least two people, and two images among those who train"
            )
        yield np.flatnonzero(~tested), np.flatnonzero(tested)


def evaluate_scheme(
    data: CropSet,
    scheme: str,
    splits: int = 10,
    seed: int = 0,
    clean_label: str | None = None,
    progress: Progress = quiet,
) -> Evaluation:
    """Train on half of the people and test on the others, `splits` times."""
    labels, targets = checked_classes(data.labels)
    halves, trials = list(half_splits(targets, data.people, splits, seed)), []
    learner_for = split_learners(data, learner_named(scheme), progress)
    for train, test in progress(halves, "splits", splits):
        model = train_on(data, train, learner_for(train), clean_label)
        trials.append(_trial(model, data, test, targets))
    return Evaluation(data, scheme, labels.tolist(), model.clean, trials)


def split_learners(
    data: CropSet, learner: Learner, progress: Progress = quiet
) -> Callable[[Indices], Learner]:
    """The learner for some rows of the set, sharing what work it can with those for others."""
    if learner.prepare is None:
        return lambda _: learner
    fitter_for = learner.prepare(stacked(data.crops, data.recipe), data.recipe.modality, progress)
    return lambda rows: learner._replace(fit=fitter_for(rows))


def train_on(
    data: CropSet, rows: Indices, learner: Learner, clean_label: str | None = None, progress: Progress = quiet
) -> Model:
    crops, people = [data.crops[row] for row in rows], data.people[rows]
    return train_model(crops, data.labels[rows], people, learner, data.recipe, clean_label, progress)


def evaluate_model(
    data: CropSet, model: Model, fingerprints: Hashes, threshold: float | None, clean_label: str | None
) -> Evaluation:
    """Test a trained model on the whole set, which must hold none of its training people."""
    own = sorted({str(sample.label) for sample in (*data.samples, *(sample for sample, _ in data.refused))})
    labels = [str(label) for label in model.labels.tolist()]
    index_of = dict(zip(own, matched_labels(own, labels, model.clean, clean_label), strict=True))
    for label, index in index_of.items():  # the data's names, where they differ
        labels[index] = label
    targets = np.array([index_of[label] for label in data.labels], np.intp)
    seen = np.flatnonzero(np.isin(fingerprints, model.fingerprints).any(axis=1))
    if len(seen):
        raise DataError(
            f"{len(seen)} of the images show people that the model was trained on, such as "
            f"{data.samples[seen[0]].path}; a person may not be in both training and test"
        )
    trial = _trial(model, data, np.arange(len(targets)), targets, threshold)
    return Evaluation(data, model.scheme.name, labels, model.clean, [trial])


def _trial(
    model: Model, data: CropSet, rows: Indices, targets: Indices, threshold: float | None = None
) -> Trial:
    verdicts = list(parallel_map(lambda row: model.decide(model.outputs(data.crops[row]), threshold), rows))
    choices, scores = np.reshape(verdicts, (-1, 2)).T
    return Trial(rows, targets[rows], choices.astype(np.intp), scores)
