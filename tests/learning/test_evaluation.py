import numpy as np
import pytest
from scipy.special import expit

from cosmofast._learning.crops import CropSet
from cosmofast._learning.evaluation import half_splits
from cosmofast._learning.folds import leave_people_out
from cosmofast._learning.rates import Trial, rates, share_interval
from cosmofast._learning.train import fit_inverse_temperature
from cosmofast.datasets import Sample
from cosmofast.datasets.labels import clean_index
from cosmofast.errors import DataError


def test_rates_of_a_worked_example():
    truths, scores = np.repeat([0, 1], [4, 6]), np.array([1, 2, 3, 6, 2.5, 4, 4.5, 7, 8, 9]) / 10
    trial = Trial(np.arange(10), truths, (scores > 0.5).astype(int), scores)
    assert rates(trial, clean=0) == pytest.approx([60, 50, 25, 75, 25, 100 * 20 / 24])


def test_no_person_is_on_both_sides():
    rng = np.random.default_rng(0)
    targets, people = rng.integers(3, size=200), rng.integers(30, size=200)
    halves = list(half_splits(targets, people, 5))
    assert len({test.tobytes() for _, test in halves}) == 5
    assert {len(set(people[test])) for _, test in halves} == {15}
    for train, test in halves + leave_people_out(targets, people, 5):
        assert not set(people[train]) & set(people[test])
        assert sorted([*train, *test]) == list(range(200))


def test_a_class_of_one_person_cannot_be_split():
    with pytest.raises(DataError, match="no person on both sides"):
        list(half_splits(np.array([0, 0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 2, 2]), 1))


def test_copies_of_a_picture_count_as_one_person():
    samples = [Sample("", "makeup", subject) for subject in "abcc"]
    people = CropSet(None, samples, [], np.array([[1, 1], [2, 2], [9, 2], [3, 3]], np.uint64), []).people
    assert people[0] != people[1] == people[2] == people[3]


def test_calibration_recovers_the_true_factor():
    rng = np.random.default_rng(0)
    leads = rng.normal(size=20_000)
    targets = (rng.random(len(leads)) < expit(3 * leads)).astype(int)
    assert fit_inverse_temperature(np.column_stack([0 * leads, leads]), targets) == pytest.approx(3, rel=0.06)


@pytest.mark.parametrize(
    ("labels", "clean"),
    [
        (["Makeup", "Non-Makeup"], 1),
        (["colored", "normal"], 1),
        ([False, True], 0),
        ([-1, 1], 0),
        (["1", "2"], None),
    ],
)
def test_the_clean_label_is_recognised(labels, clean):
    assert clean_index(labels) == clean


def test_the_worst_kind_of_attack_sets_the_apcer():
    truths = np.repeat([0, 1, 2], 10)
    choices = np.where(np.arange(30) < 16, 0, truths)
    _, far, frr, ter, eer, _ = rates(Trial(np.arange(30), truths, choices, 1.0 * (choices > 0)), clean=0)
    assert (far, frr, ter, eer) == pytest.approx((60, 0, 60, 37.5))


@pytest.mark.parametrize(("people", "rate"), [(4, 0.1), (12, 0.05), (60, 0.2)])
def test_intervals_hold_the_true_rate_though_a_persons_images_err_together(people, rate):
    rng, held = np.random.default_rng(0), 0
    for _ in range(300):
        errors = rng.binomial(8, rng.beta(rate, 1 - rate, people)) / 8
        low, high = share_interval(errors.mean(), errors.var() / people, people, 8 * people)
        held += low <= rate <= high
    assert held > 0.92 * 300
