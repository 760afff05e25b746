"""A file of verdicts that grows as they come, and that an interrupted run can go on with."""

import array
import contextlib
import csv
import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .._support.text import spreadsheet_text
from .verdicts import Record, json_line

SUFFIXES = (".jsonl", ".json", ".ndjson", ".csv")
COLUMNS: tuple[str, ...] = ("path", "label", "score", "x", "y", "width", "height", "error", "count", "frame")
COLUMNS += ("clean", "reason", "timestamp", "regions")
VISIT_COLUMNS: tuple[str, ...] = (
    "path",
    "id",
    "start",
    "end",
    "frames",
    "label",
    "score",
    "clean",
    "reason",
    "error",
)
VISIT_COLUMNS += ("threshold", "model", "regions")


class ResultsFile:
    """JSON Lines or CSV, by its name. Each record is written whole, with its line end last."""

    def __init__(self, path: str, resume: bool, visits: bool = False) -> None:
        self._columns = VISIT_COLUMNS if visits else COLUMNS
        self.path, self._is_csv = path, path.lower().endswith(".csv")
        self.unjudged = 0
        # Recorded verdicts that any other model or threshold would change, by key and frame.
        self.witnesses: dict[tuple[str, str], bytes] = {}
        if not resume and Path(path).exists() and Path(path).stat().st_size:
            raise ValueError(f"{path} exists: add --resume to go on with it, or remove it")
        self._file = Path(path).open("a+b")  # noqa: SIM115
        try:
            self._lock()
            keys = self._read_back()
        except BaseException:
            self.close()
            raise
        # Sorted hashes, at nine bytes a record, keep a run of millions small.
        self._keys, self._matched = np.sort(np.frombuffer(keys, np.int64)), np.zeros(len(keys), bool)

    def close(self) -> None:
        self._file.close()

    def key(self, path: str) -> str:
        return spreadsheet_text(path) if self._is_csv else path

    def already_has(self, path: str) -> bool:
        """Each record from an earlier run answers True once."""
        key = hash(self.key(path))
        first, stop = np.searchsorted(self._keys, key), np.searchsorted(self._keys, key, "right")
        unmatched = first + np.count_nonzero(self._matched[first:stop])
        self._matched[unmatched : min(unmatched + 1, stop)] = True
        return bool(unmatched < stop)

    def confirm(self, record: Record) -> None:
        """Raise ValueError if this run's record contradicts a witness."""
        written = self.witnesses.get(
            (self.key(record["path"]), str(record.get("frame", record.get("id", ""))))
        )
        if written not in (None, self.encode(record)):
            raise ValueError(
                f"cannot resume {self.path}: this run gives another verdict on {record['path']}; "
                "use the same model and options, or another output"
            )

    def encode(self, record: Record) -> bytes:
        if not self._is_csv:
            return json_line(record).encode()
        cells: dict[str, object] = {
            **record,
            **dict(zip(("x", "y", "width", "height"), record["box"] or (), strict=False)),
        }
        cells["clean"] = json.dumps(record["clean"])
        cells["regions"] = json.dumps(record["regions"]) if record["regions"] else ""
        text = io.StringIO()
        csv.writer(text).writerow(
            spreadsheet_text(cell) if isinstance(cell, str) else cell
            for cell in map(cells.get, self._columns)
        )
        return text.getvalue().encode(errors="surrogateescape")

    def write(self, record: Record) -> None:
        self._file.write(self.encode(record))
        self._file.flush()

    def _lock(self) -> None:
        if sys.platform != "win32":
            import fcntl

            # Some network file systems have no locks.
            with contextlib.suppress(OSError):
                try:
                    fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise ValueError(f"another run is writing {self.path}") from None

    def _read_back(self) -> "array.array[int]":
        """Read the whole records, and drop what an interruption left of one more."""
        keys, file = array.array("q"), self._file
        extremes: dict[object, tuple[float, tuple[str, str], bytes]] = {}  # each label's highest and lowest
        header = ",".join(self._columns).encode() + b"\r\n" if self._is_csv else b""
        file.seek(0)
        start = file.read(len(header))
        whole = len(header) if start == header else 0
        try:
            if not header.startswith(start):
                raise ValueError
            for written in self._records(file):
                if not written.endswith(b"\n") or (self._is_csv and written.count(b'"') % 2):
                    if not (self._is_csv or b'{"path": '.startswith(written[:9])):
                        raise ValueError
                    break
                cells = self._decode(written)
                path, frame = cells["path"], cells.get("frame") or cells.get("id", "")
                keys.append(hash(path))
                if cells["reason"]:
                    self.unjudged += not cells.get("timestamp")
                else:
                    for sign in (1, -1):
                        kind, rank = (cells["label"], sign), sign * float(cells["score"])
                        if kind not in extremes or rank > extremes[kind][0]:
                            extremes[kind] = rank, (path, frame), written
                whole += len(written)
        except (ValueError, KeyError, TypeError, csv.Error):
            raise ValueError(
                f"cannot resume {self.path}: it is not a file of results from this version of cosmofast"
            ) from None
        self.witnesses = {place: written for _, place, written in extremes.values()}
        file.truncate(whole)
        file.write(header[whole:])
        return keys

    def _records(self, file: BinaryIO) -> Iterator[bytes]:
        for line in file:
            while (
                self._is_csv and line.count(b'"') % 2 and (more := file.readline())
            ):  # a name with a line end
                line += more
            yield line

    def _decode(self, written: bytes) -> dict[str, str]:
        """The record's fields as text, empty where they are null."""
        text = written.decode(errors="surrogateescape")
        if self._is_csv:
            return dict(zip(self._columns, next(csv.reader([text])), strict=True))
        return {name: "" if value is None else str(value) for name, value in dict(json.loads(text)).items()}
