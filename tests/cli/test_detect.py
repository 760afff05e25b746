import contextlib
import csv
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from cosmofast.cli.results_file import ResultsFile
from synthetic.faces import in_frame
from tests.processes import run_python

needs_posix_names = pytest.mark.skipif(os.name != "posix", reason="such file names are not allowed here")


@pytest.fixture
def photos(tmp_path, new_faces):
    (tmp_path / "photos" / "more").mkdir(parents=True)
    for index, crop in enumerate(new_faces[0]):
        Image.fromarray(crop).save(tmp_path / "photos" / "more"[: index % 2 * 4] / f"{index}.jpg")
    (tmp_path / "photos" / "3 empty.jpg").touch()
    (tmp_path / "photos" / ".DS_Store").touch()
    return tmp_path / "photos"


@pytest.fixture
def detect(cli, face_model):
    return lambda *arguments: cli("detect", *arguments, "--model", face_model)


def test_json_in_input_order_and_the_batch_goes_on(detect, photos):
    paths = [f"{photos}/more/../0.jpg", "absent.jpg", str(photos / "3 empty.jpg"), str(photos / "more/1.jpg")]
    run = detect(*paths, "--json")
    assert [record["path"] for record in run.records] == paths
    assert [record["label"] for record in run.records] == ["no_makeup", None, None, "makeup"]
    assert [bool(record["error"]) for record in run.records] == [False, True, True, False]
    assert (run.status, detect(paths[0]).status) == (1, 0)


def test_an_empty_folder_is_no_success(detect, tmp_path):
    run = detect(tmp_path)
    assert (run.status, "holds no images" in run.out) == (1, True)


