import dataclasses
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

import cosmofast as cf
from cosmofast._imaging.colour import to_grey, with_planes
from cosmofast._models.joint import JointHead
from cosmofast.errors import Reason, Refusal
from synthetic.faces import in_frame
from tests.processes import run_python


@pytest.fixture(scope="module")
def frames(new_faces):
    return [in_frame(crop, 30 + 50 * index) for index, crop in enumerate(new_faces[0])]


@pytest.mark.parametrize("scheme", ["joint", "paper"])
def test_frames_and_crops_get_the_same_verdicts(classifiers, new_faces, frames, scheme):
    detector = cf.Detector(classifiers[scheme].model_)
    for crop, label, frame in zip(*new_faces[:2], frames, strict=True):
        result = detector.detect(frame, "rgb")
        assert result.label == label == detector.detect(crop, "rgb", cropped=True).label
        assert (result.score > 0.5) == (label == "makeup") != result.clean


def test_results_hold_plain_python_values(detector, painted):
    result = detector.detect(in_frame(painted), "rgb")
    assert [type(value) for value in (result.label, result.score, *result.box)] == [str, float, *[int] * 4]
    x, y, width, height = result.box
    assert 240 < x < x + width < 410 and 140 < y < y + height < 310


def test_every_kind_of_input_gives_one_result(tmp_path, detector, painted):
    frame = in_frame(painted)
    Image.fromarray(frame).save(tmp_path / "frame.png")
    assert (
        detector.detect(frame, "rgb")
        == detector.detect(frame[..., ::-1], channel_order="bgr")
        == detector.detect(Image.fromarray(frame))
        == detector.detect(tmp_path / "frame.png")
    )
    with pytest.raises(ValueError, match="channel_order"):
        detector.detect(frame)


def test_the_largest_face_is_judged_and_all_are_counted(detector, bare, painted):
    frame = in_frame(cv2.resize(painted, (280, 280)), 320, 100)
    frame[150:320, 40:210] = bare
    result = detector.detect(frame, "rgb")
    assert (result.label, result.count) == ("makeup", 2)


@pytest.mark.parametrize(
    ("spoil", "reason", "words"),
    [
        (lambda face: np.full_like(face, 128), "not_found", "blank"),
        (lambda face: face // 20, "too_dark", "too dark"),
        (lambda face: cv2.add(face, (125,) * 4), "overexposed", "overexposed"),
        (lambda face: cv2.GaussianBlur(face, (0, 0), 5), "blurred", "too blurred"),
        (lambda face: cv2.resize(face, (50, 50), interpolation=cv2.INTER_AREA), "too_small", "too small"),
        (to_grey, "needs_colour", "grey"),
        (lambda face: to_grey(face)[..., None] * (1, 0.85, 0.7), "needs_colour", "one tint"),
        (
            lambda face: cv2.rectangle(face.copy(), (48, 60), (122, 84), (12, 12, 12), -1) // 2 + face // 24,
            "eyes_covered",
            "eyes are covered",
        ),
        (
            lambda face: cv2.rectangle(face.copy(), (45, 90), (125, 145), (150, 190, 220), -1),
            "mouth_covered",
            "mouth is covered",
        ),
        (lambda face: np.dstack([to_grey(face)] * 3), "needs_colour", "grey"),
        (lambda face: np.random.default_rng(0).permutation(face), "not_found", "no face"),
        (lambda face: face[:1, :1], "not_found", "no face"),
    ],
)
def test_what_cannot_be_judged_gets_a_reason(detector, bare, spoil, reason, words):
    result = detector.detect(spoil(bare), "rgb", cropped=True)
    assert (result.reason, words in result.error) == (reason, True)
    assert (result.label, result.score, result.clean) == (None, None, False)


def test_a_truncated_pillow_image_gets_a_reason(tmp_path, detector, bare):
    Image.fromarray(bare).save(tmp_path / "a.jpg")
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes()[:2000])
    with Image.open(tmp_path / "a.jpg") as image:
        assert "truncated" in detector.detect(image).error


