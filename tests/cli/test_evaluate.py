import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from synthetic.faces import draw_faces


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    """Two tables of four new people each. Three labels in the first are wrong, and one photo is blank."""
    tables = []
    for first in (300, 400):
        folder, lines = tmp_path_factory.mktemp("site"), ["Path;Label;Subject;Camera Name"]
        crops, labels, people = draw_faces(range(first, first + 4))
        if first == 300:
            labels[:3], crops[-1] = ["makeup", "makeup", "no_makeup"], 128
        for index, (crop, label, person) in enumerate(zip(crops, labels, people, strict=True)):
            Image.fromarray(crop).save(folder / f"{index}.png")
            lines.append(
                f"{index}.png;{label};{person};{['=Gate<b>', ' desk', '=gate<b>', 'Desk'][person % 4]}"
            )
        (folder / "labels.csv").write_text("\r\n".join(lines), "utf-8-sig")
        tables.append(folder / "labels.csv")
    return tables


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_several_sets_by_group_with_scores_and_a_report(cli, tmp_path, sets, face_model):
    scores, report = tmp_path / "scores.csv", tmp_path / "report.html"
    options = "--model", face_model, "--by", "camera name", "--scores", scores, "--report", report
    (summary,) = cli("evaluate", *sets, *options, "--json").records
    assert (summary["images"], summary["subjects"], summary["reasons"]) == (31, 8, {"not_found": 1})
    assert [own["cr"] for own in summary["groups"]["set"].values()] == pytest.approx([80, 100])
    gate, desk = summary["groups"]["camera name"].values()
    assert (gate["images"], gate["far"], gate["frr"]) == pytest.approx((16, 200 / 9, 100 / 7))
    assert (desk["images"], desk["refused"], desk["auc"]) == (15, 1, 100)

    *judged, refused = read(scores)
    area = roc_auc_score(
        [row["label"] == "makeup" for row in judged], [float(row["score"]) for row in judged]
    )
    assert summary["auc"]["mean"] == pytest.approx(100 * area)
    assert (len(judged), refused["reason"], refused["score"], refused["set"]) == (
        31,
        "not_found",
        "",
        str(sets[0]),
    )
    assert {row["camera name"] for row in judged} == {"'=Gate<b>", "desk"}
    assert "=Gate&lt;b&gt;" in report.read_text("utf-8")
    assert "=Gate<b>" in cli("evaluate", *sets, *options).out


def test_scores_have_a_row_for_each_image_and_split(cli, tmp_path, sets):
    (summary,) = cli("evaluate", *sets, "--splits", 2, "--scores", tmp_path / "s.csv", "--json").records
    rows = read(tmp_path / "s.csv")
    for split, rate in enumerate(summary["cr"]["splits"]):
        own = [row for row in rows if row["split"] == str(split)]
        assert 100 * np.mean([row["label"] == row["verdict"] for row in own]) == pytest.approx(rate)
        assert len({row["subject"] for row in own}) == 4


@pytest.mark.parametrize(("label", "known", "rate"), [("no_makeup", "frr", 100 / 7), ("makeup", "far", 25)])
def test_a_set_of_one_class(cli, tmp_path, sets, face_model, label, known, rate):
    options = sets[0], "--classes", label, "--model", face_model, "--report", tmp_path / "r.html"
    (summary,) = cli("evaluate", *options, "--json").records
    assert [name for name in ("far", "frr", "ter", "eer", "auc") if summary[name]] == [known]
    assert summary[known]["mean"] == pytest.approx(rate)
    assert cli("evaluate", *options).status == 0
    assert "--model" in cli("evaluate", *options[:3]).err


def test_a_set_that_is_all_refused(cli, tmp_path, sets):
    (tmp_path / "set/bare").mkdir(parents=True)
    shutil.copy(sets[0].with_name("15.png"), tmp_path / "set/bare")
    options = "evaluate", tmp_path / "set", "--model", "makeup", "--report", tmp_path / "r.html"
    (summary,) = cli(*options, "--json").records
    assert (summary["cr"], summary["classes"]["bare"]["refused_share"], cli(*options).status) == (
        None,
        100,
        0,
    )


def test_mistakes_are_named_before_the_work(cli, sets):
    before = sets[0].read_bytes()
    assert "no table has a column named 'sensor'" in cli("evaluate", *sets, "--by", "sensor").err
    assert "is not a file of cosmofast's scores" in cli("evaluate", *sets, "--scores", sets[0]).err
    assert sets[0].read_bytes() == before


def test_training_on_several_sets(cli, tmp_path, sets, face_table):
    run = cli("train", sets[1], face_table.parent, sets[1], "-o", tmp_path / "model.npz")
    assert "24 makeup, 24 no_makeup" in run.out
