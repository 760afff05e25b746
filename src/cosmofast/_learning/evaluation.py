"""Measuring a scheme on people that it has not seen.

A cosmetic is the attack. As in ISO/IEC 30107-3, FAR (APCER) is the share of images passed as clean for the
kind of cosmetic that passes most, and FRR (BPCER) the share of clean images flagged. CR is accuracy, and TER
is FAR + FRR. All are percentages.
"""

import collections
import dataclasses
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn.metrics import confusion_matrix

from .._models.model import Model
from .._support.batches import parallel_map
from .._support.progress import Progress, quiet
from .._types import Array, Doubles, Hashes, Indices
from ..errors import DataError
from .crops import CropSet
from .folds import stratified_group_folds
from .learner import Learner
from .train import checked_classes, learner_named, stacked, train_model

RateName = Literal["cr", "far", "frr", "ter", "eer"]
RATES: tuple[RateName, ...] = ("cr", "far", "frr", "ter", "eer")
MEANINGS = {
    "cr": "images given the right label",
    "far": "misses: cosmetics passed as clean, for the kind that passes most (APCER)",
    "frr": "false alarms: clean images flagged (BPCER)",
    "ter": "FAR + FRR",
    "eer": "either error, at the threshold where they are equal",
}
RESAMPLES = 400


class Rate(TypedDict):
    """A percentage over the splits."""

    mean: float
    std: float | None
    interval: list[float]  # of 95%
    splits: list[float]


class ClassRates(TypedDict):
    images: int  # that were judged
    error: float | None  # the percentage of those flagged, if it is the clean class, or else passed
    refused: int
    refused_share: float  # as a percentage of all its images


class Summary(TypedDict):
    """What `evaluate --json` prints."""

    scheme: str
    modality: str
    images: int
    refused: int
    subjects: int | None
    splits: int
    cr: Rate
    far: Rate
    frr: Rate
    ter: Rate
    eer: Rate
    labels: list[str]
    confusion: list[list[int]]
    classes: dict[str, ClassRates]


class Trial(NamedTuple):
    """The verdicts on some rows of a set. Truths and choices index the labels."""

    rows: Indices
    truths: Indices
    choices: Indices
    scores: Doubles


@dataclasses.dataclass(frozen=True, eq=False)
class Evaluation:
    data: CropSet
    scheme: str
    labels: list[str]
    clean: int
    trials: list[Trial]

    @property
    def pooled(self) -> Trial:
        return Trial(*map(np.concatenate, zip(*self.trials, strict=True)))

    def confusion(self) -> NDArray[np.int64]:
        """Counts over all trials: a row for each true label, a column for each verdict."""
        pooled = self.pooled
        counts: NDArray[np.int64] = confusion_matrix(
            pooled.truths, pooled.choices, labels=range(len(self.labels))
        )
        return counts

    def summary(self) -> Summary:
        """Each rate's mean and standard deviation over the trials, and its 95% interval."""
        by_trial = np.array([rates(trial, self.clean) for trial in self.trials])
        spreads = by_trial.std(axis=0, ddof=1).tolist() if len(by_trial) > 1 else [None] * len(RATES)
        cr, far, frr, ter, eer = (
            Rate(mean=float(values.mean()), std=spread, interval=interval, splits=values.tolist())
            for values, spread, interval in zip(by_trial.T, spreads, self._intervals(), strict=True)
        )
        return {
            "scheme": self.scheme,
            "modality": self.data.recipe.modality.name,
            "images": len(self.data.samples),
            "refused": len(self.data.refused),
            "subjects": len(np.unique(self.data.people)) if self.data.has_subjects else None,
            "splits": len(self.trials),
            "cr": cr,
            "far": far,
            "frr": frr,
            "ter": ter,
            "eer": eer,
            "labels": self.labels,
            "confusion": self.confusion().tolist(),
            "classes": self._by_class(),
        }

    def _by_class(self) -> dict[str, ClassRates]:
        refusals, found = collections.Counter(sample.label for sample, _ in self.data.refused), {}
        for index, (label, counts) in enumerate(zip(self.labels, self.confusion().tolist(), strict=True)):
            images, refused = int(np.sum(self.data.labels == label)), refusals[label]
            if images:
                errors = sum(counts) - counts[index] if index == self.clean else counts[self.clean]
                error, share = (
                    100 * errors / sum(counts) if any(counts) else None,
                    100 * refused / (images + refused),
                )
                found[label] = ClassRates(images=images, error=error, refused=refused, refused_share=share)
        return found

    def _intervals(self) -> list[list[float]]:
        """People are resampled, not images, since one person's images err together."""
        pooled, rng = self.pooled, np.random.default_rng(0)
        people = np.unique(self.data.people[pooled.rows], return_inverse=True)[1]
        count, is_clean = people.max() + 1, pooled.truths == self.clean
        resampled = [rates(pooled, self.clean)]
        for _ in range(RESAMPLES):
            weights = np.bincount(rng.integers(count, size=count), minlength=count)[people]
            if weights[is_clean].any() and weights[~is_clean].any():
                resampled.append(rates(pooled, self.clean, weights))

        # The images that each rate rests on. Any kind of cosmetic could be the worst, so the rarest counts.
        kinds = [pooled.truths == kind for kind in np.unique(pooled.truths[~is_clean])]
        rarest, everything = min(kinds, key=lambda kind: len(np.unique(people[kind]))), np.ones_like(is_clean)
        intervals = []
        for values, whole, part in zip(
            np.transpose(resampled),
            (100, 100, 100, 200, 100),
            (everything, rarest, is_clean, everything, everything),
            strict=True,
        ):
            sizes = len(np.unique(people[part])), len(np.unique(pooled.rows[part]))
            intervals.append(
                [whole * end for end in share_interval(values[0] / whole, np.var(values / whole), *sizes)]
            )
        return intervals


