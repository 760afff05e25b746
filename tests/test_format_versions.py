"""A model file of any released version must keep its verdicts."""

import json
from pathlib import Path

import pytest
from scipy.special import logit

import cosmofast as cf
from cosmofast.model_file import FORMAT_VERSION

# In log-odds. OpenCV's versions and processors round a crop's pixels differently.
TOLERANCE = 0.15


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_released_files_give_their_scores(version):
    folder = Path(__file__).with_name("models") / f"version{version}"
    for model, verdicts in json.loads((folder / "expected.json").read_text()).items():
        detector = cf.Detector.load(folder / model)
        for image, (label, score) in verdicts.items():
            result = detector.detect(folder / image, cropped=True)
            assert result.label == label, (model, image)
            assert logit(result.score) == pytest.approx(logit(score), abs=TOLERANCE), (model, image)
