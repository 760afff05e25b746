"""Fit a face aligner, such as src/cosmofast/data/face-aligner-1.npz, in under ten minutes on one core.

    python -m training.train_aligner DATA/ymu DATA/fam DATA/mt --others DATA/casia \\
        --yunet YUNET.onnx -o NEW.npz

The landmarks are model-labelled: YuNet's, averaged over several views of each face. Every tenth person
(every tenth file, without subject ids) is left out, and the figures printed at the end are theirs.
"""

from __future__ import annotations

import argparse
import csv
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy.special import expit
from tqdm import tqdm

from cosmofast._face.aligner import (
    MIN_CONFIDENCE,
    WINDOWS,
    Cascade,
    crop_guesses,
    grey_region,
    is_plausible,
    read_window,
)
from cosmofast._face.geometry import MEAN_FACE, Landmarks, face_size, face_to_image, place_face
from cosmofast._types import Pixels
from training.aligner_scenes import MIRRORED_ORDER, face_scene, other_scene, stock_photographs

Arrays = dict[str, NDArray[Any]]
Scene = tuple[Pixels, Landmarks]

FACE_SCENES = 36_000
OTHER_SCENES = 30_000
GUESSES_A_SCENE = 4
HIDDEN = {"coarse": (192, 96), "middle": (128, 64), "fine": (96, 48), "verifier": (64,)}
# How wrong a stage's guesses are: deviations of shift, log scale, angle (radians) and each point's own error.
SPREAD = {
    "coarse": (0.3, 0.27, 0.3, 0.03),
    "middle": (0.13, 0.11, 0.11, 0.06),
    "fine": (0.04, 0.03, 0.03, 0.035),
}
RIGHT, WRONG = 0.13, 0.3  # mean landmark errors, in eye distances, that bound the verifier's two classes
LABEL_VIEWS, LABEL_SIDE = 12, 128
EPOCHS, BATCH, LEARNING_RATE, WEIGHT_DECAY = 20, 256, 2e-3, 0.2


