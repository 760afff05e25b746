"""What the commands that judge images share."""

import argparse
import json
from typing import Any

from ..detector import Detector, Result
from ..text import printable

Record = dict[str, Any]


def load_detector(arguments: argparse.Namespace) -> Detector:
    if arguments.modality == "iris" and arguments.model is None:
        raise ValueError(
            "no lens model is bundled: make one with 'cosmofast train DATA --modality iris -o lens.npz', "
            "and name it with --model"
        )
    detector = Detector.load(
        arguments.model or "makeup",
        yunet=arguments.yunet,
        threshold=arguments.threshold,
        false_alarm_rate=arguments.false_alarm_rate,
    )
    if arguments.modality not in (None, detector.model.modality):
        raise ValueError(
            f"{arguments.model} is a model for the {detector.model.modality}, not the {arguments.modality}"
        )
    return detector


def as_record(path: str, result: Result, frame: int | None = None) -> Record:
    record = {
        "path": path,
        **{name: getattr(result, name) for name in ("label", "score", "box", "error", "count")},
    }
    return record if frame is None else {**record, "frame": frame}


def json_line(record: Record) -> str:
    return json.dumps(record) + "\n"


def text_line(record: Record) -> str:
    source = record["path"] + (f" frame {record['frame']}" if "frame" in record else "")
    if record["error"]:
        return printable(f"{source}: no verdict: {record['error']}") + "\n"
    among = f", the largest of {record['count']} faces" if record["count"] > 1 else ""
    return (
        printable(f"{source}: {record['label']} (score {record['score']:.3f}, box {record['box']}{among})")
        + "\n"
    )
