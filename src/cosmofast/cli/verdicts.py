"""What the commands that judge images share."""

import argparse
import json
from collections.abc import Mapping
from typing import NotRequired, TypedDict

from .._detection.detector import Detector
from .._detection.result import Result, listed
from .._detection.visits import Visit
from .._support.text import printable
from .._types import Box, Label
from ..errors import Reason


class Record(TypedDict):
    """One result as JSON has it. New fields go at the end."""

    path: str
    label: Label | None
    score: float | None
    box: Box | None
    error: str | None
    count: int
    frame: NotRequired[int]
    clean: bool
    reason: Reason | None
    timestamp: NotRequired[float]
    # Of a visit only.
    id: NotRequired[int]
    start: NotRequired[float]
    end: NotRequired[float]
    frames: NotRequired[int]
    threshold: NotRequired[float | None]
    model: NotRequired[str]
    regions: dict[str, float]


def load_detector(arguments: argparse.Namespace) -> Detector:
    detector = Detector.load(
        arguments.model or ("lens" if arguments.modality == "iris" else "makeup"),
        yunet=arguments.yunet,
        threshold=arguments.threshold,
        false_alarm_rate=arguments.false_alarm_rate,
    )
    if arguments.modality not in (None, detector.model.modality):
        raise ValueError(
            f"{arguments.model} is a model for the {detector.model.modality}, not the {arguments.modality}"
        )
    return detector


def as_record(path: str, result: Result, frame: int | None = None, timestamp: float | None = None) -> Record:
    record = Record(
        path=path,
        label=result.label,
        score=result.score,
        box=result.box,
        error=result.error,
        count=result.count,
        frame=frame or 0,
        clean=result.clean,
        reason=result.reason,
        regions=result.regions,
    )
    if frame is None:
        del record["frame"]
    if timestamp is not None:
        record["timestamp"] = timestamp
    return record


def visit_record(path: str, visit: Visit) -> Record:
    error = visit.reason and f"the visit could not be judged: {visit.reason.replace('_', ' ')}"
    result = Result(visit.label, visit.score, None, error, 1, visit.clean, visit.reason, visit.regions)
    record = as_record(path, result)
    record.update(
        {
            "id": visit.id,
            "start": visit.start,
            "end": visit.end,
            "frames": visit.frames,
            "threshold": visit.threshold,
            "model": visit.model,
        }
    )
    return record


def failure(path: str, message: str, reason: Reason = Reason.UNREADABLE) -> Record:
    return as_record(path, Result(error=message, reason=reason))


def json_line(record: Mapping[str, object]) -> str:
    """The regions come last, after the fields that only some records have."""
    return json.dumps(dict(sorted(record.items(), key=lambda field: field[0] == "regions"))) + "\n"


def text_line(record: Record) -> str:
    source = record["path"] + (f" frame {record['frame']}" if "frame" in record else "")
    source += f" at {record['timestamp']:.3f} s" if "timestamp" in record else ""
    if "id" in record:
        source += f" visit {record['id']}, {record['start']:.1f} to {record['end']:.1f} s"
    if record["error"]:
        return printable(f"{source}: no verdict: {record['error']}") + "\n"
    where = f"{record['frames']} frames" if "id" in record else f"box {record['box']}"
    among = f", the largest of {record['count']} faces" if record["count"] > 1 else ""
    verdict = f"{record['label']} (score {record['score']:.3f}, {where}{among}) {listed(record['regions'])}"
    return printable(f"{source}: {verdict.rstrip()}") + "\n"
