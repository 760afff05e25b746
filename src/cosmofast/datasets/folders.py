"""Finding images in folders, and reading labels and subjects from their paths."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from .._imaging.kinds import is_image_file
from ..errors import DataError
from .labels import clean_index
from .sample import Sample

_LITTER = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "Thumbs.db", "desktop.ini")
_SPLITS = ("train", "training", "test", "testing", "val", "valid", "validation", "dev")
_YMU_NAME = re.compile(r"(\d+)(?:_\d+)?_([ny])", re.IGNORECASE)
_YMU_LABELS = {"n": "no_makeup", "y": "makeup"}
_IIITD_LABELS = {"normal": "none", "transparent": "soft", "colored": "textured"}


def walk_images(
    folder: str, above: frozenset[str] = frozenset(), on_skip: Callable[[str], object] | None = None
) -> Iterator[str]:
    """The images under a folder, sorted, without hidden files. It holds one folder's names at a time.

    Each other file is passed to `on_skip`. A folder that cannot be listed is yielded like an image, so that
    it gets an error of its own.
    """
    real = os.path.realpath(folder)
    if real in above:  # a link that leads back up
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        yield folder
        return
    for name in names:
        if name.startswith(".") or name in _LITTER:
            continue
        path = os.path.join(folder, name)
        if os.path.isdir(path):
            yield from walk_images(path, above | {real}, on_skip)
        elif (os.path.isfile(path) or not os.path.exists(path)) and is_image_file(path):  # never a pipe
            yield path
        elif on_skip:
            on_skip(path)


def read_folder(folder: str, labelled: bool, on_skip: Callable[[str], object] | None) -> list[Sample]:
    """The first layout that fits: IIIT-Delhi's, YMU's, or a folder for each class."""
    paths = list(walk_images(folder, on_skip=on_skip))
    if not paths:
        raise DataError(f"{folder} holds no images")
    parts = [Path(path).relative_to(folder).parts or (folder,) for path in paths]
    for layout in (_iiit_delhi, _ymu):
        found = [layout(each) for each in parts]
        _check_alike(paths, list(map(bool, found)))
        if all(found):
            samples = [Sample(path, *each) for path, each in zip(paths, found, strict=True) if each]
            return _relabelled(samples, parts) if layout is _ymu else samples
    if labelled:
        _check_class_folders(folder, paths, parts)
    by_subject = all(len(each) > 2 for each in parts)
    return [
        Sample(path, each[0] if len(each) > 1 else None, each[1] if by_subject else None)
        for path, each in zip(paths, parts, strict=True)
    ]


def _check_alike(paths: list[str], fitting: list[bool]) -> None:
    """A layout that fits most images must fit all."""
    if len(paths) < 2 * sum(fitting) < 2 * len(paths):
        raise DataError(
            f"{paths[fitting.index(False)]} is not named or placed like the other images, so its label or "
            "subject is unknown: move it, or list the images in a CSV"
        )


def _check_class_folders(folder: str, paths: list[str], parts: list[tuple[str, ...]]) -> None:
    loose = [path for path, each in zip(paths, parts, strict=True) if len(each) == 1]
    if loose:
        raise DataError(f"{loose[0]} has no label: put it in a folder named after its class, or use a CSV")
    if all(each[0].casefold() in _SPLITS for each in parts):
        raise DataError(f"{folder} holds splits, not classes: name one, such as {Path(folder, parts[0][0])}")
    inner = {each[:2] for each in parts if len(each) > 2}
    if len({name for _, name in inner}) < len(inner):  # a name in two classes is a subject's
        _check_alike(paths, [len(each) > 2 for each in parts])


def _relabelled(samples: list[Sample], parts: list[tuple[str, ...]]) -> list[Sample]:
    """If the user has sorted YMU's files into class folders of their own, those are the labels."""
    folders = sorted({each[0] for each in parts})
    pairs = {(each[0], sample.label) for sample, each in zip(samples, parts, strict=True)}
    if len(pairs) <= 2 or min(map(len, parts)) == 1 or len(folders) == 1 or clean_index(folders) is None:
        return samples
    return [sample._replace(label=each[0]) for sample, each in zip(samples, parts, strict=True)]


def _iiit_delhi(parts: tuple[str, ...]) -> tuple[str, str] | None:
    """.../<subject>/<Normal, Transparent or Colored>/..."""
    for subject, folder in itertools.pairwise(parts[:-1]):
        if subject.isdecimal() and folder.casefold() in _IIITD_LABELS:
            return _IIITD_LABELS[folder.casefold()], subject
    return None


def _ymu(parts: tuple[str, ...]) -> tuple[str, str] | None:
    """<subject>_<shot>_<n or y>.jpg"""
    name = _YMU_NAME.fullmatch(Path(parts[-1]).stem)
    return name and (_YMU_LABELS[name[2].lower()], name[1])