def read_set(folder: Path) -> tuple[list[Pixels], list[bool]]:
    """Return a folder's images and whether each is left out of training."""
    with (folder / "labels.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    people = [row.get("subject") or row["path"] for row in rows]
    left_out = set(sorted(set(people))[::10])
    images = [np.array(Image.open(folder / row["path"]).convert("RGB")) for row in rows]
    return images, [person in left_out for person in people]


def label(image: Pixels, yunet: cv2.FaceDetectorYN, rng: Generator) -> Landmarks | None:
    """Average YuNet over turned, scaled and mirrored views, which cancels most of its jitter and bias."""
    bgr, views = cv2.cvtColor(image, cv2.COLOR_RGB2BGR), []
    middle = np.array(image.shape[1::-1]) / 2
    for view in range(LABEL_VIEWS):
        scale = rng.uniform(0.55, 0.8) * LABEL_SIDE / len(image)
        warp = cv2.getRotationMatrix2D(middle.tolist(), rng.uniform(-10, 10), scale)
        warp[:, 2] += LABEL_SIDE / 2 - middle + rng.uniform(-8, 8, 2)
        if view % 2:
            warp[0] = (0, 0, LABEL_SIDE) - warp[0]
        found = yunet.detect(cv2.warpAffine(bgr, warp, (LABEL_SIDE, LABEL_SIDE), borderValue=(110,) * 3))[1]
        if found is not None:
            points = (found[0, 4:14].reshape(5, 2) - warp[:, 2]) @ np.linalg.inv(warp[:, :2]).T
            views.append(points[MIRRORED_ORDER] if view % 2 else points)
    if len(views) < LABEL_VIEWS / 2:
        return None
    trimmed: Landmarks = np.sort(views, axis=0)[1:-1].mean(axis=0)
    return trimmed


def disturb(truth: Landmarks, stage: str, rng: Generator) -> Landmarks:
    """Return a guess as wrong as those that `stage` must correct."""
    shift, scale, angle, jitter = np.array(SPREAD[stage]) * rng.uniform(0.4, 1.4)
    to_image, size = face_to_image(truth), face_size(truth)
    centre = to_image[:, 2]
    if stage == "coarse":  # a first guess knows nothing of the face's proportions
        roll = np.arctan2(to_image[1, 0] - to_image[0, 1], to_image[0, 0] + to_image[1, 1])
        truth = place_face(centre[0], centre[1], size, np.degrees(roll))
        jitter *= 2
    turn = np.exp(complex(rng.normal(0, scale), rng.normal(0, angle)))
    moved = (truth - centre) @ np.array([[turn.real, turn.imag], [-turn.imag, turn.real]])
    guess: Landmarks = centre + moved + size * (rng.normal(0, shift, 2) + rng.normal(0, jitter, (5, 2)))
    return guess


def error(found: Landmarks, truth: Landmarks) -> float:
    return float(np.linalg.norm(found - truth, axis=1).mean() / face_size(truth))


def fit_network(name: str, inputs: NDArray[np.float32], targets: NDArray[Any], rng: Generator) -> Arrays:
    """Fit with AdamW: a logistic loss for the verifier, else a robust one, as some guesses are hopeless."""
    mean = inputs.mean(axis=0)
    inputs -= mean
    targets = targets.astype(np.float32)
    sizes = (inputs.shape[1], *HIDDEN[name], targets.shape[1])
    weights = [rng.normal(0, n**-0.5, (n, m)).astype(np.float32) for n, m in pairwise(sizes)]
    biases = [np.zeros(m, np.float32) for m in sizes[1:]]
    unit = 1.0 if name == "verifier" else SPREAD[name][0] * 2
    parameters = weights + biases
    momenta, squares = ([np.zeros_like(p) for p in parameters] for _ in range(2))
    steps = EPOCHS * len(inputs) // BATCH
    for step in tqdm(range(steps), desc=f"fit {name}", disable=None):
        batch = rng.integers(len(inputs), size=BATCH)
        layers = [inputs[batch]]
        for w, b in zip(weights[:-1], biases, strict=False):
            layers.append(np.maximum(layers[-1] @ w + b, 0))
        output = layers[-1] @ weights[-1] + biases[-1]
        if name == "verifier":
            slope = expit(output) - targets[batch]
        else:
            slope = output - targets[batch] / unit
            slope /= np.sqrt((slope**2).mean(axis=1, keepdims=True) + 0.01)
        weight_slopes, bias_slopes = [], []
        for depth in reversed(range(len(weights))):
            weight_slopes.append(layers[depth].T @ slope)
            bias_slopes.append(slope.sum(axis=0))
            if depth:
                slope = (slope @ weights[depth].T) * (layers[depth] > 0)
        rate = LEARNING_RATE * min(step / 200, 1 - step / steps)
        gradients = weight_slopes[::-1] + bias_slopes[::-1]
        for parameter, gradient, momentum, square in zip(
            parameters, gradients, momenta, squares, strict=True
        ):
            gradient += 1e-12  # a dead unit's averages would otherwise decay into slow denormals
            momentum += 0.1 * (gradient - momentum)
            square += 0.01 * (gradient**2 - square)
            parameter -= rate * (momentum / (np.sqrt(square) + 1e-6) + WEIGHT_DECAY * parameter)

    weights[-1] *= unit
    biases[-1] *= unit
    arrays: Arrays = {}
    for depth, (w, b) in enumerate(zip(weights, biases, strict=True)):
        scales = np.abs(w).max(axis=0) / 127 + 1e-12
        rounded = np.rint(w / scales).astype(np.int8)
        centred = b - mean @ (rounded * scales) if depth == 0 else b
        arrays |= {f"{name}.{depth}.weights": rounded, f"{name}.{depth}.scales": scales}
        arrays[f"{name}.{depth}.biases"] = centred
    return arrays


def fit_stage(stage: str, scenes: list[Scene], rng: Generator) -> Arrays:
    inputs, targets = [], []
    for scene, truth in tqdm(scenes, desc=f"sample {stage}", disable=None):
        region = grey_region(scene, truth, WINDOWS["coarse" if stage == "coarse" else "middle"])
        for _ in range(GUESSES_A_SCENE):
            guess = disturb(truth, stage, rng)
            if stage == "coarse":
                region = grey_region(scene, guess, WINDOWS[stage])
            to_image = face_to_image(guess)
            inputs.append(read_window(region, to_image, WINDOWS[stage]))
            targets.append(((truth - to_image[:, 2]) @ np.linalg.inv(to_image[:, :2]).T - MEAN_FACE).ravel())
    return fit_network(stage, np.array(inputs), np.array(targets), rng)


def fit_verifier(aligner: Cascade, scenes: list[Scene], others: list[Pixels], rng: Generator) -> Arrays:
    """Learn from where the cascade itself ends up, since it seeks out whatever looks most like a face."""
    inputs, targets = [], []
    for scene, truth in tqdm(scenes, desc="verify faces", disable=None):
        lost = truth + rng.normal(0, 0.7 * face_size(truth), 2)
        for guess in (disturb(truth, "middle", rng), disturb(lost, "coarse", rng)):
            found, descriptor = aligner.settle(scene, guess)
            if is_plausible(found, scene.shape) and not RIGHT < error(found, truth) < WRONG:
                inputs.append(descriptor)
                targets.append(error(found, truth) <= RIGHT)
    for scene in tqdm(others, desc="verify others", disable=None):
        for _ in range(3):
            x, y = rng.uniform(0.35, 0.65, 2) * len(scene)
            guess = place_face(x, y, rng.uniform(0.15, 0.45) * len(scene), rng.normal(0, 15))
            found, descriptor = aligner.settle(scene, aligner.approach(scene, guess))
            if is_plausible(found, scene.shape):
                inputs.append(descriptor)
                targets.append(False)
    return fit_network("verifier", np.array(inputs), np.array(targets)[:, None], rng)


def report(aligner: Cascade, faces: list[Scene], rng: Generator) -> None:
    errors, drifts, refused = [], [], 0
    for image, truth in faces:
        found, confidence = aligner.refine(image, aligner.approach(image, next(crop_guesses(image.shape))))
        again, _ = aligner.refine(image, aligner.approach(image, disturb(truth, "coarse", rng)))
        errors.append(error(found, truth))
        drifts.append(error(again, found))
        refused += confidence < MIN_CONFIDENCE
    print(f"{len(faces)} faces left out of training, {refused} refused at the first guess.")
    for title, values in (("from the labels", errors), ("between two starts", drifts)):
        median, tail = 100 * np.percentile(values, (50, 95))
        print(f"Distance {title}, in % of the eye distance: median {median:.2f}, 95th percentile {tail:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("faces", nargs="+", type=Path, help="folders of face crops, each with a labels.csv")
    parser.add_argument(
        "--others", nargs="*", type=Path, default=[], help="the same for non-faces, such as eyes"
    )
    parser.add_argument("--yunet", required=True, help="the YuNet ONNX file that labels the landmarks")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a new file: saved models rely on the old ones"
    )
    args = parser.parse_args()
    rng = np.random.default_rng(args.seed)

    yunet = cv2.FaceDetectorYN.create(args.yunet, "", (LABEL_SIDE, LABEL_SIDE), 0.5)
    training: list[Scene] = []
    test: list[Scene] = []
    for folder in args.faces:
        images, left_out = read_set(folder)
        for image, is_test in zip(
            tqdm(images, desc=f"label {folder.name}", disable=None), left_out, strict=True
        ):
            if (landmarks := label(image, yunet, rng)) is not None:
                (test if is_test else training).append((image, landmarks))
    non_faces = [
        image for folder in args.others for image, out in zip(*read_set(folder), strict=True) if not out
    ]

    photographs, faces = stock_photographs(), [image for image, _ in training]
    scenes = [face_scene(*training[i % len(training)], photographs, rng) for i in range(FACE_SCENES)]
    arrays: Arrays = {}
    for stage in WINDOWS:
        arrays |= fit_stage(stage, scenes, rng)
    others = [other_scene(photographs, non_faces, faces, rng) for _ in range(OTHER_SCENES)]
    arrays |= fit_verifier(Cascade(arrays), scenes, others, rng)
    np.savez_compressed(args.output, allow_pickle=False, **arrays)
    report(Cascade(arrays), test, rng)


if __name__ == "__main__":
    main()
