"""Grey training scenes for the face finder and the aligner: faces in varied surroundings, and non-faces.

Of each ten faces, the first is kept for testing and the second for choosing settings. Scenes are divided
likewise, in runs of 20, as one house has several.
"""

import argparse
import itertools
import multiprocessing
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.random import Generator

from cosmofast._face.geometry import face_size, face_to_image
from cosmofast._support.batches import parallel_map
from cosmofast._types import Doubles, Pixels
from training import covers
from training.covers import smooth_noise
from training.label_landmarks import MIRRORED_ORDER, read_rows

S = TypeVar("S")
T = TypeVar("T")

TEST, TUNING, TRAINING = (0,), (1,), range(2, 10)
CHILDREN = ("0-2", "3-9", "10-19")


class Source(NamedTuple):
    image: Pixels
    landmarks: Doubles  # (5, 2)
    adult: bool


class Scene(NamedTuple):
    image: Pixels
    landmarks: Doubles
    covered: tuple[float, float]  # an eye and the mouth: 0, 1, or NaN if it is unclear


class Library(NamedTuple):
    faces: list[Source]
    rooms: list[Pixels]


def axes_of(landmarks: Doubles) -> Doubles:
    return np.reshape(face_to_image(tuple(landmarks.ravel().tolist())), (2, 3))


def size_of(landmarks: Doubles) -> float:
    return face_size(face_to_image(tuple(landmarks.ravel().tolist())))


def turn_of(landmarks: Doubles) -> float:
    """How far the nose lies to one side, in eye distances."""
    axes = axes_of(landmarks)
    return float(abs(np.linalg.solve(axes[:, :2], landmarks[2] - axes[:, 2])[0]))


def room_paths(folder: Path, part: Collection[int]) -> list[Path]:
    return [folder / row["path"] for index, row in enumerate(read_rows(folder)) if index // 20 % 10 in part]


def empty_rooms(folder: Path, part: Collection[int]) -> list[Path]:
    faces = zip(read_rows(folder), np.load(folder / "has_face.npy"), strict=True)
    peopled = {folder / row["path"] for row, seen in faces if seen}
    return [path for path in room_paths(folder, part) if path not in peopled]


def parser_of_sets(description: str | None, output: Path) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("faces", type=Path, help="FairFace, after training.label_landmarks")
    parser.add_argument("scenes", type=Path, help="pictures without people, likewise")
    parser.add_argument("-o", "--output", type=Path, default=output)
    return parser


def read_library(faces: Path, rooms: Path, part: Collection[int]) -> Library:
    """Without the faces in profile, whose landmarks define no crop."""
    chosen = [
        (row, points)
        for index, (row, points) in enumerate(
            zip(read_rows(faces), np.load(faces / "landmarks.npy"), strict=True)
        )
        if index % 10 in part
        and np.isfinite(points).all()
        and np.linalg.cond(axes_of(points)[:, :2]) < 2
        and turn_of(points) < 0.75
        and size_of(points) > 45
    ]

    def read_face(each: tuple[dict[str, str], Doubles]) -> Source:
        row, points = each
        image = cv2.resize(cv2.imread(str(faces / row["path"])), (168, 168), interpolation=cv2.INTER_AREA)
        return Source(image, (points + 0.5) * 0.75 - 0.5, row["age"] not in CHILDREN)

    def read_room(path: Path) -> Pixels:
        return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)

    return Library(
        list(parallel_map(read_face, chosen)), list(parallel_map(read_room, empty_rooms(rooms, part)))
    )


_job: Callable[[int], object]


def _run_job(index: int) -> object:
    return _job(index)


