"""A picture stored in another colour space must come back as its sRGB twin."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from cosmofast._imaging.colour_spaces import _profile_transform
from cosmofast._imaging.sources import as_pixels
from cosmofast.errors import ImageError
from synthetic.faces import draw_face

pillow_heif.register_heif_opener()

PHOTO = draw_face(np.random.default_rng(0), "makeup")
LIGHT = np.where(PHOTO <= 10, PHOTO / 255 / 12.92, ((PHOTO / 255 + 0.055) / 1.055) ** 2.4)
# The published matrices from linear sRGB.
ADOBE = np.rint(
    255 * (LIGHT @ np.array([[0.7151, 0.2849, 0], [0, 1, 0], [0, 0.0412, 0.9588]]).T) ** (256 / 563)
).astype(np.uint8)
_P3_LIGHT = LIGHT @ np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]).T
P3 = np.rint(255 * np.maximum(1.055 * _P3_LIGHT ** (1 / 2.4) - 0.055, 0)).astype(np.uint8)


def adobe_profile():
    """The least ICC profile: Adobe RGB's colorants under D50, and its gamma."""

    def xyz(*values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(65536 * value) for value in values))

    tags = {
        b"rXYZ": xyz(0.60974, 0.31111, 0.01947),
        b"gXYZ": xyz(0.20528, 0.62567, 0.06087),
        b"bXYZ": xyz(0.14919, 0.06322, 0.74457),
    } | dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), b"curv" + struct.pack(">IIH6x", 0, 1, 563))
    table = b"".join(name + struct.pack(">II", 204 + 20 * index, 20) for index, name in enumerate(tags))
    header = (
        struct.pack(">I4x4s12s12x4s28x", 324, b"\2\x10\0\0", b"mntrRGB XYZ ", b"acsp")
        + xyz(0.9642, 1, 0.8249)[8:]
    )
    return header.ljust(128, b"\0") + struct.pack(">I", 6) + table + b"".join(tags.values())


def saved(pixels, kind, **options):
    data = io.BytesIO()
    lossy = {"quality": 100, "subsampling": 0} if kind == "JPEG" else {"quality": 100, "subsampling": "4:4:4"}
    Image.fromarray(pixels).save(data, kind, **({} if kind == "TIFF" else lossy), lossless=True, **options)
    return data.getvalue()


def lip_error(source):
    return np.abs(as_pixels(source).astype(int) - PHOTO)[110:122, 70:100].mean()


def test_the_colour_space_matters():
    assert min(lip_error(saved(pixels, "PNG")) for pixels in (ADOBE, P3)) > 5


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF", "AVIF"])
def test_a_profile_is_applied(kind):
    data = saved(ADOBE, kind, icc_profile=adobe_profile())
    assert lip_error(data) == lip_error(Image.open(io.BytesIO(data))) < 1.5


def test_a_deep_file_keeps_its_profile():
    data = io.BytesIO()
    tifffile.imwrite(data, ADOBE.astype(np.uint16) * 257, iccprofile=adobe_profile())
    assert lip_error(data) < 1


def test_a_cameras_adobe_rgb_is_named_in_its_exif_alone():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    assert lip_error(saved(ADOBE, "JPEG", exif=exif)) < 1.5


def test_a_pngs_own_chromaticities():
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 45471))
    chunks.add(b"cHRM", struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000))
    assert lip_error(saved(ADOBE, "PNG", pnginfo=chunks)) < 1


def test_the_codes_of_heic_and_avif():
    assert lip_error(saved(P3, "HEIF", color_primaries=12, transfer_characteristics=13)) < 1.5
    avif = saved(P3, "AVIF", advanced={"color-primaries": "smpte432"}).replace(b"nclx\0\1", b"nclx\0\x0c")
    assert lip_error(avif) < 1.5
    with pytest.raises(ImageError, match=r"HDR photo \(PQ\)"):
        as_pixels(saved(P3, "HEIF", color_primaries=9, transfer_characteristics=16))


def test_srgb_and_a_leftover_profile_change_nothing():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    assert _profile_transform(srgb, "RGB") is None
    assert_array_equal(as_pixels(saved(PHOTO[..., 1], "PNG", icc_profile=adobe_profile())), PHOTO[..., 1])


def test_a_heic_that_declares_nothing_is_srgb():
    assert lip_error(saved(PHOTO, "HEIF", save_nclx_profile=False)) < 1.5


def test_a_damaged_profile_is_named():
    with pytest.raises(ImageError, match="colour profile is damaged"):
        as_pixels(saved(ADOBE, "PNG", icc_profile=adobe_profile()[:100]))
