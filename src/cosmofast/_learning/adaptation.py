"""Moving a trained model towards a site's own images, only as far as they support."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special
from threadpoolctl import threadpool_limits

from .._imaging.colour import count_planes, with_planes
from .._modality import View
from .._models.joint import JOINT, JointHead
from .._models.model import Model
from .._models.model_file import load_model, model_hash
from .._support.batches import parallel_map
from .._support.progress import Progress, quiet
from .._types import Array, Doubles, FilePath, Floats, Indices, Label, Pixels
from ..datasets.labels import matched_labels
from .folds import leave_people_out, people_of
from .joint import FOLDS, describe_copies, view_scales

FALSE_ALARM_RATE = 0.05  # what clean images alone aim the threshold at
CONFIDENCE = 0.975  # that the site's rate is another, before the threshold moves
# How far each step may move the log-odds, as prior deviations: of the threshold, of the logarithm of the
# base's say, and of a correction from the features. The first is the base as it is.
STEPS = ((0, 0, 0), (0.5, 0, 0), (1, 0.15, 1), (2, 0.3, 2.5), (3, 0.5, 6))
# Standard errors by which a step must beat the base on people left out; fewer beyond so many images.
MIN_EVIDENCE, FEW_IMAGES = 2.0, 50
SHIFT_A_PERSON = 0.04  # in log-odds, at most: a few "clean" faces may well be made up


class Base(NamedTuple):
    model: Model
    name: str  # without the folder, which is nobody else's business


def open_base(base: FilePath | Model, scheme: str | None, modality: str | None) -> Base:
    model = base if isinstance(base, Model) else load_model(base)
    if model.scheme.name != JOINT.name or scheme not in (None, JOINT.name):
        raise ValueError(f"only a model of the {JOINT.name} scheme can be adapted")
    if modality not in (None, model.modality):
        raise ValueError(f"the base model is for the {model.modality}, not the {modality}")
    if not model.clean_is_known:
        raise ValueError("the base model must be trained again, with its clean label named")
    return Base(model, "a model in memory" if isinstance(base, Model) else Path(base).name)


def adapt_model(
    start: Base,
    crops: Sequence[Pixels],
    labels: ArrayLike,
    subjects: ArrayLike | None,
    clean_label: Label | None = None,
    progress: Progress = quiet,
) -> Model:
    """`crops` are cut by the base's recipe."""
    base, name = start
    classes, targets, order = _classes(base, np.asarray(labels), clean_label)
    clean, people = order.index(base.clean), people_of(subjects, len(targets))
    if base.planes == 3 and min(map(count_planes, crops)) == 1:
        raise ValueError("some of the images are grey, and the base model needs colour")
    for crop in crops if base.planes == 1 else ():
        base.recipe.check_light(crop, 1)
    stack = np.array([with_planes(crop, base.planes) for crop in crops])
    # In log-odds, and in the order of the new labels.
    arrays = dict(base.head.arrays)
    for key in arrays.keys() & {"weights", "biases", "gains"}:
        arrays[key] = arrays[key][order] * np.float32(base.inverse_temperature)
    margins = np.array(list(parallel_map(base.margins, stack)))[:, order] * base.inverse_temperature

    if (targets == clean).all():
        shift = np.eye(len(classes), dtype=np.float32)[clean] * _threshold_shift(margins, clean, people)
        arrays["biases"], held_out = arrays["biases"] + shift, margins + shift
    else:
        rows = describe_copies(stack, base.recipe.modality, progress)
        views = base.recipe.modality.descriptor.describe(stack[0])
        site = _Site(
            JointHead(arrays, base.recipe.modality, base.planes, len(classes)), rows, views, targets, people
        )
        with threadpool_limits(1, "blas"):
            step, held_out = site.choose_step(margins, progress)
            arrays |= site.folded(step)
    model = dataclasses.replace(
        base,
        head=JointHead(arrays, base.recipe.modality, base.planes, len(classes)),
        labels=classes,
        clean=clean,
        inverse_temperature=1.0,
        base="; from ".join(filter(None, (f"{name}, SHA-256 {model_hash(base)}", base.base))),
        file_hash=None,
    )
    return dataclasses.replace(model, clean_scores=model.scores(held_out[targets == clean]))


def _classes(base: Model, labels: Array, clean_label: Label | None) -> tuple[Array, Indices, list[int]]:
    """The new model's labels, each image's index among them, and each label's index among the base's."""
    classes, targets = np.unique(labels, return_inverse=True)
    order = matched_labels(classes.tolist(), base.labels.tolist(), base.clean, clean_label)
    if order == [base.clean]:
        return base.labels, np.full(len(labels), base.clean), list(range(len(base.labels)))
    if len(order) != len(base.labels):
        raise ValueError(
            f"adapting needs clean images alone, or all of the classes {base.labels.tolist()}, "
            f"and the data has {classes.tolist()}"
        )
    return classes, targets, order


