"""Labelled sets of images: a folder, or a CSV that lists them."""

import os
from collections.abc import Callable, Collection

from .._types import FilePath
from ..errors import DataError
from .folders import read_folder, walk_images
from .labels import of_classes
from .sample import Sample, plain_subject
from .table import read_table

__all__ = ["DataError", "Sample", "load_samples", "read_table", "walk_images"]


def load_samples(
    data: FilePath,
    labelled: bool = True,
    classes: Collection[str] | None = None,
    *,
    on_skip: Callable[[str], object] | None = None,
) -> list[Sample]:
    """List the images of a data set, without opening them.

    Parameters
    ----------
    data : path
        A folder of class folders, an unpacked YMU or IIIT-Delhi set, or a CSV with the columns ``path``,
        ``label`` and optionally ``subject``.
    labelled : bool
        Whether every image must have a label.
    classes : collection of str, optional
        List only the images with these labels.
    on_skip : callable, optional
        Called with the path of each file in a folder that is no image.

    Returns
    -------
    list of Sample
        Each image once. Either all have a subject or none has.

    Raises
    ------
    cosmofast.errors.DataError
        If the set is missing, empty or ambiguous. The message names the file or row.

    Examples
    --------
    >>> samples = load_samples("faces/labels.csv")  # doctest: +SKIP
    >>> paths, labels, subjects, _ = zip(*samples)  # doctest: +SKIP
    """
    data = os.fspath(data)
    if not os.path.exists(data):
        raise DataError(f"{data}: no such folder or file")
    samples = read_folder(data, labelled, on_skip) if os.path.isdir(data) else _checked_rows(data, labelled)
    plain = [sample._replace(subject=sample.subject and plain_subject(sample.subject)) for sample in samples]
    return of_classes(plain, classes, data)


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