@pytest.mark.parametrize("name", ["results.jsonl", "results.csv"])
def test_resuming_from_any_byte_gives_the_same_file(detect, photos, tmp_path, name):
    command, output = (photos, photos / "0.jpg", "--cropped", "-o", tmp_path / name), tmp_path / name
    assert detect(*command).status == 1
    whole = output.read_bytes()
    assert len(whole.splitlines()) == 10 + name.endswith("csv")
    for length in [0, 3, whole.index(b"\n"), whole.index(b"\n") + 1, *range(len(whole), 0, -len(whole) // 7)]:
        output.write_bytes(whole[:length])
        assert detect(*command, "--resume").status == 1
        assert output.read_bytes() == whole


def test_a_killed_run_resumes_to_the_same_output(detect, face_model, photos, tmp_path):
    command = [*[str(photos)] * 40, "--cropped", "-o"]
    detect(*command, tmp_path / "whole.jsonl")
    killed = tmp_path / "killed.jsonl"
    start = [sys.executable, "-m", "cosmofast", "detect", "--threads", "1", "--model", face_model]
    with subprocess.Popen([*start, *command, killed]) as process:
        while process.poll() is None and not (killed.exists() and killed.stat().st_size):
            time.sleep(0.001)
        process.kill()
    assert 0 < killed.stat().st_size < (tmp_path / "whole.jsonl").stat().st_size
    detect(*command, killed, "--resume")
    assert killed.read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


def test_existing_files_are_never_lost(cli, detect, photos, tmp_path):
    (tmp_path / "mine.csv").write_text("path,label\n")
    assert "exists" in detect(photos, "-o", tmp_path / "mine.csv").err
    assert "not a file of" in detect(photos, "-o", tmp_path / "mine.csv", "--resume").err
    assert (tmp_path / "mine.csv").read_text() == "path,label\n"
    detect(photos, "-o", tmp_path / "results.csv")
    again = photos, "-o", tmp_path / "results.csv", "--resume"
    assert "same model and options" in cli("detect", *again).err
    assert "same model and options" in detect(*again, "--threshold", 1).err
    assert "not among these paths" in detect(photos / "more/1.jpg", *again[1:]).err


@pytest.mark.skipif(os.name != "posix", reason="no file locks here")
def test_two_runs_cannot_write_one_file(detect, photos, tmp_path):
    with contextlib.closing(ResultsFile(str(tmp_path / "results.csv"), resume=False)):
        assert "another run" in detect(photos, "-o", tmp_path / "results.csv", "--resume").err


@pytest.mark.parametrize(("rows", "cause"), [("0.jpg,a\n,b", "row 3"), ("", "lists no images")])
def test_a_faulty_table_is_refused_before_any_work(detect, photos, rows, cause):
    (photos / "list.csv").write_text(f"path,note\n{rows}")
    run = detect(photos, photos / "list.csv")
    assert (run.status, run.out, cause in run.err) == (2, "", True)


@needs_posix_names
def test_names_stay_text(detect, photos, monkeypatch):
    monkeypatch.chdir(photos)
    name = '=HYPERLINK("x"),\x1b[2J\n.jpg'
    shutil.copy("0.jpg", name)
    assert detect(name).out.startswith('=HYPERLINK("x"),\\x1b[2J\\n.jpg: no_makeup')
    assert detect(name, "--json").records[0]["path"] == name
    for _ in range(2):
        assert detect(name, "-o", "results.csv", "--resume").status == 0
    with open("results.csv", newline="") as file:
        assert [row["path"] for row in csv.DictReader(file)] == ["'" + name]


def test_annotation_marks_the_face_and_spares_the_original(detect, tmp_path, painted):
    Image.fromarray(in_frame(painted)).save(tmp_path / "a.jpg", quality=95)
    original = (tmp_path / "a.jpg").read_bytes()
    x, y, width, height = detect(tmp_path / "a.jpg", "--annotate", tmp_path / "out", "--json").records[0][
        "box"
    ]
    (drawn,) = tmp_path.glob("out/a.*.jpg")
    change = np.abs(np.asarray(Image.open(drawn)).astype(int) - in_frame(painted)).max(axis=2)
    assert change[y + 6 : y + height - 6, x + 6 : x + width - 6].max() > 40
    assert change[y + height + 6 :].mean() < 3
    assert (tmp_path / "a.jpg").read_bytes() == original
    assert "is a drawing" in detect(drawn).out


def test_records_carry_the_field_to_gate_on_and_the_reason(detect, photos, tmp_path):
    paths = photos / "0.jpg", photos / "more/1.jpg", photos / "3 empty.jpg"
    records = detect(*paths, "--json").records
    assert list(records[0]) == [
        "path",
        "label",
        "score",
        "box",
        "error",
        "count",
        "clean",
        "reason",
        "regions",
    ]
    assert [(each["clean"], each["reason"]) for each in records] == [
        (True, None),
        (False, None),
        (False, "unreadable"),
    ]
    detect(*paths, "-o", tmp_path / "results.csv")
    with open(tmp_path / "results.csv", newline="") as file:
        rows = [row[9:12] for row in csv.reader(file)]
    assert rows == [
        ["frame", "clean", "reason"],
        ["", "true", ""],
        ["", "false", ""],
        ["", "false", "unreadable"],
    ]


def test_a_wrong_build_is_one_line():
    run = run_python(
        "import sys, cosmofast.cli; sys.exit(cosmofast.cli.main())", "demo", COSMOFAST_BUILD="mmx"
    )
    assert (run.returncode, run.stderr.count("\n"), "COSMOFAST_BUILD is 'mmx'" in run.stderr) == (2, 1, True)


def test_a_folder_named_like_the_package_does_not_hide_it(tmp_path):
    (tmp_path / "cosmofast").mkdir()
    (tmp_path / "script.py").write_text("import cosmofast; cosmofast.Detector")
    run = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_drawings_never_go_among_the_inputs(detect, photos):
    (photos / "list.csv").write_text("path\nmore/1.jpg")
    for given, drawings in [
        (photos, photos),
        (photos, photos / "new"),
        (photos / "0.jpg", photos),
        (photos / "list.csv", photos / "more"),
    ]:
        run = detect(given, "--annotate", drawings)
        assert (run.status, "among the inputs" in run.err, (photos / "new").exists()) == (2, True, False)


@pytest.mark.parametrize("name", ["a.tif", "a.gif", "a.webp", "a.png"])
def test_every_page_gets_a_record(detect, detector, tmp_path, bare, painted, name):
    first, *others = map(Image.fromarray, (bare, painted, 0 * bare))
    first.save(tmp_path / name, save_all=True, append_images=others)
    run = detect(tmp_path / name, "--json")
    assert [(each["frame"], each["label"]) for each in run.records] == [
        (0, "no_makeup"),
        (1, "makeup"),
        (2, None),
    ]
    assert run.status == 1
    assert "holds 3 pictures" in detector.detect(tmp_path / name).error

    output = tmp_path / "results.csv"
    detect(tmp_path / name, "-o", output)
    whole = output.read_bytes()
    output.write_bytes(whole[:-9])
    assert (detect(tmp_path / name, "-o", output, "--resume").status, output.read_bytes()) == (1, whole)


def test_a_run_ends_by_counting_what_it_skipped(detect, photos):
    (photos / "3 empty.jpg").rename(photos / "notes.txt")
    run = detect(photos)
    assert (run.status, run.err) == (0, "cosmofast: skipped 1 file that cannot be read as images: 1 .txt\n")
    (photos / "a.mjpeg").write_bytes((photos / "0.jpg").read_bytes() * 3)
    for name in ("a.pdf", "b.PDF", "a.cr3"):
        (photos / name).write_bytes(b"data")
    run = detect(photos)
    assert (run.status, "skipped 5 files" in run.err, "2 .pdf, 1 .cr3, 1 .mjpeg" in run.err) == (
        1,
        True,
        True,
    )
