"""cosmofast features"""

import argparse
import functools
import zipfile
from collections.abc import Callable
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ..batches import image_map
from ..datasets import DataError, Sample, load_samples
from ..datasets.crops import Refusal, cut_sample, cutter_for
from ..features import FeatureSet
from ..files import replacing
from ..framing import probe
from ..images import Pixels, with_planes
from ..progress import bar
from ..schemes import head_type
from ..schemes.joint import joint_features
from .data import modality_of, report_refusals
from .terminal import DONE, SOME_UNJUDGED, check_output, show


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output, ".npz")
    samples = load_samples(arguments.data, labelled=False)
    modality = modality_of(arguments, samples)
    size = head_type(arguments.scheme).crop_size(modality)
    cutter = cutter_for(samples, modality, size, arguments.cropped, arguments.yunet)
    cut = functools.partial(cut_sample, cutter=cutter, cropped=arguments.cropped)
    describe: Callable[[Pixels], NDArray[np.float32]] = (
        FeatureSet() if arguments.scheme == "paper" else functools.partial(joint_features, modality=modality)
    )
    probed = [cut(samples[index]) for index in probe(len(samples))]
    planes = 3 if any(cutter.shows_colour(each[0]) for each in probed if isinstance(each, tuple)) else 1
    absent = np.full_like(describe(with_planes(np.zeros((size, size), np.uint8), planes)), np.nan)

    def row_of(sample: Sample) -> NDArray[np.float32] | Refusal:
        outcome = cut(sample)
        return describe(with_planes(outcome[0], planes)) if isinstance(outcome, tuple) else outcome

    errors = [""] * len(samples)
    with replacing(arguments.output) as file, zipfile.ZipFile(file, "w") as archive:
        with _member(archive, "features", "<f4", len(samples), len(absent)) as member:
            for index, row in enumerate(bar(image_map(row_of, samples), "features", len(samples))):
                if not isinstance(row, np.ndarray):
                    report_refusals([(samples[index], row)])
                    errors[index], row = str(row), absent
                member.write(row.data)
        if all(errors):
            raise DataError(f"no image can be used; if they are already cut to the {modality}, use --cropped")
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