@pytest.mark.parametrize(("clean_label", "clean"), [(None, [False, False]), (2, [True, False])])
def test_nothing_is_clean_unless_the_clean_class_is_known(
    tmp_path, new_faces, bare, painted, clean_label, clean
):
    crops, labels, _ = new_faces
    cf.CosmeticClassifier(clean_label=clean_label).fit(crops, 2 - (labels == "makeup")).save(
        tmp_path / "m.npz"
    )
    results = list(cf.Detector.load(tmp_path / "m.npz").detect_many([bare, painted], "rgb"))
    assert ([result.label for result in results], [result.clean for result in results]) == ([2, 1], clean)


def test_thresholds(detector, bare, painted):
    assert cf.Detector(detector.model, threshold=0).detect(bare, "rgb").label == "makeup"
    assert cf.Detector(detector.model, threshold=1).detect(painted, "rgb").label == "no_makeup"
    model = dataclasses.replace(detector.model, clean_scores=np.arange(1, 100) / 100)
    assert cf.Detector(model, false_alarm_rate=0.05).threshold == 0.95
    with pytest.raises(ValueError, match="needs 999 clean images"):
        cf.Detector(model, false_alarm_rate=0.001)


@pytest.mark.parametrize("scheme", ["joint", "paper"])
def test_eight_threads_give_the_serial_results(classifiers, frames, scheme):
    detector = cf.Detector(classifiers[scheme].model_)
    serial = [detector.detect(frame, "rgb") for frame in frames]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(detector.detect, 4 * frames, ["rgb"] * 32)) == 4 * serial
    assert list(detector.detect_many(iter(frames), "rgb")) == serial


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_children_started_after_use_give_the_serial_results(classifiers, frames, method):
    cf.set_num_threads(2)
    detector = cf.Detector(classifiers["paper"].model_)
    serial = [detector.detect(frame, "rgb") for frame in frames[:4]]
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert (
            pool.starmap_async(detector.detect, [(frame, "rgb") for frame in frames[:4]]).get(120) == serial
        )


def test_pickling(detector, frames):
    assert pickle.loads(pickle.dumps(detector)).detect(frames[0], "rgb") == detector.detect(frames[0], "rgb")


def test_the_same_batch_runs_on_a_dask_cluster(detector, face_table):
    distributed, joblib = pytest.importorskip("distributed"), pytest.importorskip("joblib")
    paths = sorted(face_table.parent.glob("*/*.png"))
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        with joblib.parallel_config(backend="dask"):
            results = list(detector.detect_many(paths, cropped=True))
        assert any(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert results == [detector.detect(path, cropped=True) for path in paths]


def test_imports_stay_light(face_model, face_table):
    code = """
import sys, numpy, cosmofast
def heavy():
    print(*sorted({"av", "cv2", "matplotlib", "PIL", "pillow_heif", "scipy", "sklearn"} & set(sys.modules)))
heavy()
cosmofast.Detector.load(sys.argv[1]).stream().update(numpy.zeros((99, 99), "u1"))
heavy()
assert cosmofast.Detector.load(sys.argv[1]).detect(sys.argv[2]).label
heavy()
"""
    photo = next(face_table.parent.glob("*/*.png"))
    assert run_python(code, face_model, photo).stdout == "\ncv2\nPIL cv2\n"


def to_yuv(frame, layout):
    if layout == "yuyv":
        return cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_YUYV)
    luma, chroma = np.split(cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420), [len(frame)])
    return np.vstack([luma, chroma.reshape(2, -1).T.reshape(chroma.shape)])


@pytest.mark.parametrize("layout", ["nv12", "yuyv"])
def test_a_cameras_own_buffer(detector, lens_model, frames, eyes, layout):
    for frame in frames:
        result, expected = detector.detect(to_yuv(frame, layout), layout), detector.detect(frame, "rgb")
        assert (result.label, result.score) == (expected.label, pytest.approx(expected.score, abs=0.03))
        assert result.box == pytest.approx(expected.box, abs=1)
    assert detector.detect(to_yuv(0 * frames[0], layout), layout).error == "no face found: the image is blank"
    eye = to_yuv(with_planes(eyes["textured"][0], 3), layout)
    assert cf.Detector.load(lens_model).stream(layout).update(eye).label == "textured"


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_sideways_photo_gets_its_box_in_its_own_pixels(detector, painted, turns):
    frame, inside = in_frame(painted, 60, 40), np.zeros((480, 640), np.uint8)
    x, y, width, height = detector.detect(frame, "rgb").box
    inside[y : y + height, x : x + width] = 1
    result = detector.detect(np.rot90(frame, turns), "rgb")
    assert (result.label, result.box) == (
        "makeup",
        pytest.approx(cv2.boundingRect(np.rot90(inside, turns).copy()), abs=3),
    )