def share_interval(share: float, variance: float, people: int, images: int) -> tuple[float, float]:
    """Korn and Graubard's 95% interval: Clopper and Pearson's, for as many trials as the variance implies.

    Where nobody errs there is no variance, and each person counts as one trial.
    """
    size = float(people)
    if variance > 1e-12 and people > 1:
        few_people = (special.stdtrit(images - 1, 0.975) / special.stdtrit(people - 1, 0.975)) ** 2
        size = min(max(few_people * share * (1 - share) / variance, people), images)
    hits, misses = size * share, size * (1 - share)
    low = special.betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0
    high = special.betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1
    return float(low), float(high)


def error_curve(trial: Trial, clean: int, weights: Array | None = None) -> tuple[Doubles, Doubles]:
    """FRR, rising, and FAR, falling, as fractions, at every threshold."""
    ranks = np.unique(-trial.scores, return_inverse=True)[1]
    counts = np.zeros((trial.truths.max(initial=clean) + 1, ranks.max() + 2))
    np.add.at(counts, (trial.truths, ranks + 1), 1 if weights is None else weights)
    flagged, totals = counts.cumsum(axis=1), counts.sum(axis=1)
    attacks = (np.arange(len(totals)) != clean) & (totals > 0)
    return flagged[clean] / totals[clean], 1 - (flagged[attacks] / totals[attacks, None]).min(axis=0)


def rates(trial: Trial, clean: int, weights: Array | None = None) -> list[float]:
    """In the order of RATES."""
    weights = np.ones(len(trial.rows)) if weights is None else weights
    totals, passed = (
        np.bincount(trial.truths, each) for each in (weights, weights * (trial.choices == clean))
    )
    far = max(passed[kind] / totals[kind] for kind in np.flatnonzero(totals) if kind != clean)
    frr = 1 - passed[clean] / totals[clean]
    frrs, fars = error_curve(trial, clean, weights)
    cr = np.average(trial.truths == trial.choices, weights=weights)
    return [100 * float(rate) for rate in (cr, far, frr, far + frr, np.interp(0, frrs - fars, frrs))]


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
    data: CropSet, model: Model, fingerprints: Hashes, threshold: float | None = None
) -> Evaluation:
    """Test a trained model on the whole set, which must hold none of its training people."""
    labels = [str(label) for label in model.labels.tolist()]
    if unknown := sorted(set(data.labels.tolist()) - set(labels)):
        raise DataError(f"the data has the labels {unknown}, but the model knows only {labels}")
    targets = np.array([labels.index(label) for label in data.labels])
    if len(set(targets == model.clean)) == 1:
        raise DataError(f"error rates need two classes: {labels[model.clean]!r} and a cosmetic")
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
    margins = parallel_map(lambda row: model.margins(data.crops[row]).tolist(), rows)
    choices, scores = zip(*(model.decide(each, threshold) for each in margins), strict=True)
    return Trial(rows, targets[rows], np.array(choices), np.array(scores))
