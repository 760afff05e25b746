"""Colour training crops for the face checks, cut wherever the aligner itself settles.

A target is (eyes covered, mouth covered, cut off, turned away, is a face): each 0, 1, or NaN if unclear.
"""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from cosmofast._face.aligner import ALIGNER_2, AlignedFace
from cosmofast._face.augmentation import photograph
from cosmofast._face.drawing import darken_skin, draw_beard
from cosmofast._face.features import CROP_SIZE
from cosmofast._face.finder import EdgeFinder, Search
from cosmofast._face.geometry import place_face
from cosmofast._face.modality import FACE_2, FacePlace
from cosmofast._imaging.colour import to_grey
from cosmofast._imaging.frames import Frame
from cosmofast._imaging.stills import read_image
from cosmofast._support.batches import parallel_map
from cosmofast._types import Array, Doubles, Floats, Pixels
from training import covers, paints
from training.face_scenes import CHILDREN, axes_of, empty_rooms, size_of, turn_of, view_of
from training.hands import place_hand
from training.label_landmarks import read_rows

FRONTAL, TURNED = 0.28, 0.42  # the nose's offset in eye distances: about 35 and 50 degrees
SPECTACLED, DARK_LENSES = 1.5, (0.8, 2.8)  # leads of captions: over the usual ones, and over clear glasses
NO_FACE = (*[np.nan] * 4, 0.0)
Example = tuple[Pixels, tuple[float, ...]]


class Portrait(NamedTuple):
    image: Pixels
    landmarks: Doubles
    adult: bool
    covered: tuple[float, float]  # the eyes and the mouth, model-labelled
    spectacled: bool


class Props(NamedTuple):
    portraits: list[Portrait]
    rooms: list[Pixels]
    hands: list[Floats]


def graded(value: float, no: float, yes: float) -> float:
    return 0.0 if value < no else 1.0 if value > yes else np.nan


def caption_leads(folder: Path) -> dict[str, Array]:
    """How well, in log-odds, each caption of `embed_faces` fits each face, over those that seldom do."""
    with np.load(folder / "siglip.npz") as fits:
        usual = np.mean([fits[name] for name in ("plain", "mask", "hand", "face_paint")], axis=0)
        return {name: fits[name] - usual for name in fits if name != "embeddings"}


def read_portraits(folder: Path, part: Collection[int]) -> list[Portrait]:
    rows, landmarks, leads = read_rows(folder), np.load(folder / "landmarks.npy"), caption_leads(folder)

    def read(index: int) -> Portrait:
        image = cv2.resize(read_image(folder / rows[index]["path"]), (168, 168), interpolation=cv2.INTER_AREA)
        clear, dark = leads["glasses"][index], leads["sunglasses"][index]
        spectacled, adult = max(clear, dark) > SPECTACLED, rows[index]["age"] not in CHILDREN
        eyes = graded(dark - clear, *DARK_LENSES) if spectacled else 0.0
        return Portrait(image, (landmarks[index] + 0.5) * 0.75 - 0.5, adult, (eyes, 0.0), spectacled)

    usable = [i for i, points in enumerate(landmarks) if i % 10 in part and np.isfinite(points).all()]
    return [
        each for each in parallel_map(read, usable) if each.image.ndim == 3 and size_of(each.landmarks) > 28
    ]


def read_rooms(folder: Path, part: Collection[int]) -> list[Pixels]:
    return [room for room in parallel_map(read_image, empty_rooms(folder, part)) if room.ndim == 3]


def _pattern(props: Props, shape: tuple[int, int], rng: Generator) -> Floats:
    """(3, H, W): a piece of a room, or cloth with dots, checks or blotches."""
    if (kind := rng.random()) < 0.5:
        room = props.rooms[rng.integers(len(props.rooms))]
        return view_of(room, shape, rng.uniform(0.3, 1), rng.uniform(0, 360), rng).transpose(
            2, 0, 1
        ) * np.float32(1)
    if kind < 0.75:
        across, down = np.sin((np.indices(shape).T @ rng.normal(0, 40 / shape[0], (2, 2))).T)
        ink = (
            (across > 0) * 0.5 + (down > 0) * 0.5
            if rng.random() < 0.5
            else across + down > rng.uniform(0, 1.6)
        )
    else:
        ink = covers.smooth_noise((*shape,), int(rng.integers(8, 30)), rng) > rng.random()
    ground, other = (
        255
        * rng.random((2, 1, 1, 1))
        * rng.uniform(0.2, 1, (2, 3, 1, 1)) ** rng.random(2)[:, None, None, None]
    )
    return (ground + (other - ground) * ink).astype(np.float32)


