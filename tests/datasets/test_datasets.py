import os

import pytest

from cosmofast.datasets import load_samples
from cosmofast.errors import DataError

CLEAN = "path,label,subject\na/1.jpg,makeup,7\nb/é 2.jpg,no_makeup,8\n"


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def listed(data, root):
    return [
        (os.path.relpath(sample.path, root).replace(os.sep, "/"), sample.label, sample.subject)
        for sample in load_samples(data)
    ]


@pytest.fixture
def table(tmp_path):
    touch(tmp_path, "a/1.jpg", "b/é 2.jpg")

    def write(text, encoding="utf-8"):
        (tmp_path / "set.csv").write_bytes(text.encode(encoding))
        return tmp_path / "set.csv"

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("path,label,subject", "Path,LABEL,Subject"),
        "Enrolment photos, March,\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("7", "007").replace("8", "8.0"),
        CLEAN + CLEAN,
        'note,subject,label,path\n"a, b",7,makeup,"a/1.jpg"\n,8,no_makeup,b/é 2.jpg',
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, table, text):
    assert listed(table(text), tmp_path) == [("a/1.jpg", "makeup", "7"), ("b/é 2.jpg", "no_makeup", "8")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Title\n" + CLEAN + "\nc.jpg,makeup,9", r"row 6: no such file: .*c\.jpg"),
        (CLEAN.replace("no_makeup", ""), "row 3: it has no label"),
        (CLEAN.replace("8", ""), "row 3: it has no subject"),
        (CLEAN + "a/1.jpg,no_makeup,7", "rows 2 and 4"),
        (CLEAN.replace("no_makeup", "Makeup"), "spell each class one way"),
        (CLEAN.replace(",7", ",7,x"), "row 2: it has more cells"),
        (CLEAN.replace("label", "kind"), "no header row"),
        (CLEAN.replace("subject", "pupil_x"), "but not pupil_y"),
        ("path,label\n", "lists no images"),
    ],
)
def test_faulty_tables_name_the_cause(table, text, cause):
    with pytest.raises(DataError, match=cause):
        load_samples(table(text))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings_are_named(table, encoding):
    with pytest.raises(DataError, match="CSV UTF-8"):
        load_samples(table(CLEAN, encoding))


def test_circles_with_decimal_commas(table):
    text = "path;label;pupil_x;pupil_y;pupil_r;iris_x;iris_y;iris_r\na/1.jpg;none;1,5;2;3;4;5;6"
    assert load_samples(table(text))[0].circles == ((1.5, 2, 3), (4, 5, 6))


def test_class_folders_without_their_litter(tmp_path):
    touch(tmp_path, "yes/A.JPG", "no/b.png", ".DS_Store", "no/Thumbs.db", "no/._b.png", "__MACOSX/no/b.png")
    assert listed(tmp_path, tmp_path) == [("no/b.png", "no", None), ("yes/A.JPG", "yes", None)]


def test_one_class_may_have_folders_of_its_own(tmp_path):
    touch(tmp_path, "yes/heavy/1.jpg", "yes/light/1.jpg", "no/1.jpg")
    assert [row[1:] for row in listed(tmp_path, tmp_path)] == [("no", None), ("yes", None), ("yes", None)]


def test_folders_inside_classes_are_subjects(tmp_path):
    touch(tmp_path, "yes/ann/1.jpg", "no/ann/1.jpg")
    assert [row[1:] for row in listed(tmp_path, tmp_path)] == [("no", "ann"), ("yes", "ann")]


@pytest.mark.parametrize("folder", ["", "all/"])
def test_ymu_names(tmp_path, folder):
    touch(tmp_path, f"{folder}001_1_n.jpg", f"{folder}012_2_y.jpg")
    assert [row[1:] for row in listed(tmp_path, tmp_path)] == [("no_makeup", "1"), ("makeup", "12")]


def test_iiit_delhi_joins_its_sensors_subjects(eye_tree):
    rows = [row[1:] for row in listed(eye_tree, eye_tree)]
    expected = [(lens, str(person)) for lens in ("none", "soft", "textured") for person in range(1, 7)]
    assert sorted(rows) == sorted(2 * expected)
    assert len(load_samples(eye_tree / "Vista Scanner", classes=["none", "soft"])) == 12


def test_class_folders_of_ones_own_overrule_ymu_names(tmp_path):
    touch(tmp_path, "none/001_1_n.jpg", "light/001_1_y.jpg", "heavy/002_1_y.jpg")
    assert [row[1:] for row in listed(tmp_path, tmp_path)] == [("heavy", "2"), ("light", "1"), ("none", "1")]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("yes/1.jpg no/1.jpg stray.jpg", r"stray\.jpg has no label"),
        ("yes/ann/1.jpg no/ann/1.jpg no/stray.jpg", r"stray\.jpg is not named or placed"),
        ("001_1_n.jpg 001_1_y.jpg stray.jpg", r"stray\.jpg is not named or placed"),
        ("train/yes/1.jpg train/no/1.jpg test/no/1.jpg", "splits, not classes"),
    ],
)
def test_ambiguous_folders_are_refused(tmp_path, names, cause):
    touch(tmp_path, *names.split())
    with pytest.raises(DataError, match=cause):
        load_samples(tmp_path)
