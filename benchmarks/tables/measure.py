"""One method's rates and time on one task."""

import contextlib
import timeit
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from cosmofast import set_num_threads
from cosmofast._learning.evaluation import split_learners, train_on
from cosmofast._learning.rates import RATES, Trial, rates
from cosmofast._learning.train import learner_named
from cosmofast._types import Array, Indices, Pixels

from .classifiers import take
from .methods import Baseline, Method
from .tasks import Task

TIMED_CROPS = 64
TIMED_RUNS = 3


class Fitted(NamedTuple):
    trial: Trial
    margins: Callable[[Sequence[Pixels]], Array]


def measure(method: Method, task: Task) -> dict[str, Any]:
    """Each rate over the splits, and the milliseconds a crop that the last split's model takes."""
    by_split = []
    baseline = method.baseline
    for fitted in _baseline(baseline, method.scheme, task) if baseline else _scheme(method.scheme, task):
        by_split.append(rates(fitted.trial, task.clean))
    crops = [task.crops[method.scheme].crops[row] for row in fitted.trial.rows[:TIMED_CROPS]]
    # In a batch, or scikit-learn's checks on each call would be most of a baseline's time.
    with _one_thread():
        seconds = timeit.repeat(lambda: fitted.margins(crops).argmax(axis=1), number=1, repeat=TIMED_RUNS)
    return {
        "method": method.name,
        "claimed_cr": method.claimed(task.cosmetic),
        **{name: _spread(values) for name, values in zip(RATES, np.transpose(by_split), strict=True)},
        "milliseconds": 1000 * min(seconds) / len(crops),
    }


def _scheme(scheme: str, task: Task) -> Iterator[Fitted]:
    data = task.crops[scheme]
    clean_label = data.labels[task.targets == task.clean][0]
    learner_for = split_learners(data, learner_named(scheme))

    def fit(train: Indices, test: Indices) -> Fitted:
        model = train_on(data, train, learner_for(train), clean_label)

        def margins(crops: Sequence[Pixels]) -> Array:
            return np.array([model.margins(crop) for crop in crops])

        tested = margins([data.crops[row] for row in test])
        choices, scores = map(np.array, zip(*map(model.decide, tested.tolist()), strict=True))
        return Fitted(Trial(test, task.targets[test], choices, scores), margins)

    return (fit(*split) for split in task.splits)


def _baseline(baseline: Baseline, scheme: str, task: Task) -> Iterator[Fitted]:
    data = task.crops[scheme]
    families = baseline.describe(data.crops)  # nothing is learnt here, so all splits share them

    def fit(train: Indices, test: Indices) -> Fitted:
        margins = baseline.fit(take(families, train), task.targets[train], data.people[train])
        tested = margins(take(families, test))
        scores = np.delete(tested, task.clean, axis=1).max(axis=1) - tested[:, task.clean]
        trial = Trial(test, task.targets[test], tested.argmax(axis=1), scores)
        return Fitted(trial, lambda crops: margins(baseline.describe(crops)))

    return (fit(*split) for split in task.splits)


def _spread(values: Array) -> dict[str, Any]:
    deviation = values.std(ddof=1) if len(values) > 1 else None
    return {"mean": values.mean(), "std": deviation, "splits": values.tolist()}


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    opencv_threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(opencv_threads)
        set_num_threads(None)
