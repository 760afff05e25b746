"""The model file: one `.npz` of plain arrays, described in docs/model-format.md."""

import dataclasses
import hashlib
import io
import lzma
import tokenize
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from .._kernels.networks import WEIGHTS_FOLDER
from .._support.files import replacing
from .._types import Array, FilePath
from ..errors import ModelError
from .arrays import checked, checked_text
from .migrations import FORMAT_VERSION, migrated
from .modalities import RELEASED_MODALITIES
from .model import MAX_CLASSES, Model
from .recipe import Recipe
from .scheme import Scheme
from .schemes import SCHEMES

MAX_MODEL_BYTES = 256 * 2**20  # unpacked; a paper-scheme model of 16 classes stays below 150 MB
BUNDLED = {name: WEIGHTS_FOLDER / f"{name}.npz" for name in ("makeup", "lens")}

_HEAD, _RECIPE = "head.", "recipe."
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError),  # the archive
    *(ValueError, SyntaxError, TypeError, tokenize.TokenError, MemoryError, OverflowError),  # its arrays
)


def save_model(model: Model, path: FilePath) -> None:
    """Write the file in one step: a failure leaves any older one as it was."""
    with replacing(path) as file:
        _write(model, file)


def model_hash(model: Model) -> str:
    """The SHA-256 of the file that it came from, or of the one that it would be saved as."""
    if model.file_hash:
        return model.file_hash
    _write(model, file := io.BytesIO())
    return hashlib.sha256(file.getbuffer()).hexdigest()


def _write(model: Model, file: BinaryIO) -> None:
    arrays: dict[str, Any] = {
        "format_version": np.int64(FORMAT_VERSION),
        "scheme": model.scheme.name,
        "modality": model.modality,
        "labels": np.array(model.labels.tolist()),  # pandas gives strings as objects, which would be pickled
        "clean": np.int64(model.clean),
        "clean_is_known": model.clean_is_known,
        "planes": np.int64(model.planes),
        "aligned": model.aligned,
        **{_RECIPE + part: name for part, name in model.recipe.names.items()},
        "inverse_temperature": np.float64(model.inverse_temperature),
        "clean_scores": model.clean_scores,
        "fingerprints": model.fingerprints,
        "base": model.base,
        "licence": model.licence,
        **{_HEAD + name: array for name, array in model.head.arrays.items()},
    }
    np.savez(file, **arrays)


def load_model(name_or_path: FilePath) -> Model:
    """Open a bundled model by name, or a model file."""
    path = BUNDLED.get(name_or_path, name_or_path) if isinstance(name_or_path, str) else name_or_path
    if not Path(path).is_file():
        raise ModelError(f"{name_or_path}: no such model file; the bundled models are: {', '.join(BUNDLED)}")
    try:
        model = _assemble(migrated(_read_arrays(path)))
        with Path(path).open("rb") as file:
            return dataclasses.replace(model, file_hash=hashlib.file_digest(file, "sha256").hexdigest())
    except (ModelError, PermissionError) as error:
        raise ModelError(f"{name_or_path}: {error}") from None
    except _DAMAGE as error:
        raise ModelError(f"{name_or_path}: damaged, or not a cosmofast model: {error}") from error


def _read_arrays(path: FilePath) -> dict[str, Array]:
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


def _assemble(arrays: Mapping[str, Array]) -> Model:
    labels = arrays.get("labels", np.empty(0))
    if labels.ndim != 1 or labels.dtype.kind not in "biufU" or not 2 <= len(labels) <= MAX_CLASSES:
        raise ValueError(f"it must have from 2 to {MAX_CLASSES} labels")
    scheme = _scheme(arrays)
    recipe = _recipe(arrays, scheme)
    clean, planes = (int(checked(arrays, name, (), np.int64)) for name in ("clean", "planes"))
    inverse_temperature = float(checked(arrays, "inverse_temperature", (), np.float64))
    clean_scores = checked(arrays, "clean_scores", (None,), np.float64)
    for name, valid in {
        "labels": len(np.unique(labels)) == len(labels),
        "clean": 0 <= clean < len(labels),
        "planes": planes in (1, 3),
        "inverse_temperature": inverse_temperature > 0,
        "clean_scores": ((clean_scores >= 0) & (clean_scores <= 1)).all(),
    }.items():
        if not valid:
            raise ValueError(f"the array {name!r} holds an impossible value")
    of_head = {name.removeprefix(_HEAD): array for name, array in arrays.items() if name.startswith(_HEAD)}
    return Model(
        scheme,
        recipe,
        scheme.head(of_head, recipe.modality, planes, len(labels)),
        labels,
        clean,
        bool(checked(arrays, "clean_is_known", (), np.bool_)),
        planes,
        inverse_temperature,
        clean_scores,
        checked(arrays, "fingerprints", (None,), np.uint64),
        checked_text(arrays, "base"),
        checked_text(arrays, "licence"),
    )


def _scheme(arrays: Mapping[str, Array]) -> Scheme:
    name = checked_text(arrays, "scheme")
    if name not in SCHEMES:
        raise ModelError(f"this cosmofast has no scheme {name!r}: upgrade cosmofast")
    return SCHEMES[name]


def _recipe(arrays: Mapping[str, Array], scheme: Scheme) -> Recipe:
    name, aligned = checked_text(arrays, "modality"), bool(checked(arrays, "aligned", (), np.bool_))
    wanted = {part: checked_text(arrays, _RECIPE + part) for part in ("aligner", "crop", "features")}
    for modality in RELEASED_MODALITIES:
        recipe = scheme.recipe(modality, aligned)
        if (modality.name, recipe.names) == (name, wanted):
            return recipe
    raise ModelError(
        f"this cosmofast has no {name} recipe of {', '.join(wanted.values())}: upgrade cosmofast"
    )