def _threshold_shift(margins: Doubles, clean: int, people: Indices) -> np.float32:
    """The least move, in log-odds, after which the site's false alarms could be the wanted share."""
    odds = special.logsumexp(np.delete(margins, clean, axis=1), axis=1) - margins[:, clean]
    count = people.max() + 1  # one person's images are one trial
    flagged = special.bdtr(np.arange(count + 1), count, FALSE_ALARM_RATE)
    fewest, most = np.searchsorted(flagged, (1 - CONFIDENCE, CONFIDENCE))
    order = np.argsort(odds)
    below = np.cumsum(1 / np.bincount(people)[people[order]])  # NumPy 1 has no weighted quantile
    low, high = odds[order[np.searchsorted(below / below[-1], 1 - np.divide((most, fewest), count))]]
    shift = np.clip(0, low, high if fewest else np.inf)
    return np.float32(np.clip(shift, -SHIFT_A_PERSON * count, SHIFT_A_PERSON * count))


class _Site:
    """A site's rows, and corrections fitted to them: margins = say * base + weights @ row + biases."""

    def __init__(
        self, base: JointHead, rows: Floats, views: list[View], targets: Indices, people: Indices
    ) -> None:
        self._arrays, self._targets, self._people = base.arrays, targets, people
        self._classes = len(base.arrays["biases"])
        self._base = np.array([[base.outputs_of(row)[: self._classes] for row in each] for each in rows])
        self._centre = rows[:, 0].mean(axis=0)
        rows -= self._centre
        self._scales = view_scales(rows, views)
        self._rows = np.multiply(rows, self._scales, out=rows)
        # One person's images of a class say little more than one does, and each class weighs the same.
        _, twins, counts = np.unique(
            people * self._classes + targets, return_inverse=True, return_counts=True
        )
        shares = counts[twins] ** -0.5
        self._shares = shares * shares.sum() / self._classes / np.bincount(targets, shares)[targets]

    def choose_step(self, margins: Doubles, progress: Progress) -> tuple[int, Doubles]:
        """The step that does best on people left out, if it clearly beats the base; and their margins."""
        tests = [test for _, test in leave_people_out(self._targets, self._people, FOLDS)]
        held_out = np.repeat(margins[None], len(STEPS), axis=0)
        jobs = [(step, test) for step in range(1, len(STEPS)) for test in tests]
        fits = progress(parallel_map(lambda job: self._fit(*job), jobs), "fitting", len(jobs))
        for (step, test), (say, weights, biases) in zip(jobs, fits, strict=True):
            held_out[step, test] = say * margins[test] + self._rows[test, 0] @ weights + biases
        # Brier's score, which a few confident mistakes or wrong labels cannot dominate.
        errors = np.square(special.softmax(held_out, axis=2) - np.eye(self._classes)[self._targets]).sum(
            axis=2
        )
        gains = np.array([np.bincount(self._people, self._shares * (errors[0] - each)) for each in errors])
        count, evidence = gains.shape[1], MIN_EVIDENCE * min(FEW_IMAGES / len(margins), 1)
        doubts = gains.std(axis=1) * count / max(count - 1, 1) ** 0.5
        bound = special.stdtrit(max(count - 1, 1), special.ndtr(evidence)) if count > 1 else np.inf
        proven = gains.sum(axis=1) > bound * (doubts + 1e-9)
        step = int(np.argmax(gains.sum(axis=1) * proven))
        return step, held_out[step]

    def folded(self, step: int) -> dict[str, Array]:
        """The head's arrays that this step changes."""
        say, weights, biases = self._fit(step, np.empty(0, np.intp))
        weights = weights.T * self._scales
        arrays = {
            key: say * self._arrays[key] for key in self._arrays.keys() & {"weights", "biases", "gains"}
        }
        arrays["weights"] += weights
        arrays["biases"] += biases + weights @ (self._arrays["centre"] - self._centre)
        return arrays

    def _fit(self, step: int, left_out: Indices) -> tuple[float, Floats, Doubles]:
        """The likeliest say, (features, classes) weights and biases, under the step's priors."""
        (_, copies, length), classes = self._rows.shape, self._classes
        shift, doubt, reach = STEPS[step]
        rows, base = self._rows.reshape(-1, length), self._base.reshape(-1, classes)
        shares = (
            np.repeat(np.where(np.isin(np.arange(len(self._shares)), left_out), 0, self._shares), copies)
            / copies
        )
        wanted = np.eye(classes)[np.repeat(self._targets, copies)]
        # Directions that change the odds, so that two classes need one column.
        axes = np.linalg.svd(np.eye(classes) - 1 / classes)[2][:-1] / 2**0.5

        def unpack(solution: Doubles) -> tuple[float, Floats, Doubles]:
            parts = solution[1:].reshape(-1, classes - 1)
            return (
                float(np.exp(doubt * solution[0])),
                (reach * parts[1:]).astype(np.float32),
                shift * parts[0],
            )

        def loss(solution: Doubles) -> tuple[float, Doubles]:
            say, weights, biases = unpack(solution)
            logs = special.log_softmax(say * base + (rows @ weights + biases) @ axes, axis=1)
            pulls = shares[:, None] * (np.exp(logs) - wanted)
            along = pulls @ axes.T
            slopes = doubt * say * np.vdot(pulls, base), shift * along.sum(axis=0)
            slope = np.hstack([*slopes, reach * (along.astype(np.float32).T @ rows).T.ravel()])
            return solution @ solution / 2 - shares @ (wanted * logs).sum(axis=1), slope + solution

        start = np.zeros(1 + (1 + length) * (classes - 1))
        found = optimize.minimize(loss, start, (), "L-BFGS-B", True, options={"maxiter": 100, "ftol": 1e-6})
        say, weights, biases = unpack(found.x)
        return say, weights @ axes.astype(np.float32), biases @ axes