def _paste_hand(canvas: covers.Canvas, props: Props, axes: Doubles, rng: Generator) -> None:
    where = rng.normal((0, 0.55), 0.17) if rng.random() < 0.7 else rng.uniform((-1.2, -0.8), (1.2, 1.5))
    hand = props.hands[rng.integers(len(props.hands))]
    side = canvas.size * rng.uniform(1, 2.2)
    colours, opacity = place_hand(hand, canvas.hidden.shape, axes @ (*where, 1), side, rng)
    own = np.average(hand[..., :3], (0, 1), np.repeat(hand[..., 3:], 3, axis=2))[:, None, None]
    gains = (canvas.skin * canvas.skin_tint / own) ** min(rng.uniform(0.2, 1.8), 1) * rng.uniform(0.8, 1.2)
    colours = (own + (colours.transpose(2, 0, 1) - own) * rng.uniform(0.7, 1.6)) * gains
    if rng.random() < 0.5:
        canvas.paint(canvas.blurred(opacity, 0.08) * rng.uniform(0, 0.6), 0)
    canvas.paint(canvas.blurred(cv2.erode(opacity, None), rng.uniform(0.005, 0.04)), colours, hides=True)


def _dressed(props: Props, image: Pixels, axes: Doubles, rng: Generator) -> tuple[Pixels, float, float]:
    """With the shares of an eye and of the mouth that are hidden."""
    canvas, shape, kind = covers.Canvas(image.transpose(2, 0, 1), axes, rng), image.shape[:2], rng.random()
    if rng.random() < (0.3 if kind < 0.3 else 0.1):
        covers.draw_hair(canvas, rng)
    if kind < 0.3:
        covers.draw_mask(canvas, rng, _pattern(props, shape, rng))
        if rng.random() < 0.4:  # in loud colours, which may be those of lips
            cloth = _pattern(props, shape, rng) * canvas.tint(1.2) ** 0.5
            cloth = (
                cloth * rng.uniform((1, 0.1, 0.2), (1.3, 0.7, 0.9))[:, None, None]
                if rng.random() < 0.5
                else cloth
            )
            canvas.paint(canvas.hidden, cloth * canvas.shaded(1))
    elif kind < 0.58:
        _paste_hand(canvas, props, axes, rng)
    elif kind < 0.66:
        covers.draw_hand(canvas, rng)
    elif kind < 0.74:
        covers.draw_thing(canvas, rng, _pattern(props, shape, rng))
    if kind > 0.74 or rng.random() < 0.08:
        covers.draw_glasses(canvas, rng, _pattern(props, shape, rng) if rng.random() < 0.7 else None)
    return cv2.convertScaleAbs(cv2.merge(list(canvas.levels.clip(0)))), *canvas.shares_hidden()


def _framed(image: Pixels, landmarks: Doubles, rng: Generator) -> tuple[Pixels, Doubles]:
    """With one edge moved in, to near an eye or the mouth or past it."""
    low, high, size = np.zeros(2), np.array(image.shape[1::-1], float), size_of(landmarks)
    axis, is_high = (1, True) if rng.random() < 0.5 else (rng.integers(2), rng.random() < 0.3)
    margin = size * rng.uniform(-0.55, 0.55)
    if is_high:
        high[axis] = landmarks[:, axis].max() + margin
    else:
        low[axis] = landmarks[:, axis].min() - margin
    (left, top), (right, bottom) = np.clip([low, high], 0, len(image)).astype(int)
    return np.ascontiguousarray(image[top:bottom, left:right]), landmarks - (left, top)


def _crop(frame: Frame, face: AlignedFace) -> Pixels:
    return FacePlace(face, FACE_2.geometry).crop(frame, CROP_SIZE)


def _as_captured(crop: Pixels, rng: Generator) -> Pixels:
    crop = photograph(cv2.flip(crop, 1) if rng.random() < 0.5 else crop, rng) if rng.random() < 0.7 else crop
    return to_grey(crop) if rng.random() < 0.12 else crop


def _made_up(crop: Pixels, rng: Generator) -> Pixels:
    """What darkens an adult's eyes or mouth, and covers neither."""
    for paint in (paints.paint_eyes, paints.paint_lips):
        crop = paint(crop, rng) if rng.random() < 0.25 else crop
    for draw in (darken_skin, draw_beard):
        crop = cv2.convertScaleAbs(draw(crop.astype(np.float32), rng)) if rng.random() < 0.1 else crop
    return crop


