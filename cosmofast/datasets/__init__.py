"""Labelled sets of images: a folder, or a CSV that lists them."""

import os
import re
from collections.abc import Collection

from .folders import read_folder, walk_images
from .sample import DataError, Sample
from .table import read_table

__all__ = ["DataError", "Sample", "load_samples", "read_table", "walk_images"]


def load_samples(
    data: str | os.PathLike[str], labelled: bool = True, classes: Collection[str] | None = None
) -> list[Sample]:
    """Every image of the set once, or those of some `classes`. Either all have a subject or none has."""
    data = os.fspath(data)
    if not os.path.exists(data):
        raise DataError(f"{data}: no such folder or file")
    samples = read_folder(data, labelled) if os.path.isdir(data) else _checked_rows(data, labelled)
    labels = sorted({sample.label for sample in samples if sample.label is not None})
    spellings = {_plain(label): label for label in labels}
    for label in labels:
        if spellings[_plain(label)] != label:
            raise DataError(
                f"{data} has the labels {label!r} and {spellings[_plain(label)]!r}: spell each class one way"
            )
    for label in classes or ():
        if label not in labels:
            raise DataError(f"{data} has no class {label!r}; its classes are {labels}")
    return [
        sample._replace(subject=sample.subject and _same_person(sample.subject))
        for sample in samples
        if not classes or sample.label in classes
    ]


def _plain(label: str) -> str:
    return re.sub(r"[\s_-]", "", label.casefold())


def _same_person(subject: str) -> str:
    """Spreadsheets turn 007 into 7 or 7.0. Taking two people for one is safe; the reverse is a leak."""
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", subject.casefold())


def _checked_rows(table: str, labelled: bool) -> list[Sample]:
    rows: dict[str, tuple[int, Sample]] = {}
    for number, sample in read_table(table, labelled):
        if not os.path.isfile(sample.path):
            raise DataError(f"{table}, row {number}: no such file: {sample.path}")
        earlier, same = rows.setdefault(os.path.normpath(sample.path), (number, sample))
        if (same.label, same.subject) != (sample.label, sample.subject):
            raise DataError(f"{table}, rows {earlier} and {number}: {sample.path} has two labels or subjects")
    if not rows:
        raise DataError(f"{table} lists no images")
    anonymous = [number for number, sample in rows.values() if sample.subject is None]
    if 0 < len(anonymous) < len(rows):
        raise DataError(f"{table}, row {anonymous[0]}: it has no subject, though other rows have")
    return [sample for _, sample in rows.values()]
