"""scikit-learn's estimator checks. They pass tables, so each row is first drawn as a picture."""

import dataclasses

import numpy as np
import pytest
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_classifiers_train, parametrize_with_checks

import cosmofast as cf
from cosmofast._learning import classifier, transformer
from cosmofast._learning.inputs import crop_list

NOT_APPLICABLE = dict.fromkeys(
    ("check_n_features_in", "check_n_features_in_after_fitting", "check_classifiers_train"),
    "it wants one number of columns, and pictures may have any size",
) | dict.fromkeys(
    ("check_complex_data", "check_estimators_empty_data_messages", "check_fit2d_predict1d"),
    "the input is refused, but not in the words that suit a table",
)


def as_pictures(table):
    """The first three columns light a patch each of a grey picture."""
    values = np.asarray(table)
    if values.ndim != 2 or values.dtype.kind not in "iufO" or not values.size:
        return table
    values = values.astype(np.float64)[:, :3]
    levels = 0.5 + 0.1 * np.where(np.abs(values) > 50, values % 4, np.arcsinh(values))
    pictures = np.full((len(values), 16, 16), 0.45) + np.indices((16, 16)).sum(axis=0) % 3 / 9
    for column, (top, left) in enumerate([(3, 1), (11, 5), (7, 2)][: values.shape[1]]):
        pictures[:, top : top + 3, left : left + 3] = levels[:, column, None, None]
    return pictures


@pytest.fixture(autouse=True)
def draw_rows(monkeypatch):
    for module in (classifier, transformer):
        monkeypatch.setattr(module, "crop_list", lambda table: crop_list(as_pictures(table)))
    # Two rows a crop keep some sixty fits quick.
    monkeypatch.setattr("cosmofast._learning.joint.MAX_ROWS", 1)


class TakingTables:
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags = type(tags.input_tags)()
        return tags


class Classifier(TakingTables, cf.CosmeticClassifier):
    pass


class Features(TakingTables, cf.CosmeticFeatures):
    pass


@pytest.mark.filterwarnings("ignore:invalid value")
@parametrize_with_checks(
    [Classifier(), Features(("moments",), gabor=False), Features(scheme="joint")],
    expected_failed_checks=lambda _: NOT_APPLICABLE,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_the_training_check_without_its_count_of_columns():
    class Unvalidated(Classifier):
        def __sklearn_tags__(self):
            return dataclasses.replace(super().__sklearn_tags__(), no_validation=True)

    check_classifiers_train("CosmeticClassifier", Unvalidated())


def test_the_tags_describe_pictures():
    for estimator, needs_fit in ((cf.CosmeticClassifier(), True), (cf.CosmeticFeatures(), False)):
        tags = get_tags(estimator)
        assert (tags.input_tags.two_d_array, tags.input_tags.three_d_array) == (False, True)
        assert (tags.requires_fit, tags.target_tags.required) == (needs_fit, needs_fit)
