"""Where the time of one prediction goes, stage by stage: python -m benchmarks.stages --ghz 4"""

import argparse
import itertools
import time
from collections.abc import Iterator

import cv2
import numpy as np

import cosmofast as cf
from cosmofast._face.modality import FACE_2
from cosmofast._imaging.frames import Frame
from cosmofast._models.paper import PaperHead
from cosmofast._models.paper_features import CROP_SIZE, FILTERS, describe, normalised_planes, plane_moments

from .peers import Array
from .product_jobs import training_set

MAP = CROP_SIZE**2
APART = "Features apart: "


def stages(picture: Array, head: PaperHead) -> Iterator[tuple[str, int]]:
    """Do each stage of the paper's scheme, then yield its name and the pixels that it worked on."""
    crop = FACE_2.locate(frame := Frame(picture), cropped=True)[0].crop(frame, CROP_SIZE)
    yield "Align and cut", MAP
    described = describe(crop)
    yield "The features, in one call", 3 * FILTERS * MAP
    head.shares(*described)
    yield "160 members", FILTERS * MAP
    planes = normalised_planes(crop)
    yield APART + "normalise", 3 * MAP
    responses = cf.log_gabor(planes)
    yield APART + "Log-Gabor", 3 * FILTERS * MAP
    cf.lbp_histograms(responses[0])
    yield APART + "LBP histograms", FILTERS * MAP
    plane_moments(responses)
    yield APART + "moments", 3 * FILTERS * MAP


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ghz", type=float, required=True, help="the clock that the processor really runs at"
    )
    ghz = parser.parse_args().ghz
    cf.set_num_threads(1)
    cv2.setNumThreads(1)
    head = cf.CosmeticClassifier("paper").fit(*training_set()).model_.head
    times: dict[tuple[str, int], list[float]] = {}
    for picture in itertools.islice(itertools.cycle(training_set()[0]), 2000):
        started = time.perf_counter()
        for stage in stages(picture, head):
            times.setdefault(stage, []).append(time.perf_counter() - started)
            started = time.perf_counter()
    print("| Stage | Share of the time | Pixels | Cycles a pixel |\n|---|--:|--:|--:|")
    whole = sum(np.median(seconds) for (name, _), seconds in times.items() if not name.startswith(APART))
    for (name, pixels), seconds in times.items():
        median = float(np.median(seconds))
        print(f"| {name} | {median / whole:.0%} | {pixels:,} | {median * ghz * 1e9 / pixels:.3g} |")


if __name__ == "__main__":
    main()
