import gc
import tracemalloc

import cv2
import numpy as np
import pytest

import cosmofast as cf
from cosmofast._iris.modality import Iris
from cosmofast.errors import ImageError
from synthetic.faces import in_frame, write_video


def test_a_moving_face_is_followed(detector, painted):
    stream = detector.stream("bgr")
    results = [stream.update(in_frame(painted, 100 + 4 * step)[..., ::-1]) for step in range(25)]
    assert {result.label for result in results} == {"makeup"}
    assert results[-1].box[0] - results[0].box[0] == pytest.approx(96, abs=3)
    assert stream.frames == 10


@pytest.mark.parametrize("before", [1, 7, 30])
def test_a_nearer_face_takes_over_at_once(detector, bare, painted, before):
    stream, frame = detector.stream("rgb"), in_frame(bare, 40, 150)
    assert all(stream.update(frame).clean for _ in range(before))
    frame[100:330, 320:550] = cv2.resize(painted, (230, 230))
    result = stream.update(frame)
    assert (result.label, result.count, stream.frames, stream.visit.clean) == ("makeup", 2, 1, False)
    frame[:, :300] = 120
    assert stream.update(frame).count == 1


def test_older_frames_never_excuse_one_that_shows_makeup(detector, bare, painted):
    stream = detector.stream("rgb", window=60)
    frames = [
        in_frame(cv2.addWeighted(bare, 1 - share, painted, share, 0)) for share in np.linspace(0, 1, 40)
    ]
    flagged = [detector.detect(frame, "rgb").score > 0.55 for frame in frames]
    clean = [stream.update(frame).clean for frame in frames]
    assert (clean[0], any(flagged), any(np.logical_and(clean, flagged))) == (True, True, False)


def test_small_faces_and_those_outside_the_zone_are_ignored(detector, bare, painted):
    frame = in_frame(bare, 40, 150)
    frame[100:380, 320:600] = cv2.resize(painted, (280, 280))
    for options, label, count in [
        ({"zone": (0, 0, 300, 480)}, "no_makeup", 1),
        ({"min_size": 0.3}, "makeup", 1),
        ({"min_size": 140}, "makeup", 1),
        ({"min_size": 0.3, "zone": (0, 0, 300, 480)}, None, 0),
    ]:
        result = detector.stream("rgb", **options).update(frame)
        assert (result.label, result.count) == (label, count)
    for name, value in [("min_size", 0), ("min_size", np.nan), ("zone", (1, 2, 3)), ("zone", (0, 0, 0, 9))]:
        with pytest.raises(ValueError, match=name):
            detector.stream(**{name: value})


def test_scores_are_smoothed(detector, bare):
    rng, stream = np.random.default_rng(0), detector.stream("rgb")
    frames = [in_frame(np.clip(bare + rng.normal(0, 9, bare.shape), 0, 255)) for _ in range(24)]
    smoothed = [stream.update(frame).score for frame in frames][10:]
    single = [detector.detect(frame, "rgb").score for frame in frames[10:]]
    assert np.std(np.diff(smoothed)) < np.std(np.diff(single)) / 3


@pytest.mark.parametrize("gap", [False, True])
def test_the_next_subject_owes_nothing_to_the_last(detector, bare, painted, gap):
    stream = detector.stream("rgb")
    for _ in range(10):
        assert stream.update(in_frame(bare)).clean
    if gap:
        assert "no face" in stream.update(in_frame(None)).error
    assert (stream.update(in_frame(painted)).label, stream.frames) == ("makeup", 1)


def test_a_bad_frame_gets_a_reason_and_no_old_verdict(detector, bare):
    stream = detector.stream("rgb")
    stream.update(in_frame(bare))
    result = stream.update(cv2.GaussianBlur(in_frame(bare), (0, 0), 5))
    assert (result.label, "blurred" in result.error) == (None, True)


def test_an_iris_is_followed(lens_model, eyes, monkeypatch):
    searches, locate = [], Iris.locate
    monkeypatch.setattr(Iris, "locate", lambda *arguments: searches.append(1) or locate(*arguments))
    stream = cf.Detector.load(lens_model).stream()
    labels = {stream.update(np.roll(eyes["textured"][0], step, axis=1)).label for step in range(12)}
    assert (labels, len(searches), stream.frames) == ({"textured"}, 1, 10)


def test_memory_does_not_grow(detector, bare):
    stream, frame, sizes = detector.stream("rgb"), in_frame(bare), []
    tracemalloc.start()
    for _ in range(2):
        for _ in range(150):
            stream.update(frame)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 10_000


@pytest.fixture
def video(tmp_path, bare, painted):
    return write_video(tmp_path / "queue.avi", [bare, None, painted])


def test_detect_judges_a_video(cli, face_model, video):
    run = cli("detect", video, "--model", face_model, "--json")
    expected = ["no_makeup"] * 6 + [None] * 6 + ["makeup"] * 6
    assert [(record["frame"], record["label"]) for record in run.records] == list(enumerate(expected))
    assert (run.status, run.records[5]["timestamp"]) == (0, 0.2)


def test_a_video_resumes_only_with_its_model(cli, face_model, video, tmp_path):
    output = tmp_path / "frames.csv"
    cli("detect", video, "--model", face_model, "-o", output)
    whole = output.read_bytes()
    output.write_bytes(whole[: len(whole) // 4])
    assert "another verdict" in cli("detect", video, "-o", output, "--resume").err
    cli("detect", video, "--model", face_model, "-o", output, "--resume")
    assert output.read_bytes() == whole


@pytest.mark.parametrize(("share", "cause"), [(0.6, "truncated"), (0, "not a video")])
def test_a_damaged_video_is_named(cli, face_model, video, share, cause):
    video.write_bytes(video.read_bytes()[: int(share * video.stat().st_size)])
    run = cli("detect", video, "--model", face_model, "--json")
    assert (run.status, cause in run.records[-1]["error"]) == (1, True)


def test_a_number_opens_a_camera(cli, face_model, video, monkeypatch):
    capture, opened = cv2.VideoCapture(str(video)), []
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: opened.append(number) or capture)
    records = cli("detect", "2", "--model", face_model, "--json").records
    assert (opened, records[0]["label"], records[-1]["error"]) == ([2], "no_makeup", "camera 2 stopped")


@pytest.mark.parametrize("content", [None, b"", b"<html>"])
def test_an_unreadable_file_is_refused_as_by_detect(tmp_path, detector, bare, content):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    stream = detector.stream("rgb")
    stream.update(in_frame(bare))
    result = stream.update(tmp_path / "a.jpg")
    assert (result, result.reason, stream.frames) == (detector.detect(tmp_path / "a.jpg"), "unreadable", 0)
    with pytest.raises(ImageError, match="shape"):
        stream.update(np.zeros(9))
