import html.parser
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import cosmofast as cf
from cosmofast._imaging.stills import read_image
from cosmofast.datasets import load_samples


@pytest.fixture
def table(face_table, tmp_path):
    return shutil.copytree(face_table.parent, tmp_path / "set") / face_table.name


@pytest.mark.parametrize("options", [["--cropped"], []])
def test_train_then_detect(cli, face_table, tmp_path, painted, options):
    run = cli("train", face_table, "--modality", "face", *options, "-o", tmp_path / "model.npz")
    assert (run.status, "16 makeup, 16 no_makeup; 8 subjects" in run.out) == (0, True)
    assert cf.Detector.load(tmp_path / "model.npz").detect(painted, "rgb").label == "makeup"
    assert cli("info", tmp_path / "model.npz", "--json").records[0]["clean_label"] == "no_makeup"


def test_train_names_a_damaged_file_and_goes_on(cli, table, tmp_path):
    (table.parent / "makeup" / "photo2.png").write_bytes(b"")
    run = cli("train", table, "--cropped", "-o", tmp_path / "model.npz")
    assert (run.status, "photo2.png: the file is empty" in run.err) == (1, True)
    assert "15 makeup" in run.out


def test_evaluate_reports_each_rate_and_says_when_it_has_no_subjects(cli, face_table):
    run = cli("evaluate", face_table, "--cropped", "--splits", 2, "--json")
    assert (run.records[0]["subjects"], run.err) == (8, "")
    assert [len(run.records[0][rate]["splits"]) for rate in ("cr", "far", "frr", "ter", "eer")] == [2] * 5
    assert "no subject ids" in cli("evaluate", face_table.parent, "--cropped", "--splits", 1).err


def test_a_model_is_not_tested_on_its_training_people(cli, table, tmp_path):
    header, *rows = table.read_text().splitlines()
    for name, part in {"train": rows[:17], "overlapping": rows[17:], "apart": rows[20:]}.items():
        table.with_stem(name).write_text("\n".join([header, *part]))
    cli("train", table.with_stem("train"), "--cropped", "-o", tmp_path / "model.npz")
    options = "--cropped", "--json", "--model", tmp_path / "model.npz"
    assert "both training and test" in cli("evaluate", table.with_stem("overlapping"), *options).err
    assert cli("evaluate", table.with_stem("apart"), *options).records[0]["cr"]["mean"] == 100


def test_the_report_is_self_contained_and_keeps_labels_as_text(cli, table, tmp_path):
    pytest.importorskip("matplotlib")
    text = table.read_text().replace("photo2.png,makeup", "photo2.png,no_makeup")
    table.write_text(text.replace(",makeup,", ",<script>$^$</script>,"))
    assert cli("evaluate", table, "--cropped", "--splits", 4, "--report", tmp_path / "r.html").status == 0
    page, tags, parser = (tmp_path / "r.html").read_text("utf-8"), [], html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(page)
    assert not {"script", "link"} & {tag for tag, _ in tags}
    assert [found["src"][:11] for tag, found in tags if tag == "img"][:3] == ["data:image/"] * 3
    assert all(word in page for word in ("APCER", "BPCER", "&lt;script&gt;", "photo2.png"))


def test_features_are_those_of_the_transformer(cli, table, tmp_path):
    (table.parent / "no_makeup" / "photo1.png").write_bytes(b"")
    assert cli("features", table, "--cropped", "-o", tmp_path / "f.npz").status == 1
    with np.load(tmp_path / "f.npz") as file:
        features, paths, errors, labels = (file[name] for name in ("features", "paths", "errors", "labels"))
    crop = np.asarray(Image.open(paths[0]))
    assert_array_equal(features[0], cf.CosmeticFeatures(modality="face").transform([crop])[0])
    assert (np.isnan(features[1]).all(), errors[1], labels[2]) == (True, "the file is empty", "makeup")


def test_errors_are_one_line(cli, face_table, tmp_path):
    model = tmp_path / "model.npz"
    for command, cause in [
        (["train", face_table, "--classes", "makeup", "-o", model], "only one class"),
        (["train", tmp_path / "absent", "-o", model], "no such folder"),
        (["train", face_table, "-o", face_table], "must end in .npz"),
        (["train", face_table, "-o", face_table / "model.npz"], "labels.csv"),
        (["train", face_table, "--modality", "iris", "-o", model], "no iris found"),
        (["train", face_table], "--output"),
        (["evaluate", face_table, "--splits", "0"], "from 1 to"),
        (["detect", "a.jpg", "--model", face_table], "not a cosmofast model"),
        (["detect", "a.jpg", "--modality", "face", "--model", "lens"], "for the iris"),
        (["detect", "a.jpg", "--threshold", "nan"], "from 0 to 1"),
    ]:
        run = cli(*command)
        assert (run.status, run.err.count("\n"), cause in run.err) == (2, 1, True), command
    assert not model.exists()


