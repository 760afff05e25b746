"""Decoding image files, upright and in sRGB, or refusing them by name."""

import contextlib
import functools
import io
import math
import os
import re
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin

from .._types import FilePath, ImageFile, Pixels
from ..errors import ImageError
from .colour_spaces import colour_conversion
from .frames import Frame
from .pixels import MAX_PIXELS, array_pixels, check_size

FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "JPEG2000", "AVIF", "HEIF")
DRAWING_MARK = b"drawn by cosmofast detect --annotate"

_DECODING_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    TypeError,
    RuntimeError,
    struct.error,
    cv2.error,
)
_DEEP_COLOUR = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
_SUBFILE_TYPE, _PREVIEW_OR_MASK = 254, 0b101


def read_image(file: ImageFile, page: int | None = None) -> Pixels:
    """Decode a file, whatever its name. One of several pages is refused, unless a `page` is chosen."""
    with _opened(file) as (image, stream):
        return _read_page(image, stream, page)


def read_frame(file: ImageFile, least_side: int | None) -> Frame:
    """`read_image`, but a JPEG is halved while it is decoded, for as long as its sides keep `least_side`."""
    with _opened(file) as (image, stream):
        reduction = next(
            (each for each in (8, 4, 2) if min(image.size) >= each * (least_side or math.inf)), 1
        )
        if reduction == 1 or image.format not in ("JPEG", "MPO"):
            return Frame(_read_page(image, stream, None))
        check_size(*image.size)
        stream.seek(0)
        # It may be decoded again, so what cannot be opened twice is kept.
        is_file = isinstance(file, str | os.PathLike) and os.path.isfile(file)
        return _reduced_jpeg(file if is_file else stream.read(), reduction)


def _reduced_jpeg(file: ImageFile, reduction: int) -> Frame:
    with _opened(file) as (image, stream):
        width = image.width
        image.draft(None, (width // reduction, image.height // reduction))
        reduction = round(width / image.width)
        frame = Frame(_read_page(image, stream, None))
    frame.reduction, frame.decode = reduction, functools.partial(_reduced_jpeg, file)
    return frame


def _read_page(image: Image.Image, stream: IO[bytes], page: int | None) -> Pixels:
    frames = _page_frames(image)
    if page is None and len(frames) > 1:
        raise ImageError(
            f"the file holds {len(frames)} pictures: pass each, as from PIL.ImageSequence.Iterator"
        )
    if frames[page or 0] != image.tell():
        image.seek(frames[page or 0])
    return _decode(image, stream, in_place=True)


def count_pages(file: ImageFile) -> int:
    with _opened(file) as (image, _):
        return len(_page_frames(image))


def pillow_pixels(image: Image.Image) -> Pixels:
    """Of the page that it is at."""
    with _naming_faults():
        return _decode(image, getattr(image, "fp", None), in_place=False)


def image_format(path: FilePath) -> str | None:
    """Pillow's name for what the file begins like."""
    with contextlib.suppress(ImageError), _opened(path) as (image, _):
        return image.format
    return None


@contextlib.contextmanager
def _opened(file: ImageFile) -> Iterator[tuple[Image.Image, IO[bytes]]]:
    with _naming_faults(), _as_stream(file) as stream:
        start = stream.read(12)
        if not start:
            raise ImageError("the file is empty")
        if start[4:8] == b"ftyp":
            _register_heif()
        with Image.open(stream, formats=FORMATS if start[4:8] == b"ftyp" else FORMATS[:-2]) as image:
            yield image, stream


def _as_stream(file: ImageFile) -> contextlib.AbstractContextManager[IO[bytes]]:
    """A user's own stream is read from its start if it has one, and stays open."""
    if isinstance(file, str | os.PathLike):
        opened = Path(file).open("rb")  # noqa: SIM115
        if opened.seekable():
            return opened
        with opened:
            return io.BytesIO(opened.read())
    if isinstance(file, bytes | bytearray | memoryview):
        return io.BytesIO(file)
    if isinstance(file, io.TextIOBase):
        raise ImageError("the file is open as text: open it with the mode 'rb'")
    if not getattr(file, "seekable", bool)():
        return io.BytesIO(file.read())
    file.seek(0)
    return contextlib.nullcontext(file)


@functools.cache
def _register_heif() -> None:
    import pillow_heif  # slow to import, and few files need it

    pillow_heif.register_heif_opener()


@contextlib.contextmanager
def _naming_faults() -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except Image.DecompressionBombError:
        raise ImageError(f"the image has more than {MAX_PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        raise ImageError(f"the file is not an image ({', '.join(FORMATS)})") from None
    except _DECODING_ERRORS as error:
        if isinstance(error, OSError) and error.strerror:
            raise ImageError(f"cannot read the file: {error.strerror}") from error
        raise ImageError(f"the image is truncated or damaged: {str(error).strip()}") from error


def _page_frames(image: Image.Image) -> Sequence[int]:
    """The frames that are pictures in their own right, and not a photo's preview, depth or gain map."""
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        return range(count)
    frames = []
    for frame in range(count):
        image.seek(frame)
        if not image.tag_v2.get(_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK:
            frames.append(frame)
    if not frames:
        raise ImageError("the file is a camera's raw photo, of which only a preview can be read: export it")
    return frames


def _decode(image: Image.Image, stream: IO[bytes] | None, in_place: bool) -> Pixels:
    """A large photo takes as long to copy as to decode, so it is copied no more than it must be."""
    check_size(*image.size)
    if image.info.get("comment") == DRAWING_MARK:
        raise ImageError("the file is a drawing by 'cosmofast detect --annotate', not a photo")
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        _check_tiff_layout(image.tag_v2)
    to_srgb = colour_conversion(image, stream)
    if stream and re.search(r"(RGB[AX]?|LA);16", str(getattr(image, "tile", ""))):
        return np.asarray(to_srgb(Image.fromarray(_deep_colour(stream, image.tell()))))
    image = ImageOps.exif_transpose(image, in_place=in_place) or image
    if image.mode[0] in "IF":  # Pillow would clip deep grey
        image = Image.fromarray(array_pixels(image))
    elif image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert({"1": "L", "LA": "L", "P": "RGBA"}.get(image.mode, "RGB"))
        image = image.convert("RGB") if image.mode == "RGBA" else image
    return np.asarray(to_srgb(image))


def _check_tiff_layout(tags: TiffImagePlugin.ImageFileDirectory_v2) -> None:
    """Pillow and OpenCV both misread these without a word."""
    bits = tags.get(TiffImagePlugin.BITSPERSAMPLE, (1,))
    if max(bits) <= 8:
        return
    if (
        tags.get(TiffImagePlugin.PLANAR_CONFIGURATION) == 2
        and tags.get(TiffImagePlugin.SAMPLESPERPIXEL, 1) > 1
    ):
        raise ImageError(f"a planar {max(bits)}-bit TIFF cannot be read: save it with interleaved channels")
    if tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0:
        raise ImageError(f"a min-is-white {max(bits)}-bit TIFF cannot be read: save it as min-is-black")


def _deep_colour(stream: IO[bytes], frame: int) -> Pixels:
    """Pillow keeps the upper bytes alone, which are nearly empty in 10- and 12-bit data."""
    stream.seek(0)
    data = np.frombuffer(stream.read(), np.uint8)
    pages = cv2.imdecodemulti(data, _DEEP_COLOUR, None, (frame, frame + 1))[1]
    if not pages:
        raise ImageError("the image is truncated or damaged")
    return array_pixels(pages[0], "bgr")