@pytest.mark.parametrize(("side", "reduction"), [(1700, 4), (600, 2), (300, 1), (80, 1)])
def test_a_large_jpeg_is_decoded_as_far_as_its_face_needs(detector, painted, side, reduction):
    photo = cv2.resize(in_frame(None), (3301, 2503))
    photo[500 : 500 + side, 900 : 900 + side] = cv2.resize(painted, (side, side))
    data = cv2.imencode(".jpg", photo[..., ::-1])[1].tobytes()
    result, pixels, detection = detector.inspect(data)
    whole = detector.detect(pixels, "rgb")
    assert (result, detection.reduction, pixels.shape) == (detector.detect(data), reduction, photo.shape)
    assert (result.label, result.box) == (whole.label, pytest.approx(whole.box, abs=side / 60))


def _masked(face):
    outline = np.array([(84, 82), (124, 92), (118, 130), (84, 150), (50, 130), (44, 92)])
    return cv2.fillPoly(face.copy(), [outline], (190, 215, 235))


@pytest.mark.parametrize(
    ("spoil", "top", "reason"), [(_masked, 100, "mouth_covered"), (lambda face: face[:112], 296, "cut_off")]
)
def test_a_bystander_is_not_judged_for_a_nearer_face_that_cannot_be(
    detector, bare, painted, spoil, top, reason
):
    frame, nearer = in_frame(bare, 40, 150), cv2.resize(spoil(painted), None, fx=280 / 170, fy=280 / 170)
    frame[top : top + len(nearer), 320:600] = nearer
    for result in (detector.detect(frame, "rgb"), detector.stream("rgb").update(frame)):
        assert (result.reason, result.count) == (reason, 2)


@pytest.mark.parametrize("lead", [0.1, 0.4, 0.68])
def test_nothing_is_clean_above_the_threshold(lens_model, eyes, lead):
    """`none` is the likeliest of three labels, and yet a lens is likelier than none."""
    model = dataclasses.replace(cf.Detector.load(lens_model).model, inverse_temperature=1)
    head = JointHead(
        {
            **model.head.arrays,
            "weights": 0 * model.head.arrays["weights"],
            "biases": np.float32([lead, -0.01, 0]),
        },
        model.recipe.modality,
        planes=1,
        classes=3,
    )
    model, image = dataclasses.replace(model, head=head), eyes["none"][0]
    detector = cf.Detector(model)
    for result in (detector.detect(image), detector.stream().update(image)):
        assert (detector.threshold, result.score > 0.5, result.label, result.clean) == (
            0.5,
            True,
            "textured",
            False,
        )
    assert cf.Detector(model, threshold=0.7).detect(image).clean


def test_a_model_of_pictures_as_framed_judges_only_cropped_ones(tmp_path, faces, painted):
    crops, labels, people = faces
    cf.CosmeticClassifier().fit(crops[:, 50:85], labels, people).save(tmp_path / "strips.npz")
    detector, frame = cf.Detector.load(tmp_path / "strips.npz"), in_frame(painted)
    assert detector.detect(painted[50:85], "rgb", cropped=True).label == "makeup"
    for result in (
        detector.detect(frame, "rgb"),
        detector.detect(frame, "rgb", circles=((300, 200, 9), (300, 200, 30))),
        detector.stream("rgb").update(frame),
        *detector.detect_many([frame], "rgb"),
    ):
        assert (result.reason, result.clean, "cropped=True" in result.error) == ("needs_crop", False, True)


def test_a_refusal_crosses_processes():
    copy = pickle.loads(pickle.dumps(Refusal(Reason.BLURRED, "it is blurred")))
    assert (copy.reason, str(copy)) == ("blurred", "it is blurred")