def test_demo(cli):
    run = cli("demo")
    assert (run.status, "makeup (score" in run.out, " ms " in run.out) == (0, True, True)


@pytest.mark.parametrize("options", [["--cropped"], []])
@pytest.mark.parametrize("names", [("no_lens", "lens"), ("0", "1"), ("no_makeup", "makeup")])
def test_the_pictures_say_what_a_set_shows(cli, eye_tree, tmp_path, bare, names, options):
    for name, kind in zip(names, ("Normal", "Colored"), strict=True):
        (tmp_path / "eyes" / name).mkdir(parents=True)
        for person in "123":
            shutil.copy(
                next(eye_tree.glob(f"Cogent*/{person}/{kind}/*.bmp")),
                tmp_path / "eyes" / name / f"{person}.bmp",
            )
    assert cli("train", tmp_path / "eyes", *options, "-o", tmp_path / "model.npz").status == 0
    detector = cf.Detector.load(tmp_path / "model.npz")
    assert (detector.model.modality, detector.model.aligned) == ("iris", True)
    assert detector.detect(bare, "rgb").reason == "not_found"
    paths, labels, _, _ = zip(*load_samples(tmp_path / "eyes"), strict=True)
    assert_array_equal(
        cf.CosmeticClassifier().fit(paths, labels).model_.head.arrays["centre"],
        detector.model.head.arrays["centre"],
    )


def test_faces_stay_faces_under_a_lenss_label(cli, table):
    table.write_text(table.read_text().replace(",makeup,", ",soft,"))
    assert cli("evaluate", table, "--splits", 1, "--json").records[0]["modality"] == "face"


@pytest.mark.parametrize("load", [str, Image.open, read_image], ids=["paths", "pillow", "arrays"])
def test_a_model_from_python_is_not_tested_on_its_training_pictures(cli, face_table, tmp_path, load):
    paths, labels, _, _ = zip(*load_samples(face_table)[:8], strict=True)
    cf.CosmeticClassifier().fit(list(map(load, paths)), labels).save(tmp_path / "model.npz")
    run = cli("evaluate", face_table, "--model", tmp_path / "model.npz")
    assert (run.status, "8 of the images show people that the model was trained on" in run.err) == (2, True)


def test_a_model_from_python_is_not_tested_on_its_training_people(cli, table, tmp_path):
    paths, labels, people, _ = zip(*load_samples(table)[:16:2], strict=True)
    cf.CosmeticClassifier().fit(paths, labels, list(map(int, people))).save(tmp_path / "model.npz")
    assert "16 of the images" in cli("evaluate", table, "--model", tmp_path / "model.npz").err


def test_grey_files_are_recognised_though_a_reader_gave_them_three_channels(cli, eye_tree, tmp_path):
    paths, labels, _, _ = zip(*load_samples(eye_tree)[:6], strict=True)
    cf.CosmeticClassifier().fit(list(map(cv2.imread, paths)), labels).save(tmp_path / "model.npz")
    assert "6 of the images" in cli("evaluate", eye_tree, "--model", tmp_path / "model.npz").err


def test_no_command_replaces_a_file_of_another_kind(cli, face_table, face_model, tmp_path):
    model, features, mine = (
        shutil.copy(face_model, tmp_path),
        tmp_path / "features.npz",
        tmp_path / "mine.npz",
    )
    np.savez(mine, features=[1])
    (tmp_path / "mine.html").write_text("<title>Mine</title>")
    describe, train = ("features", face_table, "--scheme", "joint", "-o"), ("train", face_table, "-o")
    assert [cli(*describe, features).status, cli(*describe, features).status, cli(*train, model).status] == [
        0
    ] * 3
    for *command, output in [
        (*describe, model),
        (*describe, mine),
        (*train, features),
        (*train, mine),
        ("evaluate", face_table, "--report", tmp_path / "mine.html"),
    ]:
        before = Path(output).read_bytes()
        assert ("exists and is not" in cli(*command, output).err, Path(output).read_bytes()) == (True, before)


def test_evaluate_explains_its_rates_and_counts_each_classes_refusals(cli, table):
    (table.parent / "makeup" / "photo2.png").write_bytes(b"")
    options = table, "--cropped", "--splits", 1
    (summary,) = cli("evaluate", *options, "--json").records
    assert summary["classes"]["makeup"] == {"images": 15, "error": 0, "refused": 1, "refused_share": 6.25}
    assert summary["cr"]["interval"] == pytest.approx([100 * 0.025 ** (1 / 4), 100])  # four people, no errors
    assert "cosmetics passed as clean" in cli("evaluate", *options).out
