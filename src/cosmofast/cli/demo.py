"""cosmofast demo"""

import argparse
import statistics
import sys
import timeit
from pathlib import Path

from .._detection.detector import Detector
from .._imaging.stills import read_image
from .terminal import DONE, SOME_UNJUDGED, show
from .verdicts import as_record, text_line

PHOTO = Path(__file__).parent.parent / "data" / "astronaut.jpg"
_REPEATS = 11


def run(arguments: argparse.Namespace) -> int:
    detector, photo = Detector.load("makeup"), read_image(PHOTO)
    result, stream = detector.detect(photo, "rgb"), detector.stream("rgb")
    show("The bundled makeup model, on NASA's public-domain portrait of Eileen Collins:")
    sys.stdout.write(text_line(as_record(PHOTO.name, result)))
    found, followed = (
        1000 * statistics.median(timeit.repeat(work, number=1, repeat=_REPEATS))
        for work in (lambda: detector.detect(photo, "rgb"), lambda: stream.update(photo))
    )
    show(f"{found:.1f} ms to find and judge the face; {followed:.1f} ms a frame in a stream.")
    show("Next, try your own: cosmofast detect PHOTO")
    return SOME_UNJUDGED if result.error else DONE
