"""The tables command, on generated images: they test its plumbing and support no claim of accuracy."""

import collections
import contextlib
import io
import json
import shutil

import numpy as np
import pytest

from benchmarks.tables import descriptors, methods
from benchmarks.tables.__main__ import main
from benchmarks.tables.markdown import markdown
from benchmarks.tables.measure import measure
from benchmarks.tables.methods import METHODS
from benchmarks.tables.tasks import cut_for_each_scheme, make_task, paper_sample, sensor_of
from cosmofast._learning.rates import RATES
from cosmofast.datasets import load_samples


def tables(*arguments, status=0):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main([*map(str, arguments), "--json"]) == status
    return [json.loads(line) for line in out.getvalue().splitlines()]


@pytest.fixture(scope="module", autouse=True)
def brief_timing():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("benchmarks.tables.measure.TIMED_CROPS", 1)
        patch.setattr("benchmarks.tables.measure.TIMED_RUNS", 1)
        yield


@pytest.fixture(scope="module")
def makeup(face_table):
    (result,) = tables(face_table, "--cropped", "--splits", 3)  # on so few people, one split can collapse
    return result


@pytest.mark.parametrize("key", METHODS)
def test_every_row_tells_painted_faces_from_bare_ones(makeup, key):
    row = makeup["rows"][key]
    assert row["cr"]["mean"] > 50
    assert row["eer"]["mean"] < 50
    assert row["milliseconds"] > 0


def test_the_splits_and_rates_are_those_of_evaluate(face_table, tmp_path, cli):
    # Wrong labels make the rates differ from split to split.
    samples = load_samples(face_table)
    labels = np.random.default_rng(0).permutation([sample.label for sample in samples])
    lines = [f"{each.path},{label},{each.subject}" for each, label in zip(samples, labels, strict=True)]
    (tmp_path / "noise.csv").write_text("\n".join(["path,label,subject", *lines]))
    arguments = (tmp_path / "noise.csv", "--cropped", "--splits", 2)
    (expected,) = cli("evaluate", *arguments, "--json").records
    (result,) = tables(*arguments, "--rows", "joint")
    row = result["rows"]["joint"]
    assert f"| {expected['cr']['mean']:.1f} ± {expected['cr']['std']:.1f} |" in markdown(result)
    assert [row[rate]["splits"] for rate in RATES] == [expected[rate]["splits"] for rate in RATES]


def test_a_baseline_is_fitted_on_training_people_only(face_table):
    crops = cut_for_each_scheme(load_samples(face_table), "face", cropped=True)
    task, seen = make_task("", "makeup", crops, "no_makeup", 3), []
    method = METHODS["thumbnail"]

    def fit(families, targets, people):
        seen.append((len(families[0]), set(people)))
        return method.baseline.fit(families, targets, people)

    measure(method._replace(baseline=method.baseline._replace(fit=fit)), task)
    for (count, people), (train, test) in zip(seen, task.splits, strict=True):
        assert count == len(train)
        assert people.isdisjoint(crops["joint"].people[test])


def test_markdown_sets_claims_beside_measurements(makeup):
    features, rivals = markdown(makeup).split("### Table 2")[1].split("### Table 4")
    assert features.count("\n| ") == rivals.count("\n| ") == 10
    assert f"| LBP | 60.00 | {makeup['rows']['lbp']['cr']['mean']:.1f} ± " in features
    assert "| The paper's scheme | 91.67 |" in features
    assert "| The default scheme | - |" in rivals


@pytest.mark.parametrize(
    ("key", "lengths"),
    [("lbp", [59]), ("multis-lbp", [361]), ("l-gabor", [4000]), ("multis-ov-lbp-moments", [3249, 81])],
)
def test_table_2_has_the_stated_feature_lengths(bare, key, lengths):
    assert [family.shape[1] for family in METHODS[key].baseline.describe([bare])] == lengths


