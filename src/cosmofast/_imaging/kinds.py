"""Telling photos, videos and other files apart."""

import mimetypes
import os
import re

from .stills import image_format

_IMAGE_NAME = re.compile(
    r"\.(jpe?g|jpe|jfif|png|bmp|tiff?|webp|p[pg]m|gif|jp2|avif|hei[cf]|hif)$", re.IGNORECASE
)
# Many of these begin like a TIFF, of which only a preview could be read.
_RAW_NAME = re.compile(r"\.(dng|cr[23w]|nef|nrw|arw|raf|orf|rw2|pef|srw|raw)$", re.IGNORECASE)
# Beside those that the system knows.
_MEDIA_NAME = re.compile(r"\.(jxl|psd|dcm|pdf|mkv|m4v|m2?ts|mjpe?g|h?26[45]|hevc|wmv|flv)$", re.IGNORECASE)


def is_image_file(path: str) -> bool:
    """Whether the file is named like an image, or else begins like one and is no stream of them."""
    if _IMAGE_NAME.search(path):
        return True
    if _RAW_NAME.search(path):
        return False
    kind = image_format(path)
    if kind != "JPEG":
        return kind is not None
    from .video import holds_several_jpegs

    return not holds_several_jpegs(path)


def may_show_people(path: str) -> bool:
    """Whether it is named like a photo, a video or a PDF, so that passing it over leaves work undone."""
    media = (mimetypes.guess_type(path)[0] or "").startswith(("image/", "video/"))
    return media or bool(_RAW_NAME.search(path) or _MEDIA_NAME.search(path))


def is_video_file(path: str) -> bool:
    if _IMAGE_NAME.search(path) or _RAW_NAME.search(path) or not os.path.isfile(path) or is_image_file(path):
        return False
    from .video import has_video

    return has_video(path) or (mimetypes.guess_type(path)[0] or "").startswith("video/")
