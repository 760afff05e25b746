import io
import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from cosmofast._imaging.colour import has_colour, to_grey
from cosmofast._imaging.sources import as_pixels
from cosmofast._imaging.stills import read_image
from cosmofast.errors import ImageError
from synthetic.faces import PORTRAIT

pillow_heif.register_heif_opener()

PHOTO = np.ascontiguousarray(PORTRAIT[:, :150])
GREY = to_grey(PHOTO)
# How a camera stores an upright picture under each EXIF orientation.
STORED = {
    1: PHOTO,
    2: PHOTO[:, ::-1],
    3: PHOTO[::-1, ::-1],
    4: PHOTO[::-1],
    5: PHOTO.swapaxes(0, 1),
    6: np.rot90(PHOTO),
    7: PHOTO[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(PHOTO, -1),
}


def mean_error(path):
    return np.abs(read_image(path).astype(int) - PHOTO).mean()


def encoded(kind):
    data = io.BytesIO()
    Image.fromarray(PHOTO).save(data, kind)
    return data.getvalue()


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["jpg", "tiff", "webp", "png", "heic", "avif"])
def test_exif_orientation_is_applied(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {} if suffix == "tiff" else {"quality": 97}
    Image.fromarray(STORED[orientation]).save(
        tmp_path / f"a.{suffix}", exif=exif.tobytes() if suffix == "heic" else exif, **options
    )
    assert mean_error(tmp_path / f"a.{suffix}") < 4


@pytest.mark.parametrize(
    ("name", "mode", "options", "tolerance"),
    [
        ("progressive.jpg", "RGB", {"progressive": True, "quality": 97}, 3),
        ("cmyk.JPG", "CMYK", {"quality": 97}, 3),
        ("alpha.png", "RGBA", {}, 0),
        ("palette.png", "P", {}, 4),
        ("with spaces, лицо 顔.bmp", "RGB", {}, 0),
        ("a.TIF", "RGB", {"compression": "tiff_lzw"}, 0),
        ("a.webp", "RGB", {"lossless": True}, 0),
        ("really a png.jpg", "RGB", {"format": "PNG"}, 0),
    ],
)
def test_ordinary_files(tmp_path, name, mode, options, tolerance):
    image = Image.fromarray(PHOTO)
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / name, **options)
    assert mean_error(tmp_path / name) <= tolerance


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize(
    ("pixels", "factor"), [(PHOTO, 257), (PHOTO, 16), (PHOTO, 4), (GREY, 257), (GREY, 16), (GREY, 4)]
)
def test_sixteen_bit_files(tmp_path, suffix, pixels, factor):
    stored = pixels[..., ::-1] if pixels.ndim == 3 else pixels
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), stored.astype(np.uint16) * factor)
    assert_allclose(read_image(tmp_path / f"a.{suffix}").astype(int), pixels, atol=1)


@pytest.mark.parametrize(
    ("image", "order"),
    [
        (PHOTO[..., ::-1], "bgr"),
        (cv2.cvtColor(PHOTO, cv2.COLOR_RGB2BGRA), "bgr"),
        (np.asfortranarray(PHOTO), "rgb"),
        (PHOTO / 255, "rgb"),
        (PHOTO.astype(np.float32), "rgb"),
        (PHOTO.astype(np.int64), "rgb"),
        *((np.rint(PHOTO / 255 * (2**bits - 1)).astype(np.uint16), "rgb") for bits in (10, 12, 16)),
        (Image.fromarray(PHOTO), None),
        (Image.fromarray(PHOTO), "bgr"),
    ],
)
def test_arrays_and_pillow_images(image, order):
    assert_array_equal(as_pixels(image, order), PHOTO)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (np.full((9, 9), np.nan), "NaN"),
        (np.zeros((0, 9)), "shape"),
        (np.zeros((3, 60, 60)), "shape"),
        (np.linspace(-1, 1, 81).reshape(9, 9), "must run from 0"),
        (None, "not NoneType"),
        (PHOTO, "channel_order"),
    ],
)
def test_bad_arrays(image, cause):
    with pytest.raises(ValueError, match=cause):
        as_pixels(image, None)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "TIFF", "WEBP"])
