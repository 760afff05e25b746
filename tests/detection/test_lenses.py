"""The iris half, end to end, on generated eyes."""

import numpy as np
import pytest
from PIL import Image

import cosmofast as cf
from cosmofast.datasets.table import CIRCLE_COLUMNS
from synthetic.faces import in_frame


@pytest.fixture
def eye_files(tmp_path, eyes):
    for lens, (picture, _) in eyes.items():
        Image.fromarray(picture).save(tmp_path / f"{lens}.png")
    return {lens: tmp_path / f"{lens}.png" for lens in eyes}


def test_three_classes_are_trained_saved_loaded_and_detected(cli, lens_model, eye_files):
    records = cli(
        "detect", *eye_files.values(), "--model", lens_model, "--modality", "iris", "--json"
    ).records
    assert [record["label"] for record in records] == ["none", "soft", "textured"]
    assert [record["score"] > 0.5 for record in records] == [False, True, True]


def test_the_paper_scheme_does_one_planes_work_on_three_classes(cli, tmp_path, eye_tree, eye_files):
    assert cli("train", eye_tree, "--scheme", "paper", "-o", tmp_path / "lens.npz").status == 0
    detector = cf.Detector.load(tmp_path / "lens.npz")
    assert (detector.model.planes, detector.model.labels.tolist()) == (1, ["none", "soft", "textured"])
    assert detector.detect(eye_files["textured"]).label == "textured"


@pytest.mark.parametrize("lens", ["soft", "textured"])
def test_the_binary_tasks(cli, eye_tree, lens):
    (summary,) = cli("evaluate", eye_tree, "--classes", "none", lens, "--splits", 1, "--json").records
    assert (summary["labels"], summary["subjects"], summary["modality"]) == (["none", lens], 6, "iris")
    assert summary["cr"]["mean"] > 80


def test_own_circles_replace_the_locator(cli, tmp_path, lens_model, eyes, eye_files):
    detector, (picture, (pupil, iris)) = cf.Detector.load(lens_model), eyes["textured"]
    circles = pupil, (iris.x + 6, iris.y, iris.r)
    result = detector.detect(picture, circles=circles)
    assert result.box[0] == pytest.approx(detector.detect(picture).box[0] + 6, abs=3)
    cells = ",".join(str(float(value)) for value in np.ravel(circles))
    (tmp_path / "eyes.csv").write_text(f"path,{','.join(CIRCLE_COLUMNS)}\ntextured.png,{cells}")
    assert (
        cli("detect", tmp_path / "eyes.csv", "--model", lens_model, "--json").records[0]["score"]
        == result.score
    )
    skin = np.random.default_rng(0).integers(140, 170, picture.shape)
    assert "no pupil" in detector.detect(skin, circles=circles).error
    assert detector.detect(skin, circles=circles).reason == "bad_circles"
    assert "outside" in detector.detect(picture, circles=(pupil, (9999, 0, 50))).error


def test_a_face_gets_no_lens_verdict(lens_model, bare):
    assert cf.Detector.load(lens_model).detect(bare, "rgb").error == "no iris found"


def test_annotation_draws_the_circles(cli, tmp_path, lens_model, eyes, eye_files):
    cli("detect", eye_files["none"], "--model", lens_model, "--annotate", tmp_path / "out")
    drawn = np.asarray(Image.open(next((tmp_path / "out").iterdir()))).astype(int)
    for x, y, r in eyes["none"][1]:
        across = drawn[round(y), round(x + r) - 5 : round(x + r) + 5]
        assert (across[:, 1] - across[:, 2]).max() > 80  # yellow


def test_a_station_is_clean_only_if_every_part_is(detector, lens_model, bare, painted, eyes):
    station, blank = cf.Station(detector, cf.Detector.load(lens_model)), np.zeros((300, 400), np.uint8)
    none, textured = eyes["none"][0], eyes["textured"][0]
    for face, pair, status in [
        (bare, [none, none], "clean"),
        (bare, [none], "clean"),
        (painted, [none], "cosmetic"),
        (bare, [blank, textured], "cosmetic"),
        (bare, [none, blank], "retake"),
        (None, [none], "retake"),
    ]:
        check = station.check(in_frame(face), pair, "rgb")
        assert (check.status, check.flagged) == (status, status != "clean")
    with pytest.raises(ValueError, match="one or two"):
        station.check(bare, [], "rgb")
    with pytest.raises(ValueError, match="model for the face"):
        cf.Station(detector, detector)


def test_the_check_command(cli, face_model, face_table, lens_model, eye_files):
    face = next(face_table.parent.glob("no_makeup/*"))
    run = cli(
        "check",
        face,
        eye_files["none"],
        "absent.png",
        "--model",
        face_model,
        "--lens-model",
        lens_model,
        "--json",
    )
    assert (run.status, run.records[0]["status"], run.records[0]["flagged"]) == (1, "retake", True)
