"""Refusing an output before the work, and never at the cost of another file."""

import contextlib
import hashlib
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple


class Kind(NamedTuple):
    """Of a file that a command writes."""

    noun: str
    suffixes: tuple[str, ...]
    is_one: Callable[[Path], bool]


def _holding(*arrays: str) -> Callable[[Path], bool]:
    def holds(path: Path) -> bool:
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return {f"{name}.npy" for name in arrays} <= set(archive.namelist())
        return False

    return holds


SCORES_COLUMNS = ("path", "label", "subject", "split", "verdict", "score", "reason")


def _is_scores(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1000).startswith(",".join(SCORES_COLUMNS).encode())


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return b"<title>cosmofast: " in file.read(1000)


MODEL_FILE = Kind(
    "a cosmofast model", (".npz",), _holding("format_version", "scheme", "modality", "clean_scores")
)
FEATURES_FILE = Kind(
    "a file of cosmofast's features", (".npz",), _holding("features", "paths", "subjects", "errors")
)
SCORES_FILE = Kind("a file of cosmofast's scores", (".csv",), _is_scores)
REPORT_FILE = Kind("a cosmofast report", (".html", ".htm"), _is_report)


def check_replaceable(path: str, kind: Kind) -> None:
    check_output(path, *kind.suffixes)
    if Path(path).exists() and Path(path).stat().st_size and not kind.is_one(Path(path)):
        raise ValueError(f"{path} exists and is not {kind.noun}: choose another name, or remove it")


def check_output(path: str, *suffixes: str) -> None:
    if not path.lower().endswith(suffixes):
        raise ValueError(f"the name of the output must end in {' or '.join(suffixes)}, unlike {path}")
    folder = Path(path).absolute().parent
    if Path(path).is_dir():
        raise ValueError(f"cannot write {path}: it is a folder")
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise ValueError(f"cannot write {path}: its folder is read-only")


def drawing_path(folder: str, source: str, suffix: str) -> Path:
    """The hash keeps sources of one name apart."""
    stem = Path(source).stem[:50].lstrip("-") or "input"
    return Path(folder, f"{stem}.{hashlib.sha256(os.fsencode(source)).hexdigest()[:8]}{suffix}")
