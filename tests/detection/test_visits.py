import hashlib
import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

from cosmofast._models.model_file import model_hash
from synthetic.faces import in_frame, write_video


def visits(detector, faces):
    stream, ended = detector.stream("rgb"), []
    for number, face in enumerate(faces):
        stream.update(in_frame(face), number / 10)
        ended.append(stream.ended_visit)
    stream.reset()
    return list(filter(None, [*ended, stream.ended_visit]))


def behind_a_hand(face, top):
    return cv2.ellipse(face.copy(), (84, top), (36, 22), 0, 0, 360, (215, 170, 150), -1)


def test_a_decision_settles_and_names_its_model(detector, face_model, bare):
    stream, seen = detector.stream("rgb"), []
    assert stream.visit is None
    for number in range(6):
        stream.update(in_frame(bare), 100 + number)
        seen.append((stream.visit.label, stream.visit.clean, stream.visit.reason))
    assert seen == [(None, False, "too_brief")] * 4 + [("no_makeup", True, None)] * 2
    visit = stream.visit
    assert (visit.id, visit.start, visit.end, visit.frames, visit.threshold) == (1, 100, 105, 6, 0.5)
    assert visit.model == hashlib.sha256(face_model.read_bytes()).hexdigest()
    stream.update(in_frame(None))
    assert (stream.visit.id, stream.visit.clean) == (1, False)


def test_a_model_in_memory_has_the_hash_of_its_file(classifiers, detector):
    assert model_hash(classifiers["joint"].model_) == model_hash(detector.model)


def test_a_passing_hand_and_a_lost_moment_leave_one_visit(detector, bare):
    passing = [behind_a_hand(bare, top) for top in range(150, 20, -12)]
    (visit,) = visits(detector, [bare] * 8 + passing + [None] * 5 + [bare] * 8)
    assert (visit.label, visit.start, visit.end) == ("no_makeup", 0, 3.1)


@pytest.mark.parametrize("gap", [0, 6, 25])
def test_the_next_person_has_a_visit_of_their_own(detector, bare, painted, gap):
    first, second = visits(detector, [bare] * 8 + [None] * gap + [painted] * 8)
    assert [(each.id, each.label, each.frames) for each in (first, second)] == [
        (1, "no_makeup", 8),
        (2, "makeup", 8),
    ]


def test_a_cosmetic_that_shows_late_is_not_averaged_away(detector, bare, painted):
    fading = [cv2.addWeighted(bare, 1 - share, painted, share, 0) for share in np.linspace(0, 1, 30)]
    assert visits(detector, [bare] * 90 + fading + [painted] * 6)[-1].label == "makeup"


def test_a_short_or_unjudged_visit_never_passes(detector, bare, painted):
    blurred = cv2.GaussianBlur(bare, (0, 0), 5)
    for faces, label, reason in [
        ([bare] * 2, None, "too_brief"),
        ([painted] * 2, "makeup", None),
        ([blurred] * 9, None, "blurred"),
    ]:
        (visit,) = visits(detector, faces)
        assert (visit.label, visit.reason, visit.clean) == (label, reason, False)


@pytest.fixture
def video(tmp_path, bare, painted):
    return write_video(tmp_path / "queue.avi", [bare, None, painted])


def test_the_command_logs_visits_and_draws_them(cli, face_model, video, tmp_path):
    command = "detect", video, "--model", face_model, "--visits"
    run = cli(*command, "--json", "--annotate", tmp_path / "out")
    assert [(each["id"], each["label"], each["start"]) for each in run.records] == [
        (1, "no_makeup", 0),
        (2, "makeup", 0.48),
    ]
    (drawn,) = (tmp_path / "out").iterdir()
    capture = cv2.VideoCapture(str(drawn))
    corners = []
    while (frame := capture.read()[1]) is not None:
        corners.append(frame[2, 2])
    assert (len(corners), corners[0].argmax(), corners[-1].argmax()) == (18, 1, 2)  # green, then red
    assert "is a drawing" in cli("detect", drawn).out

    cli(*command, "-o", tmp_path / "log.csv")
    whole = (tmp_path / "log.csv").read_bytes()
    (tmp_path / "log.csv").write_bytes(whole[:-9])
    cli(*command, "-o", tmp_path / "log.csv", "--resume")
    assert ((tmp_path / "log.csv").read_bytes(), whole[:18]) == (whole, b"path,id,start,end,")


def host(face_model, raw, **pipes):
    command = [
        sys.executable,
        "-m",
        "cosmofast",
        "detect",
        "-",
        "--raw",
        raw,
        "--json",
        "--model",
        face_model,
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE, **pipes)


def test_each_frame_is_answered_before_the_next_is_sent(face_model, bare, painted):
    with host(face_model, "640x480:rgb", stdin=subprocess.PIPE) as process:
        for face, label in ((bare, "no_makeup"), (painted, "makeup")):
            process.stdin.write(in_frame(face).tobytes())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["label"] == label
        last = json.loads(process.communicate(bytes(1000))[0])
    assert (
        process.returncode,
        "frame 2 is short" in last["error"],
        "1,000 of its 921,600" in last["error"],
    ) == (1, True, True)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
@pytest.mark.parametrize("layout", ["nv12", "yuyv422", "bgr24"])
def test_fed_by_ffmpeg(face_model, video, layout):
    command = ["ffmpeg", "-v", "error", "-i", video, "-f", "rawvideo", "-pix_fmt", layout, "-"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as ffmpeg,
        host(face_model, f"640x480:{layout}", stdin=ffmpeg.stdout) as process,
    ):
        labels = [json.loads(line)["label"] for line in process.stdout]
    assert (labels, process.returncode) == (["no_makeup"] * 6 + [None] * 6 + ["makeup"] * 6, 0)


@pytest.mark.parametrize("raw", [[], ["--raw", "640x480"], ["--raw", "641x480:nv12"]])
def test_a_wrong_raw_format_is_named(cli, raw):
    run = cli("detect", "-", *raw)
    assert (run.status, run.err.count("\n"), "nv12" in run.err) == (2, 1, True)
