"""A sample of what benchmarks/iris_accuracy.py measures in full."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.iris_accuracy import TOLERANCE, error, read_eyes, train
from cosmofast import Detector, locate_iris


def real_eyes(name):
    table = Path(os.environ.get("COSMOFAST_TEST_DATA", "unset"), name, "labels.csv")
    if not table.exists():
        pytest.skip(f"COSMOFAST_TEST_DATA does not name a folder that holds {name}")
    return read_eyes(table)


@pytest.fixture(scope="module")
def casia():
    return [picture for picture in real_eyes("casia") if int(picture.subject) % 2 == 0][::4]


@pytest.fixture(scope="module")
def lenses():
    return real_eyes("lens-vista")


def test_circles_match_the_labelled_ones(casia):
    assert np.mean([error(locate_iris(each.image), each.circles) <= TOLERANCE for each in casia]) > 0.97


def test_one_persons_lenses_teach_the_others(lenses):
    right = 0
    for person in {each.subject for each in lenses}:
        detector = train("joint", [each for each in lenses if each.subject != person])
        right += sum(
            detector.detect(each.image).label == each.label for each in lenses if each.subject == person
        )
    assert right >= 38


def test_bare_eyes_from_another_sensor_are_seldom_flagged_or_refused(lenses, casia):
    labels = [result.label for result in train("joint", lenses).detect_many(each.image for each in casia)]
    assert labels.count("textured") < 0.05 * len(labels)
    assert labels.count(None) <= 0.01 * len(labels)


def test_contrast_enhancement_is_no_print_and_true_circles_are_accepted(casia):
    detector, enhance = Detector.load("lens"), cv2.createCLAHE(3, (3, 3)).apply
    assert np.mean([detector.detect(enhance(each.image)).clean for each in casia]) > 0.95
    assert np.mean([detector.detect(each.image, circles=each.circles).clean for each in casia]) > 0.97