def test_truncated_files(tmp_path, kind):
    (tmp_path / "a").write_bytes(encoded(kind)[: len(encoded(kind)) * 3 // 4])
    with pytest.raises(ImageError, match="truncated"):
        read_image(tmp_path / "a")


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"<html>", "not an image"), (None, "No such")])
def test_files_that_are_no_images(tmp_path, data, cause):
    if data is not None:
        (tmp_path / "a.jpg").write_bytes(data)
    with pytest.raises(ImageError, match=cause):
        read_image(tmp_path / "a.jpg")


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("side", [12_000, 60_000])
def test_the_pixel_limit_is_read_from_the_header(tmp_path, side):
    data = encoded("PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    (tmp_path / "a.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(ImageError, match="120,000,000 pixels"):
        read_image(tmp_path / "a.png")


def test_grey_in_three_channels_has_no_colour():
    assert has_colour(PHOTO)
    assert not has_colour(np.dstack([GREY] * 3))


@pytest.mark.parametrize("kind", ["PNG", "HEIF", "AVIF"])
def test_bytes_and_file_objects(tmp_path, kind):
    class Socket(io.BytesIO):
        def seekable(self):
            return False

    (tmp_path / "a").write_bytes(data := encoded(kind))
    assert mean_error(tmp_path / "a") < 5
    with (tmp_path / "a").open("rb") as file:
        for source in (data, bytearray(data), memoryview(data), io.BytesIO(data), Socket(data), file, file):
            assert_array_equal(as_pixels(source, None), read_image(tmp_path / "a"))
    with pytest.raises(ImageError, match=r"truncated|not an image"):
        as_pixels(data[: len(data) // 2])


@pytest.mark.parametrize("hot", [np.s_[3, 4], np.s_[3:8, 4:9], np.s_[:, 9]])
@pytest.mark.parametrize(
    ("dtype", "white", "level"), [("u2", 4095, 65535), ("u2", 1023, 4095), ("f4", 1, 255)]
)
def test_hot_pixels_do_not_set_the_range(hot, dtype, white, level):
    frame, expected = (GREY / 255 * white).astype(dtype), GREY.copy()
    frame[hot], expected[hot] = level, 255
    assert_allclose(as_pixels(frame).astype(int), expected, atol=1)


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    ("pixels", "options", "cause"),
    [
        (np.moveaxis(PHOTO, -1, 0), {"photometric": "rgb", "planarconfig": "separate"}, "planar 16-bit TIFF"),
        (~GREY, {"photometric": "miniswhite"}, "min-is-white 16-bit TIFF"),
    ],
)
def test_tiff_layouts_are_read_or_named(tmp_path, compression, pixels, options, cause):
    tifffile.imwrite(tmp_path / "8.tif", pixels, compression=compression, **options)
    assert_array_equal(to_grey(read_image(tmp_path / "8.tif")), GREY)
    tifffile.imwrite(tmp_path / "16.tif", pixels.astype(np.uint16) * 257, compression=compression, **options)
    with pytest.raises(ImageError, match=cause):
        read_image(tmp_path / "16.tif")


def test_each_page_of_a_deep_tiff_is_its_own(tmp_path):
    pages = np.array([PHOTO, PHOTO[::-1]])
    tifffile.imwrite(tmp_path / "a.tif", pages.astype(np.uint16) * 16, photometric="rgb")
    assert_allclose([read_image(tmp_path / "a.tif", page).astype(int) for page in (0, 1)], pages, atol=1)


def test_previews_and_gain_maps_are_no_pages(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", PHOTO[::4, ::4], subfiletype=1)
    with pytest.raises(ImageError, match="raw photo"):
        read_image(tmp_path / "a.tif")
    tifffile.imwrite(tmp_path / "a.tif", PHOTO, append=True)
    Image.fromarray(PHOTO).save(
        tmp_path / "a.jpg", "MPO", save_all=True, append_images=[Image.fromarray(GREY)], quality=97
    )
    assert (mean_error(tmp_path / "a.tif"), mean_error(tmp_path / "a.jpg") < 3) == (0, True)
