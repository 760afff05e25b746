import os
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cosmofast as cf
from cosmofast._models import model_file
from cosmofast._models.model_file import load_model, save_model
from cosmofast.errors import ModelError
from tests.processes import run_python


@pytest.fixture(params=["joint", "paper"])
def arrays(request, classifiers, tmp_path):
    classifiers[request.param].save(tmp_path / "whole.npz")
    with np.load(tmp_path / "whole.npz", allow_pickle=False) as file:
        return dict(file)


def load_arrays(folder, arrays):
    np.savez(folder / "changed.npz", **arrays)
    return load_model(folder / "changed.npz")


@pytest.mark.parametrize("scheme", ["joint", "paper"])
def test_a_saved_model_scores_as_its_classifier_does(tmp_path, classifiers, painted, scheme):
    classifiers[scheme].save(tmp_path / "model.npz")
    result = cf.Detector.load(tmp_path / "model.npz").detect(painted, "rgb", cropped=True)
    assert result.score == pytest.approx(classifiers[scheme].predict_proba([painted])[0, 0], abs=1e-12)


def test_every_array_is_checked(tmp_path, arrays):
    for name, array in arrays.items():
        changes = [{}, {name: array[None]}, {name: np.zeros(array.shape, np.complex64)}]
        if array.dtype.kind == "f":
            changes.append({name: np.full_like(array, np.nan)})
        if name.startswith("head.") and array.ndim:
            changes.append({name: array[..., 1:]})
        for change in changes:
            with pytest.raises(ModelError):
                load_arrays(tmp_path, {key: arrays[key] for key in arrays if key != name} | change)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": np.int64(99)}, "version 99.*upgrade"),
        ({"clean": np.int64(2)}, "'clean'"),
        ({"planes": np.int64(1)}, "shape"),
        ({"labels": np.array(["a", "b", "c"])}, "shape"),
        ({"labels": np.array([{}, {}])}, "pickle"),
    ],
)
def test_refusals_name_their_cause(tmp_path, arrays, change, cause):
    with pytest.raises(ModelError, match=cause):
        load_arrays(tmp_path, arrays | change)


def test_a_fuzzed_file_is_refused_or_unchanged(tmp_path, face_model):
    whole, rng = face_model.read_bytes(), np.random.default_rng(0)
    original = load_model(face_model)
    with zipfile.ZipFile(face_model) as archive:
        headers = [member.header_offset for member in archive.infolist()]
    headers += range(len(whole) - 1000, len(whole) - 200, 100)
    refused = 0
    for attempt in range(400):
        data = bytearray(whole if attempt % 10 else whole[: rng.integers(1, len(whole))])
        for _ in range(rng.integers(1, 4)):
            data[(rng.choice(headers) + rng.integers(200)) % len(data)] = rng.integers(256)
        (tmp_path / "fuzzed.npz").write_bytes(data)
        try:
            model = load_model(tmp_path / "fuzzed.npz")
        except ModelError:
            refused += 1
            continue
        assert (model.inverse_temperature, model.clean) == (original.inverse_temperature, original.clean)
        for name, array in original.head.arrays.items():
            assert_array_equal(model.head.arrays[name], array)
    assert refused > 200


def test_the_size_limit_comes_before_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_MODEL_BYTES", 10**6)
    np.savez_compressed(tmp_path / "bomb.npz", zeros=np.zeros(10**6))
    with pytest.raises(ModelError, match="the limit"):
        load_model(tmp_path / "bomb.npz")


def test_a_failed_save_leaves_only_the_old_file(tmp_path, detector, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        save_model(detector.model, tmp_path / "model.npz")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(os.name != "posix", reason="no such signals here")
@pytest.mark.parametrize(("signal", "files_left"), [(9, 2), (15, 1)])
def test_train_killed_while_writing_leaves_the_old_file(tmp_path, face_table, face_model, signal, files_left):
    code = """
import os, sys, numpy
from cosmofast.cli import main
def die(file, **arrays):
    file.write(b"half"); file.flush(); os.kill(os.getpid(), int(sys.argv[3]))
numpy.savez = die
main(["train", sys.argv[1], "--cropped", "-o", sys.argv[2]])
"""
    (tmp_path / "model.npz").write_bytes(old := face_model.read_bytes())
    assert run_python(code, face_table, tmp_path / "model.npz", signal).returncode != 0
    assert len(list(tmp_path.iterdir())) == files_left
    assert (tmp_path / "model.npz").read_bytes() == old
