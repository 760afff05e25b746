"""Drawing a verdict on its picture."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .._imaging.colour import with_planes
from .._models.model import Model
from .._support.text import printable
from .._types import Pixels
from .cropping import Detection
from .result import Result, listed

MIN_SIDE = 320  # smaller pictures are enlarged, to leave room for the caption

_FOR, _AGAINST = np.array([(255, 40, 40), (30, 110, 255)], np.float32)
_CLEAN, _FLAGGED, _REFUSED = (20, 130, 70), (200, 30, 30), (170, 110, 0)
_TINT = 0.55


def annotate(model: Model, result: Result, pixels: Pixels, detection: Detection | None) -> Image.Image:
    """The picture with its box, an iris's circles, and the verdict or the reason for none.

    Regions that raised the score are tinted red, and those that lowered it blue.
    """
    canvas = with_planes(pixels, 3).copy()
    if detection is not None and result.error is None:
        _tint(canvas, model, detection)
    zoom = max(MIN_SIDE / max(canvas.shape[:2]), 1)
    image = Image.fromarray(cv2.resize(canvas, None, fx=zoom, fy=zoom))
    draw, line = ImageDraw.Draw(image), max(max(image.size) // 300, 2)
    colour = _REFUSED if result.error else _CLEAN if result.clean else _FLAGGED
    if detection is not None:
        x, y, width, height = (zoom * value for value in detection.box)
        draw.rectangle((x, y, x + max(width - 1, 0), y + max(height - 1, 0)), outline=colour, width=line)
        for circle in detection.place.circles if detection.place else ():
            x, y, r = (zoom * value for value in circle)
            draw.ellipse((x - r, y - r, x + r, y + r), outline="yellow", width=line)

    caption = printable(
        result.error or f"{result.label}  {result.score:.2f}   {listed(result.regions)}".strip()
    )
    font = ImageFont.load_default(max(min(image.width / 18, 1.9 * image.width / len(caption)), 9))
    right, bottom = draw.textbbox((2 * line, line), caption, font)[2:]
    draw.rectangle((0, 0, right + 2 * line, bottom + 2 * line), fill=colour)
    draw.text((2 * line, line), caption, "white", font)
    return image


def _tint(canvas: Pixels, model: Model, detection: Detection) -> None:
    size, to_image = len(detection.crop), detection.crop_to_image()
    corners = to_image @ [[0, size, 0, size], [0, 0, size, size], [1, 1, 1, 1]]
    (x, y), (right, bottom) = (
        np.clip(ends, 0, canvas.shape[1::-1]).astype(int)
        for ends in (corners.min(axis=1), corners.max(axis=1))
    )
    evidence = cv2.resize(model.evidence(detection.crop).astype(np.float32), (size, size))
    evidence = cv2.GaussianBlur(evidence, (0, 0), size / 40)
    evidence = evidence / (np.abs(evidence).max() or 1)
    region = canvas[y:bottom, x:right]
    strength = cv2.warpAffine(evidence, to_image - [[0, 0, x], [0, 0, y]], region.shape[1::-1])[..., None]
    tints = np.where(strength > 0, _FOR, _AGAINST)
    region[...] = region + _TINT * np.abs(strength) * (tints - region)
