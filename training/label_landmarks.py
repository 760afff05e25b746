"""Give each face of a set model-labelled landmarks, in about two minutes on two cores.

    python -m training.label_landmarks DATA/fairface DATA/scenes --yunet YUNET.onnx

It writes landmarks.npy into the set's folder: (images, 5, 2) in the order of its labels.csv, and NaN where
YuNet sees no face. The scenes get has_face.npy, so that a portrait on a wall is not taught as a non-face.
"""

import argparse
import csv
import functools
import multiprocessing
from pathlib import Path

import cv2
import numpy as np

from cosmofast._types import Doubles

MIRRORED_ORDER = [1, 0, 2, 4, 3]
VIEWS, SIDE = 10, 128


def read_rows(folder: Path) -> list[dict[str, str]]:
    with (folder / "labels.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@functools.cache
def _network(path: str) -> cv2.FaceDetectorYN:
    cv2.setNumThreads(1)
    return cv2.FaceDetectorYN.create(path, "", (SIDE, SIDE), 0.5)


def label(yunet: str, seed: int, path: Path) -> Doubles:
    """Average YuNet over turned, scaled and mirrored views, which cancels most of its jitter and bias."""
    image, rng, views = cv2.imread(str(path)), np.random.default_rng(seed), []
    image = cv2.GaussianBlur(image, (0, 0), 0.4 * len(image) / SIDE)
    middle = np.array(image.shape[1::-1]) / 2
    for view in range(VIEWS):
        scale = rng.uniform(0.6, 0.9) * SIDE / len(image)
        warp = cv2.getRotationMatrix2D(middle.tolist(), rng.uniform(-10, 10), scale)
        warp[:, 2] += SIDE / 2 - middle + rng.uniform(-8, 8, 2)
        if view % 2:
            warp[0] = (0, 0, SIDE) - warp[0]
        found = _network(yunet).detect(cv2.warpAffine(image, warp, (SIDE, SIDE), borderValue=(110,) * 3))[1]
        if found is not None:
            largest = found[(found[:, 2] * found[:, 3]).argmax()]
            points = (largest[4:14].reshape(5, 2) - warp[:, 2]) @ np.linalg.inv(warp[:, :2]).T
            views.append(points[MIRRORED_ORDER] if view % 2 else points)
    if len(views) < VIEWS / 2:
        return np.full((5, 2), np.nan)
    return np.sort(views, axis=0)[1:-1].mean(axis=0)


def has_face(yunet: str, path: Path) -> bool:
    image, network = cv2.imread(str(path)), _network(yunet)
    network.setInputSize(image.shape[1::-1])
    found = network.detect(image)[1]
    network.setInputSize((SIDE, SIDE))
    return found is not None and bool(((found[:, -1] > 0.75) & (found[:, 2] > 10)).any())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("faces", type=Path, help="a folder of face crops, with a labels.csv")
    parser.add_argument("scenes", type=Path, help="the same, of pictures without people")
    parser.add_argument("--yunet", required=True, help="the YuNet ONNX file")
    arguments = parser.parse_args()
    paths, scenes = (
        [each / row["path"] for row in read_rows(each)] for each in (arguments.faces, arguments.scenes)
    )
    with multiprocessing.Pool() as pool:
        landmarks = pool.starmap(functools.partial(label, arguments.yunet), enumerate(paths), 100)
        np.save(
            arguments.scenes / "has_face.npy", pool.map(functools.partial(has_face, arguments.yunet), scenes)
        )
    np.save(arguments.faces / "landmarks.npy", landmarks)


if __name__ == "__main__":
    main()
