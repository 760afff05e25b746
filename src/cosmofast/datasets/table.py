"""Reading a CSV that lists images, as people and spreadsheets save it."""

import csv
import itertools
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO, TypeVar

from .._types import Circle, Eye
from ..errors import DataError
from .sample import Sample

T = TypeVar("T")

CIRCLE_COLUMNS = ("pupil_x", "pupil_y", "pupil_r", "iris_x", "iris_y", "iris_r")
_COLUMNS = ("path", "label", "subject", *CIRCLE_COLUMNS)
_MAX_TITLE_LINES = 50
_MAX_LINE = 2**17
_INVISIBLE = " \t\r\n\xa0\u200b\ufeff"
_NO_VALUE = ("", "#n/a", "n/a", "na", "nan", "null", "-")


def read_table(table: str, labelled: bool = True) -> Iterator[tuple[int, Sample]]:
    """Each row's number and sample. Paths are relative to the table."""
    return _read_rows(table, labelled, lambda cells: _sample(table, cells, labelled))


def read_column(table: str, name: str) -> dict[str, str] | None:
    """The cell of each sample's path, empty where it holds no value; None if there is no such column."""
    (column,) = _names([name])

    def read(cells: dict[str, str]) -> tuple[str, str | None]:
        _check_utf8(cell := cells.get(column, ""))
        value = "" if cell.casefold() in _NO_VALUE else cell
        return _sample(table, cells, False).path, value if column in cells else None

    rows = [row for _, row in _read_rows(table, False, read, column)]
    return {path: cell or "" for path, cell in rows} if any(cell is not None for _, cell in rows) else None


def _read_rows(
    table: str, labelled: bool, read: Callable[[dict[str, str]], T], also: str = ""
) -> Iterator[tuple[int, T]]:
    # Bytes that are not UTF-8 do no harm in the columns that are ignored.
    with Path(table).open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        above, delimiter, header = _find_header(table, file, ("path", "label") if labelled else ("path",))
        _check_header(table, header, (*_COLUMNS, also) if also else _COLUMNS)
        rows = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            for row in rows:
                cells = [cell.strip(_INVISIBLE) for cell in row]
                if any(cells) and _names(row) != header:
                    if any(cells[len(header) :]):
                        raise ValueError(
                            f"it has more cells than the header; quote those that hold {delimiter!r}"
                        )
                    yield above + rows.line_num, read(dict(zip(header, cells, strict=False)))
        except (ValueError, csv.Error) as error:
            raise DataError(f"{table}, row {above + rows.line_num}: {error}") from None


def _check_utf8(text: str) -> None:
    if any("\udc80" <= letter <= "\udcff" for letter in text):
        raise ValueError('it is not UTF-8 text: save the file as "CSV UTF-8"')


def _names(row: list[str]) -> list[str]:
    return [cell.strip(_INVISIBLE).casefold().replace(" ", "_") for cell in row]


def _find_header(table: str, file: TextIO, needed: tuple[str, ...]) -> tuple[int, str, list[str]]:
    lines = itertools.islice(iter(lambda: file.readline(_MAX_LINE), ""), _MAX_TITLE_LINES)
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise DataError(f'{table} is not UTF-8 text: save it as "CSV UTF-8"')
        for delimiter in ",;\t|":
            header = _names(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []))
            if set(needed) <= set(header):
                return number, delimiter, header
    raise DataError(f"{table} has no header row with the columns {' and '.join(needed)}")


def _check_header(table: str, header: list[str], used: tuple[str, ...]) -> None:
    for name in used:
        if header.count(name) > 1:
            raise DataError(f"{table} has two columns named {name}")
    absent = [name for name in CIRCLE_COLUMNS if name not in header]
    if 0 < len(absent) < len(CIRCLE_COLUMNS):
        raise DataError(f"{table} has some of the columns of circles, but not {', '.join(absent)}")


def _sample(table: str, cells: dict[str, str], labelled: bool) -> Sample:
    written, label, subject = (cells.get(name, "") for name in ("path", "label", "subject"))
    if not written or (labelled and label.casefold() in _NO_VALUE):
        raise ValueError(f"it has no {'label' if written else 'path'}")
    _check_utf8(written + label + subject)
    path = os.path.join(os.path.dirname(table), written)
    if "\\" in written and not os.path.exists(path):
        path = os.path.join(os.path.dirname(table), written.replace("\\", "/"))
    return Sample(path, label or None, None if subject.casefold() in _NO_VALUE else subject, _circles(cells))


def _circles(cells: dict[str, str]) -> Eye | None:
    written = {name: cells.get(name, "") for name in CIRCLE_COLUMNS}
    if all(text.casefold() in _NO_VALUE for text in written.values()):
        return None
    x, y, r, iris_x, iris_y, iris_r = itertools.starmap(_number, written.items())
    return Eye(Circle(x, y, r), Circle(iris_x, iris_y, iris_r))


def _number(name: str, text: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{name} must be a number, not {text!r}")
    return number
