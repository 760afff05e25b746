import collections
import json
import platform

import numpy as np
import pytest
from PIL import Image

import cosmofast as cf
from cosmofast.cli import main
from synthetic.eyes import LENSES, draw_eye
from synthetic.faces import draw_face, draw_faces


def pytest_configure(config):
    config.addinivalue_line("markers", "x86_64: compares bit for bit with scikit-image's x86-64 build")


def pytest_runtest_setup(item):
    if item.get_closest_marker("x86_64") and platform.machine().lower() not in ("x86_64", "amd64"):
        pytest.skip("scikit-image rounds differently on this processor; the golden codes stand in")


@pytest.fixture(autouse=True)
def default_threads():
    yield
    cf.set_num_threads(None)


class Outcome(collections.namedtuple("Outcome", "status out err")):
    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(capsys):
    """Runs a command in this process."""

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit:
            status = exit.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def faces():
    return draw_faces(range(8))


@pytest.fixture(scope="session")
def new_faces():
    return draw_faces(range(100, 104), shots=1)


@pytest.fixture(scope="session")
def bare():
    return draw_face(np.random.default_rng(0), "no_makeup", 200)


@pytest.fixture(scope="session")
def painted():
    return draw_face(np.random.default_rng(0), "makeup", 201)


@pytest.fixture(scope="session")
def face_table(tmp_path_factory, faces):
    """The CSV of a folder of class folders."""
    folder, lines = tmp_path_factory.mktemp("faces"), ["path,label,subject"]
    for index, (crop, label, person) in enumerate(zip(*faces, strict=True)):
        (folder / label).mkdir(exist_ok=True)
        Image.fromarray(crop).save(folder / label / f"photo{index}.png", compress_level=1)
        lines.append(f"{label}/photo{index}.png,{label},{person}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder / "labels.csv"


@pytest.fixture(scope="session")
def classifiers(faces):
    return {scheme: cf.CosmeticClassifier(scheme).fit(*faces) for scheme in ("joint", "paper")}


@pytest.fixture(scope="session")
def face_model(tmp_path_factory, classifiers):
    path = tmp_path_factory.mktemp("model") / "faces.npz"
    classifiers["joint"].save(path)
    return path


@pytest.fixture(scope="session")
def detector(face_model):
    return cf.Detector.load(face_model)


@pytest.fixture(scope="session")
def eye_tree(tmp_path_factory):
    """Six people's eyes, laid out as IIIT-Delhi's set is."""
    root, rng = tmp_path_factory.mktemp("IIITD"), np.random.default_rng(0)
    for person in range(1, 7):
        for lens, folder in {"none": "Normal", "soft": "Transparent", "textured": "Colored"}.items():
            for path in (
                root / f"Cogent Scanner/{person}/{folder}/20120914_L.bmp",
                root / f"Vista Scanner/{person}/{folder}/Right/1.bmp",
            ):
                path.parent.mkdir(parents=True)
                Image.fromarray(draw_eye(rng, lens, (300, 400), person)[0]).save(path)
                path.with_suffix(".mat").write_bytes(b"MATLAB 5.0")
    return root


@pytest.fixture(scope="session")
def lens_model(tmp_path_factory, eye_tree):
    path = tmp_path_factory.mktemp("model") / "lens.npz"
    assert main(["train", str(eye_tree), "--modality", "iris", "-o", str(path)]) == 0
    return path


@pytest.fixture(scope="session")
def eyes():
    """A new person's eye for each kind of lens, with its true circles."""
    drawn = {lens: draw_eye(np.random.default_rng(1), lens, (300, 400), 99) for lens in LENSES}
    return {lens: (image, cf.Eye(*map(cf.Circle._make, circles))) for lens, (image, circles) in drawn.items()}