@pytest.mark.parametrize("key", [key for key in methods.RIVAL_ROWS if METHODS[key].baseline])
def test_rivals_take_three_classes(key):
    targets, people = np.tile(np.arange(3), 12), np.arange(36) // 3
    rng = np.random.default_rng(0)
    signs = rng.normal(size=(3, 60))
    trained, tested = (np.split(signs[targets] + rng.normal(0, 0.3, (36, 60)), 3, axis=1) for _ in range(2))
    margins = METHODS[key].baseline.fit(trained, targets, people)(tested)
    assert np.mean(margins.argmax(axis=1) == targets) > 0.9


def test_gabor_filters_answer_in_place_to_their_own_stripes():
    image = np.full((96, 96), 128.0)
    image[12:36, 60:84] += 100 * np.cos(2 * np.pi * np.arange(24) / 8)
    magnitudes = descriptors._gabor_magnitudes(image)
    filter_, row, column = np.unravel_index(magnitudes.argmax(), magnitudes.shape)
    assert filter_ == 2 * descriptors.ORIENTATIONS
    assert np.hypot(row - 23.5, column - 71.5) < 3


def test_irises_give_both_tasks_for_each_sensor(eye_tree):
    results = tables(eye_tree, "--splits", 1, "--rows", "lbp")
    assert [(each["task"], each["images"], each["rows"]["lbp"]["claimed_cr"]) for each in results] == [
        (f"none against {lens}, {sensor} sensor", 12, claim)
        for sensor in ("Cogent", "Vista")
        for lens, claim in (("soft", 55), ("textured", 56.5))
    ]
    assert "### Table 3" in markdown(results[0])
    assert "### Table 4" not in markdown(results[0])


def test_every_row_runs_on_irises_and_an_absent_class_is_skipped(eye_tree, tmp_path):
    unwanted = shutil.ignore_patterns("Transparent", "5", "6")
    shutil.copytree(eye_tree / "Vista Scanner", tmp_path / "eyes", ignore=unwanted)
    soft, textured = tables(tmp_path / "eyes", "--splits", 1)
    assert "Skipped: there are no usable images of the class soft" in markdown(soft)
    assert list(textured["rows"]) == list(METHODS)
    assert all(0 <= row["cr"]["mean"] <= 100 for row in textured["rows"].values())


def test_one_person_is_too_few(eye_tree, tmp_path):
    for sensor in ("Cogent Scanner", "Vista Scanner"):
        shutil.copytree(eye_tree / sensor / "1", tmp_path / sensor / "1")
    assert ["too small" in each["skipped"] for each in tables(tmp_path, status=2)] == [True] * 4


def test_unusable_data_gets_a_message(tmp_path, capsys):
    assert tables(tmp_path / "absent", status=2) == []
    assert "no such folder" in capsys.readouterr().err


def test_sampling_takes_100_people_with_two_images_a_class():
    people, classes = np.repeat(np.arange(110), 15), np.tile(np.arange(3), 550)
    kept = (people >= 8) | (np.arange(len(people)) % 15 < 3)  # eight people have one image a class
    people, classes = people[kept], classes[kept]
    bare = []
    for lens in (1, 2):
        rows = np.flatnonzero(np.isin(classes, (0, lens)))
        rows = rows[paper_sample(people[rows], classes[rows] == lens)]
        counts = collections.Counter(zip(people[rows], classes[rows], strict=True))
        assert len(set(rows)) == 400
        assert len(set(people[rows])) == 100
        assert set(counts.values()) == {2}
        bare.append(rows[classes[rows] == 0].tolist())
    assert bare[0] == bare[1]


def test_sampling_keeps_the_people_seen_both_ways():
    people, has_lens = np.array([0, 0, 1, 1, 2, 3]), np.array([0, 1, 0, 1, 0, 1], bool)
    assert paper_sample(people, has_lens).tolist() == [0, 1, 2, 3]


def test_a_set_without_such_people_is_used_whole():
    assert len(paper_sample(np.arange(300) // 3, np.arange(300) < 150)) == 300


def test_sensors_are_read_from_folder_names():
    paths = ["vista/Cogent Scanner/1/Normal/a.bmp", "Vista_Scanner/1/a.bmp", "buenavista/none/cogent"]
    assert list(map(sensor_of, paths)) == ["Cogent", "Vista", ""]
