"""Drawing what people wear and hold before their faces. Places are in face coordinates."""

import cv2
import numpy as np
from numpy.random import Generator

from cosmofast._types import Array, Doubles, Floats, Pixels

_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)
_EYES = [(side * x, -0.5) for side in (-1, 1) for x in (0.35, 0.5, 0.65)]
_MOUTH = [(x, y) for x in (-0.3, -0.1, 0.1, 0.3) for y in (0.45, 0.6)]


def smooth_noise(shape: tuple[int, ...], cells: int, rng: Generator) -> Floats:
    return cv2.resize(
        rng.standard_normal((cells, cells), np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC
    )


class Canvas:
    """A face, (H, W) grey or (3, H, W) RGB, and how much of each pixel is hidden."""

    def __init__(self, face: Pixels, to_image: Doubles, rng: Generator) -> None:
        self.levels, self.hidden = face.astype(np.float32), np.zeros(face.shape[-2:], np.float32)
        self._to_image, self.size, self._rng = to_image, float(np.linalg.norm(to_image[:, :2]) / 2**0.5), rng
        skin = np.median(self._at(self.levels, [(-0.55, 0), (0.55, 0), (0, -0.3), (0, -0.9)]), axis=-1)
        self.skin = float(skin.mean())
        self.skin_tint = (skin[:, None, None] + 1) / (self.skin + 1) if face.ndim == 3 else 1

    def tint(self, spread: float) -> Floats | float:
        """Factors for the planes of some hue; 1 in grey."""
        if self.levels.ndim == 2:
            return 1
        logs = self._rng.standard_normal((3, 1, 1), np.float32) * spread * self._rng.random()
        return np.exp(logs - logs.max())

    def _at(self, image: Floats, points: list[tuple[float, float]]) -> Floats:
        x, y = (self._to_image @ np.c_[points, np.ones(len(points))].T).round().astype(int)
        return image[..., y.clip(0, image.shape[-2] - 1), x.clip(0, image.shape[-1] - 1)]

    def shares_hidden(self) -> tuple[float, float]:
        """Of the eye that is hidden more, and of the mouth."""
        return self._at(self.hidden, _EYES).reshape(2, 3).mean(axis=1).max(), self._at(
            self.hidden, _MOUTH
        ).mean()

    def has_dark_eyes(self) -> bool:
        """As behind real sunglasses, which have no label."""
        return bool(
            np.sort(self._at(self.levels, _EYES + [(x, -0.35) for x, _ in _EYES]))[-3] < 0.5 * self.skin
        )

    def shape(self, outlines: list[Array], line: float = 0, closed: bool = True) -> Floats:
        """The mask of outlines given as complex numbers: filled, or drawn with a line of this width."""
        mask = np.zeros(self.hidden.shape, np.uint8)
        for outline in outlines:
            points = 16 * np.c_[outline.real, outline.imag, np.ones(len(outline))] @ self._to_image.T
            path = [points.round().astype(np.int32)]
            if line:
                cv2.polylines(mask, path, closed, 255, max(round(line * self.size), 1), cv2.LINE_AA, 4)
            else:
                cv2.fillPoly(mask, path, 255, cv2.LINE_AA, 4)
        return mask.astype(np.float32) / 255

    def blurred(self, image: Floats, sigma: float) -> Floats:
        return cv2.GaussianBlur(image, (0, 0), sigma * self.size)

    def paint(self, mask: Floats, tone: Floats | float, hides: bool = False) -> None:
        self.levels += mask * (tone - self.levels)
        if hides:
            self.hidden = np.maximum(self.hidden, mask)

    def shaded(self, tone: float) -> Floats:
        return tone * np.exp(
            smooth_noise(self.hidden.shape, self._rng.integers(3, 9), self._rng) * self._rng.uniform(0, 0.25)
        )


def _oval(x: float, y: float, half_width: float, half_height: float, roundness: float = 1) -> Array:
    across, down = (np.sign(part) * np.abs(part) ** roundness for part in (_CIRCLE.real, _CIRCLE.imag))
    return x + half_width * across + 1j * (y + half_height * down)


def _mirrored(outline: Array) -> list[Array]:
    return [outline, -outline.conj()]


def draw_glasses(canvas: Canvas, rng: Generator, reflected: Pixels | None = None) -> None:
    """Sunglasses, if they have something `reflected` in them."""
    width, height = (
        rng.uniform((0.37, 0.2), (0.5, 0.4)) if reflected is None else rng.uniform((0.4, 0.26), (0.56, 0.5))
    )
    y = rng.uniform(-0.52, -0.38)
    lens = _oval(width + rng.uniform(0.04, 0.12), y, width, height, rng.uniform(0.45, 1))
    lens += (
        1j * rng.uniform(0, 0.35) * np.maximum(lens.imag - y, 0) * (lens.real - 0.5) / width
    )  # an aviator's droop
    if reflected is not None:
        if rng.random() < 0.6:  # both lenses mirror the same things
            reflected = reflected[..., np.arange(reflected.shape[-1]) % round(canvas.size * 1.05)]
        tone = canvas.shaded(canvas.skin * 0.7 * rng.random() ** 2) + reflected * rng.random() ** 2
        tone = tone * canvas.tint(0.9)
        lower = canvas.blurred(canvas.shape([_oval(0, y + 0.9, 2, 0.85, 0.3)]), 0.15)  # many fade downwards
        opacity = min(rng.uniform(0.75, 1.15), 1) - lower * rng.uniform(0, 0.5) * (rng.random() < 0.4)
        canvas.paint(canvas.shape(_mirrored(lens)) * opacity, tone)
        canvas.hidden = np.maximum(canvas.hidden, canvas.shape(_mirrored(lens)))
        if rng.random() < 0.4:
            glint = _oval(rng.uniform(0.3, 0.7), y + rng.uniform(-0.2, 0.1), *rng.uniform(0.02, 0.1, 2))
            canvas.paint(canvas.shape([glint, glint - 1.05]) * rng.uniform(0.3, 1), 250)
    bars = [np.array([0, 0.12]) + 1j * (y - 0.12), np.array([2 * width + 0.06, 1.2]) + 1j * (y - 0.12)]
    frame = canvas.shape([half for part in (lens, *bars) for half in _mirrored(part)], rng.uniform(0, 0.1))
    canvas.paint(frame * rng.uniform(0.6, 1), 230 * rng.random() ** 4 * canvas.tint(1))


def draw_mask(canvas: Canvas, rng: Generator, pattern: Pixels) -> None:
    top = rng.uniform(-0.48, -0.12) if rng.random() < 0.9 else rng.uniform(0.1, 0.25)
    side, corner, chin = rng.uniform(0.85, 1.3), top + rng.uniform(0.02, 0.35), rng.uniform(1.15, 1.5)
    upper = [top * 1j, 0.18 + (top + 0.03) * 1j, 0.5 + (top + corner) / 2 * 1j + 0.03j, side + corner * 1j]
    half = np.array([*upper, side - 0.03 + 0.55j, 0.65 * side + (chin - 0.25) * 1j, 0.25 + chin * 1j])
    area = canvas.shape([np.r_[half, -half[::-1].conj()]])
    cloth = canvas.shaded(rng.choice(rng.uniform((150, 15, 10), (255, 250, 60)))) * canvas.tint(0.8)
    if rng.random() < 0.25:
        cloth += rng.uniform(0.2, 1) * (pattern - cloth)
    if rng.random() < 0.6:
        across = np.linspace(-side, side, 9)
        heights = corner + np.cumsum(rng.uniform(0.12, 0.35, 4))
        pleats = [across + 1j * (y + rng.uniform(-0.12, 0.2) * (1 - across**2)) for y in heights]
        cloth *= 1 - rng.uniform(0.05, 0.5) * canvas.blurred(
            canvas.shape(pleats, 0.04, False), rng.uniform(0.01, 0.05)
        )
    elif rng.random() < 0.5:  # folded down the middle
        cloth *= 1 + rng.uniform(-0.3, 0.3) * canvas.blurred(canvas.shape([np.array([-2j, 2j, 3])]), 0.04)
    canvas.paint(canvas.blurred(area, 0.06) * rng.uniform(0, 0.5), 0)
    canvas.paint(area, cloth, hides=True)
    canvas.paint(canvas.shape(_mirrored(np.array([half[3], 1.25 + (corner - 0.3) * 1j])), 0.03), cloth)


def draw_hand(canvas: Canvas, rng: Generator) -> None:
    """Mostly over the mouth."""
    middle = (
        complex(*rng.normal((0, 0.6), 0.22)) if rng.random() < 0.6 else complex(*rng.uniform(-1.1, 1.1, 2))
    )
    turn, width = np.exp(1j * rng.normal(0, 1.1)) * -1j, rng.uniform(0.2, 0.3)
    skin = canvas.shaded(canvas.skin * rng.uniform(0.75, 1.3)) * canvas.skin_tint * canvas.tint(0.1)
    palm = canvas.shape([middle + turn * _oval(-0.75, 0, 0.75, 2.1 * width, 0.6)])
    canvas.paint(palm, skin, hides=True)
    fan, length, shadow = rng.uniform(0, 0.15), rng.uniform(0.2, 0.8), rng.uniform(0.1, 0.6)
    for offset in (-1.5, 1.5, -0.5, 0.5):
        ends = np.array([-0.35, length - 0.1 * abs(offset) + 1j * fan * offset]) + 1j * width * offset
        finger = canvas.shape([middle + turn * ends], width)
        canvas.paint(canvas.blurred(finger, 0.04) * shadow * (1 - palm), 0)
        canvas.paint(finger, skin * (0.75 + 0.25 * canvas.blurred(finger, 0.06)), hides=True)


def draw_thing(canvas: Canvas, rng: Generator, pattern: Pixels) -> None:
    outline = _oval(0, 0, *rng.uniform(0.1, 0.6, 2), rng.uniform(0.2, 1)) * np.exp(6j * rng.random())
    canvas.paint(canvas.shape([outline + complex(*rng.uniform(-1.2, 1.2, 2))]), pattern, hides=True)


def draw_hair(canvas: Canvas, rng: Generator) -> None:
    """A fringe, a hat or a scarf over the brow."""
    strands = cv2.resize(rng.standard_normal((4, 40), np.float32), canvas.hidden.shape[::-1])
    brim = _oval(rng.normal(0, 0.3), -1.9, rng.uniform(1.2, 2), rng.uniform(0.9, 1.35), 0.6)
    tone = canvas.shaded(200 * rng.random() ** 2) * (1 + rng.uniform(0, 0.25) * strands) * canvas.skin_tint
    canvas.paint(canvas.blurred(canvas.shape([brim]), rng.uniform(0.01, 0.06)), tone)


def draw_makeup(canvas: Canvas, rng: Generator) -> None:
    """Dark lids and lips, which cover nothing."""
    lids = canvas.shape(_mirrored(_oval(0.53, -0.53, rng.uniform(0.25, 0.38), rng.uniform(0.12, 0.24))))
    lids = canvas.blurred(lids, rng.uniform(0.01, 0.06)) * (
        1 - canvas.shape(_mirrored(_oval(0.5, -0.5, 0.19, 0.07)))
    )
    canvas.paint(lids * rng.uniform(0.2, 0.85), 0)
    lips = canvas.blurred(canvas.shape([_oval(0, 0.53, 0.42, rng.uniform(0.12, 0.2))]), 0.02)
    canvas.paint(lips * (canvas.levels < 1.05 * canvas.skin) * rng.uniform(0, 0.65), 0)


def draw_cartoon(canvas: Canvas, rng: Generator) -> None:
    """A skull, a smiley or a mascot in flat inks, in place of the face."""
    dark, light = rng.uniform(0, 80), rng.uniform(130, 255)
    ground, fill, ink = (dark, light, dark) if rng.random() < 0.7 else (light, light, dark)
    canvas.levels[...] = ground

    def ragged(outline: Array) -> Array:
        return outline + rng.uniform(0, 0.04) * (rng.normal(size=(len(outline), 2)) @ (1, 1j))

    canvas.paint(canvas.shape([ragged(_oval(0, -0.1, *rng.uniform((0.85, 1.2, 0.6), (1.3, 1.7, 1))))]), fill)
    eye = _oval(0, 0, *rng.uniform((0.1, 0.1), (0.42, 0.36))) * np.exp(1j * rng.normal(0, 0.35)) + 0.52 - 0.5j
    marks = [*_mirrored(ragged(eye)), ragged(np.array([-0.3j, 0.16 + 0.15j, -0.16 + 0.15j]) * rng.random())]
    if rng.random() < 0.5:  # hollow cheeks
        marks += _mirrored(
            ragged(_oval(rng.uniform(0.7, 1.1), rng.uniform(0.2, 0.7), *rng.uniform(0.15, 0.4, 2)))
        )
    across = np.linspace(-1, 1, 12) * rng.uniform(0.3, 0.8)
    mouth = across + 1j * (rng.uniform(0.45, 0.7) - rng.uniform(-0.2, 0.8) * across**2)
    canvas.paint(canvas.shape(marks), ink)
    canvas.paint(canvas.shape([ragged(mouth)], rng.uniform(0.03, 0.45), closed=False), ink)
    if rng.random() < 0.6:
        teeth = [
            point + np.array([-1j, 1j]) * rng.uniform(0.05, 0.2) for point in mouth[:: rng.integers(1, 3)]
        ]
        canvas.paint(canvas.shape(teeth, 0.05), rng.choice([fill, ink]))
    if rng.random() < 0.6:
        pupil = _oval(0.5, -0.5, *rng.uniform((0.03, 0.02), (0.2, 0.08)))
        canvas.paint(canvas.shape(_mirrored(pupil), rng.choice([0, 0.03])), fill)
