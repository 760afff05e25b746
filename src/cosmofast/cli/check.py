"""cosmofast check"""

import argparse
import sys

from .._detection.detector import Detector
from .._detection.station import Station
from .terminal import DONE, SOME_UNJUDGED, show
from .verdicts import as_record, json_line, text_line


def run(arguments: argparse.Namespace) -> int:
    face = Detector.load(arguments.model or "makeup", yunet=arguments.yunet)
    check = Station(face, Detector.load(arguments.lens_model)).check(arguments.face, arguments.eyes)
    records = list(map(as_record, [arguments.face, *arguments.eyes], [check.face, *check.eyes]))
    if arguments.json:
        overall = {"status": check.status, "flagged": check.flagged}
        sys.stdout.write(json_line({**overall, "face": records[0], "eyes": records[1:]}))
    else:
        sys.stdout.writelines(map(text_line, records))
        show(f"overall: {check.status}")
    return SOME_UNJUDGED if any(record["error"] for record in records) else DONE