def face_examples(props: Props, portrait: Portrait, rng: Generator) -> list[Example]:
    side = int(rng.integers(64, 169))
    image = cv2.resize(portrait.image, (side, side), interpolation=cv2.INTER_AREA)
    landmarks = (portrait.landmarks + 0.5) * side / len(portrait.image) - 0.5
    axes, covered, turned = axes_of(landmarks), portrait.covered, graded(turn_of(landmarks), FRONTAL, TURNED)
    is_dressed = rng.random() < (0.5 if covered[0] == 0 and turn_of(landmarks) < 0.8 else 0.1)
    if is_dressed:
        image, *shares = _dressed(props, image, axes, rng)
        drawn = [graded(share, 0.2, 0.65) for share in shares]
        covered = tuple(1.0 if 1 in pair else sum(pair) for pair in zip(covered, drawn, strict=True))
    if rng.random() < 0.15:
        image, landmarks = _framed(image, landmarks, rng)
    if min(image.shape[:2]) < 16:
        return []
    axes, height = axes_of(landmarks), np.hypot(*axes[:, 1])
    margin = min(landmarks.min(), (image.shape[1::-1] - landmarks).min()) / height
    cut = graded(-margin, -0.16, -0.03)
    eyes, mouth = (np.nan if each == 0 and np.isnan(cut) else each for each in covered)
    target = eyes, mouth, cut, np.nan if 1 in (eyes, mouth, cut) else turned, 1.0

    frame, examples, is_whole = Frame(image), [], target[:4] == (0, 0, 0, 0)
    for spread in (0.15, 0.15, 0.7):  # the last is to find what the aligner wrongly settles on, near a face
        middle, size = axes[:, 2] + rng.normal(0, spread * height, 2), height * np.exp(rng.normal(0, spread))
        face = ALIGNER_2.align(frame, place_face(*middle, size))
        error = np.linalg.norm(np.reshape(face.landmarks, (5, 2)) - landmarks, axis=1).mean() / height
        if face.confidence < ALIGNER_2.limits.faint_confidence:
            continue
        if error > (0.45 if is_whole else 0.9):
            examples.append((_as_captured(_crop(frame, face), rng), NO_FACE))
        elif spread < 0.7 and error < (0.2 if is_whole else 0.6):
            crop = _crop(frame, face)
            crop = _made_up(crop, rng) if portrait.adult and is_whole and not is_dressed else crop
            if eyes == 0 and not is_dressed and rng.random() < 0.12:
                crop = cv2.GaussianBlur(paints.light_from_above(crop, rng), (0, 0), rng.uniform(0.3, 2.2))
            examples.append((_as_captured(crop, rng), target))
    return examples


def other_examples(props: Props, scene: Pixels, rng: Generator) -> list[Example]:
    """What the finder takes for a face, however faintly, where there is no upright one."""
    frame = Frame(scene)
    found = EdgeFinder().find(frame, Search(28))
    faces = [*found.faces, *found.faint, ALIGNER_2.align_centre(frame)]
    faint = ALIGNER_2.limits.faint_confidence
    return [(_as_captured(_crop(frame, face), rng), NO_FACE) for face in faces if face.confidence >= faint]


def other_scene(props: Props, rng: Generator) -> Pixels:
    """A room, a hand in it, or a part of a face."""
    if (kind := rng.random()) < 0.15:
        image, landmarks = props.portraits[rng.integers(len(props.portraits))][:2]
        side = round(size_of(landmarks) * rng.uniform(0.5, 0.95))
        y, x = rng.integers(len(image) - side, size=2)
        return cv2.resize(image[y : y + side, x : x + side], (120, 120))
    room = props.rooms[rng.integers(len(props.rooms))]
    degrees = rng.normal(0, 5) if rng.random() < 0.6 else rng.uniform(0, 360)
    scene = view_of(room, (240, 320), 0.3 * 5 ** rng.random(), degrees, rng)
    for _ in range(4 if kind < 0.3 else 0):
        hand = props.hands[rng.integers(len(props.hands))]
        colours, opacity = place_hand(
            hand, scene.shape, rng.uniform(40, (280, 200)), rng.uniform(30, 90), rng
        )
        scene = cv2.convertScaleAbs(scene + opacity[..., None] * (colours * rng.uniform(0.5, 1.3) - scene))
    return scene