def generate_over(job: Callable[[S, Generator], T], items: Sequence[S], seed: int) -> list[T]:
    """On forked processes, which need no copy of the items. Each result has a generator of its own."""
    global _job

    def _job(index: int) -> T:
        return job(items[index], np.random.default_rng((seed, index)))

    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(_run_job, range(len(items)), max(len(items) // 200, 1))


def generate(job: Callable[[Generator], T], count: int, seed: int) -> list[T]:
    return generate_over(lambda _, rng: job(rng), range(count), seed)


def view_of(image: Pixels, shape: tuple[int, int], zoom: float, degrees: float, rng: Generator) -> Pixels:
    while zoom < 0.7:
        image, zoom = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * zoom
    middle = rng.uniform(0.2, 0.8, 2) * image.shape[1::-1]
    warp = cv2.getRotationMatrix2D(middle.tolist(), degrees, zoom)
    warp[:, 2] += np.divide(shape[::-1], 2) - middle
    view = cv2.warpAffine(image, warp, shape[::-1], borderMode=cv2.BORDER_REFLECT)
    return cv2.flip(view, 1) if rng.random() < 0.5 else view


def background(library: Library, shape: tuple[int, int], rng: Generator, widest: float = 0.7) -> Pixels:
    """Return part of a room, noise of some grain, or overlapping shapes and letters."""
    kind, side = rng.random(), max(shape)
    if kind < 0.75:
        degrees = rng.normal(0, 5) if rng.random() < 0.5 else rng.uniform(0, 360)
        room = library.rooms[rng.integers(len(library.rooms))]
        return view_of(room, shape, widest * (2 / widest) ** rng.random(), degrees, rng)
    if kind < 0.87:
        noise = smooth_noise(shape, int(2 * (side / 2) ** rng.random()), rng)
        return np.clip(rng.uniform(30, 220) + rng.uniform(0, 70) * noise, 0, 255).astype(np.uint8)
    canvas = np.full(shape, rng.integers(256), np.uint8)
    for _ in range(rng.integers(side // 3)):
        place, tone = rng.uniform(0, shape[::-1]), int(rng.integers(256))
        if rng.random() < 0.3:
            text = "".join(map(chr, rng.integers(33, 123, 5)))
            cv2.putText(
                canvas,
                text,
                place.astype(int).tolist(),
                0,
                rng.uniform(0.3, 2),
                tone,
                int(rng.integers(1, 4)),
            )
        else:
            box = place.tolist(), (0.6 * side * 0.03 ** rng.random(2)).tolist(), rng.uniform(0, 180)
            cv2.ellipse(canvas, box, tone, int(rng.choice([-1, -1, 1, 2])))
    return canvas


def degrade(scene: Pixels, rng: Generator) -> Pixels:
    """Vary tone (dark skin and dim light included), shading, focus and noise."""
    values = cv2.LUT(scene, (np.linspace(0, 1, 256) ** np.exp(rng.normal(-0.1, 0.3))).astype(np.float32))
    values *= np.exp(smooth_noise(scene.shape, int(rng.integers(2, 6)), rng) * rng.uniform(0, 0.25))
    if (focus := rng.random()) < 0.2:
        values = cv2.GaussianBlur(values, (0, 0), rng.uniform(0.5, 1.6))
    elif focus < 0.45:  # most of the faces are softer than a camera's
        values += rng.uniform(0.3, 1.5) * (values - cv2.GaussianBlur(values, (0, 0), 1))
    gain = 290 * 0.15 ** (rng.random() ** 3)
    values = values * gain + rng.uniform(0, 0.3) * max(255 - gain, 0)
    if rng.random() < 0.3:
        values += rng.standard_normal(values.shape, np.float32) * rng.uniform(0, 4)
    return np.clip(values, 0, 255).astype(np.uint8)


def _grey_face(library: Library, rng: Generator) -> Source:
    """With its channels mixed at random, as by a colour cast or another sensor."""
    image, landmarks, adult = library.faces[rng.integers(len(library.faces))]
    return Source(cv2.transform(image, rng.dirichlet((1, 4, 2))[None]), landmarks, adult)


def _dress(library: Library, face: Source, rng: Generator) -> tuple[Pixels, tuple[float, float]]:
    canvas = covers.Canvas(face.image, axes_of(face.landmarks), rng)
    unclear = canvas.has_dark_eyes()
    if face.adult and rng.random() < 0.2:
        covers.draw_makeup(canvas, rng)
    masked = rng.random() < 0.18
    if rng.random() < (0.35 if masked else 0.1):
        covers.draw_hair(canvas, rng)
    if masked:
        covers.draw_mask(canvas, rng, background(library, face.image.shape, rng))
    if (kind := rng.random()) < 0.2:
        dark = kind < (0.01 if masked else 0.14)
        covers.draw_glasses(canvas, rng, background(library, face.image.shape, rng) if dark else None)
    if (kind := rng.random() + masked) < 0.1:  # under both, nothing would be left to see
        covers.draw_hand(canvas, rng)
    elif kind < 0.15:
        covers.draw_thing(canvas, rng, background(library, face.image.shape, rng))
    eyes, mouth = (
        1.0 if share > 0.65 else 0.0 if share < 0.2 else np.nan for share in canvas.shares_hidden()
    )
    return np.clip(canvas.levels, 0, 255).astype(np.uint8), (np.nan if unclear and eyes == 0 else eyes, mouth)


def face_scene(library: Library, sizes: tuple[float, float], tilt: float, rng: Generator) -> Scene:
    """A face with its eyes about `sizes` pixels apart: in a room, in a tight crop, or at the frame's edge."""
    image, landmarks, adult = _grey_face(library, rng)
    size = sizes[0] * (sizes[1] / sizes[0]) ** rng.random()
    side = round(len(image) * size / size_of(landmarks))
    pad = round(0.3 * side)
    small = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
    landmarks = (landmarks + 0.5) * side / len(image) - 0.5 + pad
    small = cv2.copyMakeBorder(
        small, pad, pad, pad, pad, int(rng.choice([cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT]))
    )
    face, covered = _dress(library, Source(small, landmarks, adult), rng)

    whole, (x, y) = len(face), axes_of(landmarks)[:, 2]
    mask = np.zeros_like(face)
    if rng.random() < 0.3:
        mask[pad:-pad, pad:-pad] = 255
    else:  # a head: taller than the crop, which stops at the brow
        cv2.ellipse(mask, ((x, y - 0.3 * size), size * rng.uniform((2.3, 3.3), (3.6, 4.6)), 0), 255, -1)
        mask = cv2.blur(mask, (int(rng.integers(1, 2 + size / 5)),) * 2)
    warp = cv2.getRotationMatrix2D((x, y), rng.uniform(-tilt, tilt) * rng.choice([0.25, 1]), 1)
    warp[:, 2] += rng.uniform(-2, 2, 2)
    face, mask = (
        cv2.warpAffine(each, warp, (whole, whole), None, cv2.INTER_CUBIC, edge)
        for each, edge in ((face, cv2.BORDER_REPLICATE), (mask, cv2.BORDER_CONSTANT))
    )
    landmarks, weight = landmarks @ warp[:, :2].T + warp[:, 2], mask.astype(np.float32) / 255
    scene = cv2.blendLinear(face, background(library, face.shape, rng), weight, 1 - weight)

    reach = np.full(4, 9.0)  # to the left, the top, the right and the bottom
    if (kind := rng.random()) < 0.25:
        reach = rng.uniform(0.85, 1.3) + rng.uniform(-0.2, 0.25, 4)
    elif kind < 0.42:
        reach[rng.integers(4)] = rng.uniform(0.05, 1.2) + 0.6 * (1 in covered)
    left, top, right, bottom = np.clip((x, y, x, y) + size * reach * (-1, -1, 1, 1), 0, whole).astype(int)
    scene, landmarks = degrade(scene[top:bottom, left:right], rng), landmarks - (left, top)
    if rng.random() < 0.5:
        scene, landmarks = cv2.flip(scene, 1), (landmarks * (-1, 1) + (right - left - 1, 0))[MIRRORED_ORDER]
    return Scene(scene, landmarks, covered)


def other_scene(library: Library, shape: tuple[int, int], rng: Generator) -> Pixels:
    """No upright face: a background, or parts of faces, or faces on their sides or heads."""
    scene = background(library, shape, rng, widest=0.2)
    if (kind := rng.random()) < 0.25:
        side = min(shape) // int(rng.integers(1, 5))
        for top, left in itertools.product(*(range(0, length - side + 1, side) for length in shape)):
            image, landmarks, _ = _grey_face(library, rng)
            if kind < 0.17:  # skin, hair, an eye or a mouth
                part = round(size_of(landmarks) * rng.uniform(0.5, 0.95))
                y, x = rng.integers(len(image) - part, size=2)
                image = image[y : y + part, x : x + part]
            else:
                image = np.rot90(image, rng.integers(1, 4))
            scene[top : top + side, left : left + side] = cv2.resize(
                image, (side, side), interpolation=cv2.INTER_AREA
            )
    return degrade(scene, rng)


def printed_face(library: Library, rng: Generator) -> Scene:
    """As on a shirt: a cartoon, or a photo reduced to two inks. It must not be judged for its wearer."""
    image, landmarks, _ = _grey_face(library, rng)
    canvas = covers.Canvas(image, axes_of(landmarks), rng)
    if rng.random() < 0.7:
        covers.draw_cartoon(canvas, rng)
    else:
        inked = canvas.levels < np.quantile(image, rng.uniform(0.3, 0.6))
        canvas.levels = np.where(inked, rng.uniform(0, 70), rng.uniform(140, 255)).astype(np.float32)
    if rng.random() < 0.3:
        covers.draw_hand(canvas, rng)
    if rng.random() < 0.3:
        covers.draw_thing(canvas, rng, background(library, image.shape, rng))
    side = int(rng.integers(48, 150))
    small = cv2.resize(cv2.convertScaleAbs(canvas.levels), (side, side), interpolation=cv2.INTER_AREA)
    return Scene(degrade(small, rng), landmarks * side / len(image), (np.nan, np.nan))
