import csv
import json
import pickle

import numpy as np
import pytest
from PIL import Image

import cosmofast as cf
from cosmofast._models.model_file import BUNDLED
from cosmofast.errors import ModelError
from synthetic.faces import PORTRAIT, in_frame, paint, write_video


@pytest.fixture(scope="module")
def bundled():
    return cf.Detector.load("makeup")


@pytest.fixture(scope="module")
def looks():
    face = PORTRAIT.astype(np.float32)
    eyes = paint(face, (15, 12, 15), [(63, 68), (107, 71)], (13, 7))
    for x, y in ((63, 71), (107, 74)):
        eyes[y - 2 : y + 2, x - 7 : x + 7] = face[y - 2 : y + 2, x - 7 : x + 7]
    lips = paint(paint(face, (190, 10, 40), [(84, 116)], (19, 7)), (190, 10, 40), [(84, 116)], (19, 7))
    return {"eyes": eyes.astype(np.uint8), "lips": lips.astype(np.uint8)}


@pytest.mark.parametrize(("region", "other"), [("eyes", "lips"), ("lips", "eyes")])
def test_the_painted_region_is_named(bundled, looks, region, other):
    result, stream = bundled.detect(in_frame(looks[region]), "rgb"), bundled.stream("rgb")
    assert result.score >= result.regions[region] > 0.5 > 0.2 > result.regions[other] >= 0
    assert pickle.loads(pickle.dumps(bundled)).detect(in_frame(looks[region]), "rgb") in {result}
    for _ in range(6):
        stream.update(in_frame(looks[region]))
    assert stream.visit.regions == pytest.approx(result.regions, abs=0.1)


def test_there_are_none_without_a_verdict_or_in_a_users_own_model(bundled, detector, painted):
    assert bundled.detect(in_frame(None), "rgb").regions == detector.detect(painted, "rgb").regions == {}


def test_the_command_shows_them(cli, tmp_path, looks):
    Image.fromarray(looks["lips"]).save(photo := tmp_path / "face.png")
    (record,) = cli("detect", photo, "--json").records
    assert f"lips {record['regions']['lips']:.2f}" in cli("detect", photo).out
    cli("detect", photo, "-o", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert json.loads(row["regions"]) == record["regions"]
    (visit,) = cli("detect", write_video(tmp_path / "a.avi", [looks["lips"]]), "--visits", "--json").records
    assert (list(visit)[-1], visit["regions"]["lips"] > 0.5) == ("regions", True)


def test_the_evidence_of_a_hidden_layer_sums_to_its_move(bundled, looks):
    model, crops = bundled.model, [bundled.inspect(look, "rgb")[2].crop for look in looks.values()]
    eyes, lips = (model.evidence(crop) for crop in crops)
    leads = [model.margins(crop) @ (1, -1) for crop in crops]
    assert eyes.sum() - lips.sum() == pytest.approx(leads[0] - leads[1], abs=0.15)
    assert eyes[:48].sum() > eyes[48:].sum() and lips[:48].sum() < lips[48:].sum()


@pytest.mark.parametrize("name", ["regions", "scales", "gains", "network.0.weights", "network.1.biases"])
def test_a_damaged_hidden_layer_is_refused(tmp_path, name):
    with np.load(BUNDLED["makeup"]) as file:
        arrays = dict(file)
    for spoilt in ({f"head.{name}": arrays[f"head.{name}"][:-1]}, {}):
        np.savez(
            tmp_path / "m.npz", **{key: arrays[key] for key in arrays if key != f"head.{name}"}, **spoilt
        )
        with pytest.raises(ModelError, match="damaged"):
            cf.Detector.load(tmp_path / "m.npz")
