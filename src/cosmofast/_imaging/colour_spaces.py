"""Bringing a picture from the colour space that its file declares to sRGB, which the models know."""

import functools
import io
import math
from collections.abc import Callable
from typing import IO, TypeAlias

import cv2
import numpy as np
from PIL import ExifTags, Image

from .._types import Array, Doubles
from ..errors import ImageError

Conversion: TypeAlias = Callable[[Image.Image], Image.Image]
"""From a picture in the mode L, RGB or CMYK to one in L or RGB."""

Chromaticities: TypeAlias = tuple[float, ...]
"""x and y of white, red, green and blue."""

_D65 = (0.3127, 0.329)
_SRGB = (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_ADOBE_RGB, _ADOBE_GAMMA = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
# By their codes in ITU-T H.273, which HEIC, AVIF and video share.
WIDE_PRIMARIES = {
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
}
HDR_TRANSFERS = {16: "PQ", 18: "HLG"}


def colour_conversion(image: Image.Image, stream: IO[bytes] | None) -> Conversion:
    """Ask before the file is decoded, as Pillow may then close it."""
    info = image.info
    if profile := info.get("icc_profile"):
        return functools.partial(_apply_profile, profile)
    if image.format == "AVIF" or "nclx_profile" in info:
        primaries, transfer = _colour_codes(image, stream)
        if transfer in HDR_TRANSFERS:
            raise ImageError(f"an HDR photo ({HDR_TRANSFERS[transfer]}) cannot be read: export it as sRGB")
        if primaries in WIDE_PRIMARIES:
            return functools.partial(_apply_primaries, WIDE_PRIMARIES[primaries], None)
    elif image.format == "PNG" and "srgb" not in info:
        chromaticities, gamma = info.get("chromaticity", _SRGB), 1 / (info.get("gamma") or 1 / 2.2)
        if abs(gamma - 2.2) > 0.05 or math.dist(chromaticities, _SRGB) > 0.01:
            return functools.partial(_apply_primaries, chromaticities, gamma)
    elif b"R03" in (info.get("exif") or b"") and _exif_says_adobe_rgb(image):
        return functools.partial(_apply_primaries, _ADOBE_RGB, _ADOBE_GAMMA)
    return _as_srgb


def _as_srgb(image: Image.Image) -> Image.Image:
    return image.convert("RGB") if image.mode == "CMYK" else image


def _exif_says_adobe_rgb(image: Image.Image) -> bool:
    """Cameras set to Adobe RGB embed no profile, and say only this. An editor that converts sets sRGB."""
    exif = image.getexif()
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    if tags.get(ExifTags.Base.ColorSpace) == 1 or ExifTags.IFD.Interop not in tags:
        return False
    return exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"


def _colour_codes(image: Image.Image, stream: IO[bytes] | None) -> tuple[int, int]:
    if codes := image.info.get("nclx_profile"):
        return codes["color_primaries"], codes["transfer_characteristics"]
    if stream is None:
        return 0, 0
    import av  # Pillow does not pass on an AVIF file's codes

    stream.seek(0)
    with av.open(stream, "r") as container:
        codec = container.streams.video[0].codec_context
        return codec.color_primaries, codec.color_trc


def _apply_profile(profile: bytes, image: Image.Image) -> Image.Image:
    transform = _profile_transform(profile, image.mode)
    if transform is None:
        return _as_srgb(image)
    return transform(image).convert("L") if image.mode == "L" else transform(image)


@functools.lru_cache(maxsize=16)
def _profile_transform(profile: bytes, mode: str) -> Conversion | None:
    """None if it would change nothing."""
    from PIL import ImageCms

    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if source.profile.xcolor_space.strip() != {"L": "GRAY"}.get(mode, mode):
            return None  # an editor kept it through a change of mode; viewers ignore it too
        # Without its cache of one pixel, a transform serves any number of threads.
        transform = ImageCms.buildTransform(
            source, ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except (OSError, ImageCms.PyCMSError):
        raise ImageError("the file's colour profile is damaged, so its colours are unknown") from None
    levels = np.arange(0, 256, 15, dtype=np.uint8)
    probe = Image.fromarray(np.stack(np.meshgrid(levels, levels, levels), -1).reshape(1, -1, 3)).convert(mode)
    change = cv2.absdiff(np.asarray(transform.apply(probe)), np.asarray(probe.convert("RGB")))
    return None if change.mean() < 0.5 else transform.apply


def _apply_primaries(chromaticities: Chromaticities, gamma: float | None, image: Image.Image) -> Image.Image:
    """Without a `gamma`, the tone curve is sRGB's own."""
    levels = np.linspace(0, 1, 256)
    to_light = np.rint(65535 * (levels**gamma if gamma else _srgb_light(levels))).astype(np.uint16)
    light: Array = cv2.LUT(np.asarray(_as_srgb(image)), to_light)
    if light.ndim == 3:
        matrix = np.linalg.solve(_to_xyz(_SRGB), _to_xyz(chromaticities))
        light = cv2.transform(light, matrix / matrix.sum(axis=1, keepdims=True))  # white stays white
    edges = 65535 * _srgb_light((np.arange(255) + 0.5) / 255)
    return Image.fromarray(np.searchsorted(edges, np.arange(65536)).astype(np.uint8)[light])


def _srgb_light(levels: Doubles) -> Doubles:
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def _to_xyz(chromaticities: Chromaticities) -> Array:
    x, y = np.reshape(chromaticities, (4, 2)).T
    points = np.array([x, y, 1 - x - y])
    matrix: Array = points[:, 1:] * np.linalg.solve(points[:, 1:], points[:, 0] / y[0])
    return matrix
