"""cosmofast features"""

import argparse
import functools
import zipfile
from typing import IO

import numpy as np

from .._detection.cropping import Cropper
from .._imaging.colour import black_crop, with_planes
from .._learning.crops import Cropped, cut_sample
from .._learning.recognition import probe
from .._models.schemes import scheme_named
from .._support.batches import parallel_map
from .._support.files import replacing
from .._support.progress import bar
from .._types import Floats
from ..datasets import Sample, load_samples
from ..errors import DataError, Refusal
from .data import recipe_of, report_refusals
from .outputs import FEATURES_FILE, check_replaceable
from .terminal import DONE, SOME_UNJUDGED, show


def run(arguments: argparse.Namespace) -> int:
    check_replaceable(arguments.output, FEATURES_FILE)
    samples = load_samples(arguments.data, labelled=False, on_skip=arguments.skipped)
    recipe = recipe_of(arguments, samples, scheme_named(arguments.scheme))
    cut = functools.partial(cut_sample, cropper=Cropper(recipe), cropped=arguments.cropped)
    probed = [cut(samples[index]) for index in probe(len(samples))]
    planes = recipe.choose_planes([each.crop for each in probed if isinstance(each, Cropped)])
    absent = np.full_like(recipe.features(black_crop(recipe.features.crop_size, planes)), np.nan)

    def row_of(sample: Sample) -> Floats | Refusal:
        outcome = cut(sample)
        return recipe.features(with_planes(outcome.crop, planes)) if isinstance(outcome, Cropped) else outcome

    errors = [""] * len(samples)
    with replacing(arguments.output) as file, zipfile.ZipFile(file, "w") as archive:
        with _member(archive, "features", "<f4", len(samples), len(absent)) as member:
            for index, row in enumerate(bar(parallel_map(row_of, samples), "features", len(samples))):
                if not isinstance(row, np.ndarray):
                    report_refusals([(samples[index], row)])
                    errors[index], row = str(row), absent
                member.write(row.data)
        if all(errors):
            raise DataError("no image can be used; if they are already cropped, use --cropped")
        for name in ("path", "label", "subject"):
            _write_texts(archive, f"{name}s", [getattr(sample, name) or "" for sample in samples])
        _write_texts(archive, "errors", errors)
    show(f"Wrote {arguments.output}: {len(samples):,} rows of {len(absent):,} features.")
    return SOME_UNJUDGED if any(errors) else DONE


def _member(archive: zipfile.ZipFile, name: str, dtype: str, *shape: int) -> IO[bytes]:
    """Begin an array whose rows are written one by one, so that it is never all in memory."""
    member = archive.open(f"{name}.npy", "w", force_zip64=True)
    np.lib.format.write_array_header_1_0(member, {"descr": dtype, "fortran_order": False, "shape": shape})
    return member


def _write_texts(archive: zipfile.ZipFile, name: str, texts: list[str]) -> None:
    dtype = f"<U{max(1, *map(len, texts))}"
    with _member(archive, name, dtype, len(texts)) as member:
        for text in texts:
            member.write(np.array(text, dtype).tobytes())
