"""The model file: one `.npz` of plain arrays, described in docs/model-format.md."""

import lzma
import os
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .files import replacing
from .model import MAX_CLASSES, MODALITIES, Model
from .schemes import head_type
from .schemes.arrays import checked

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 256 * 2**20  # unpacked; a paper-scheme model of 16 classes stays below 150 MB
BUNDLED = {"makeup": Path(__file__).with_name("data") / "makeup.npz"}

_HEAD = "head."
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError),  # the archive
    *(ValueError, SyntaxError, TypeError, tokenize.TokenError, MemoryError, OverflowError),  # its arrays
)


class ModelError(ValueError):
    """A model file that cannot be used."""


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the file in one step: a failure leaves any older one as it was."""
    arrays: dict[str, Any] = {
        "format_version": np.int64(FORMAT_VERSION),
        "scheme": model.head.scheme,
        "modality": model.modality,
        "labels": np.array(model.labels.tolist()),  # pandas gives strings as objects, which would be pickled
        "clean": np.int64(model.clean),
        "clean_is_known": model.clean_is_known,
        "planes": np.int64(model.planes),
        "aligned": model.aligned,
        "sharpness": np.float64(model.sharpness),
        "clean_scores": model.clean_scores,
        "fingerprints": model.fingerprints,
        **{_HEAD + name: array for name, array in model.head.arrays.items()},
    }
    with replacing(path) as file:
        np.savez(file, **arrays)


def load_model(name_or_path: str | os.PathLike[str]) -> Model:
    """Open a bundled model by name, or a model file."""
    path = BUNDLED.get(name_or_path, name_or_path) if isinstance(name_or_path, str) else name_or_path
    if not Path(path).is_file():
        raise ModelError(f"{name_or_path}: no such model file; the bundled models are: {', '.join(BUNDLED)}")
    try:
        return _assemble(_read_arrays(path))
    except (ModelError, PermissionError) as error:
        raise ModelError(f"{name_or_path}: {error}") from None
    except _DAMAGE as error:
        raise ModelError(f"{name_or_path}: damaged, or not a cosmofast model: {error}") from error


def _read_arrays(path: str | os.PathLike[str]) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_MODEL_BYTES:
            raise ModelError(f"it unpacks to {size:,} bytes; the limit for a model is {MAX_MODEL_BYTES:,}")
        arrays = {}
        for name in archive.namelist():
            with archive.open(name) as member:
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # the checksum is compared only at a member's end
                    raise ValueError(f"{name} is longer than its header says")
        return arrays


def _assemble(arrays: Mapping[str, NDArray[Any]]) -> Model:
    version = int(checked(arrays, "format_version", (), np.int64))
    if version != FORMAT_VERSION:
        raise ModelError(
            f"it has format version {version}, and this cosmofast reads up to {FORMAT_VERSION}: "
            "upgrade cosmofast"
        )
    labels = arrays.get("labels", np.empty(0))
    if labels.ndim != 1 or labels.dtype.kind not in "biufU" or not 2 <= len(labels) <= MAX_CLASSES:
        raise ValueError(f"it must have from 2 to {MAX_CLASSES} labels")
    modality, scheme = str(arrays.get("modality")), str(arrays.get("scheme"))
    clean, planes = (int(checked(arrays, name, (), np.int64)) for name in ("clean", "planes"))
    sharpness = float(checked(arrays, "sharpness", (), np.float64))
    clean_scores = checked(arrays, "clean_scores", (None,), np.float64)
    for name, valid in {
        "labels": len(np.unique(labels)) == len(labels),
        "modality": modality in MODALITIES,
        "clean": 0 <= clean < len(labels),
        "planes": planes in (1, 3),
        "sharpness": sharpness > 0,
        "clean_scores": ((clean_scores >= 0) & (clean_scores <= 1)).all(),
    }.items():
        if not valid:
            raise ValueError(f"the array {name!r} holds an impossible value")
    of_head = {name.removeprefix(_HEAD): array for name, array in arrays.items() if name.startswith(_HEAD)}
    return Model(
        head_type(scheme)(of_head, modality, planes, len(labels)),
        labels,
        clean,
        bool(checked(arrays, "clean_is_known", (), np.bool_)),
        modality,
        planes,
        bool(checked(arrays, "aligned", (), np.bool_)),
        sharpness,
        clean_scores,
        checked(arrays, "fingerprints", (None,), np.uint64),
    )
