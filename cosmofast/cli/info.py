"""cosmofast info"""

import argparse
import json
import platform

import cv2
import numpy as np

from .. import __version__, _ext
from ..model_file import BUNDLED, FORMAT_VERSION, load_model
from ..threads import get_num_threads
from .terminal import DONE, show


def run(arguments: argparse.Namespace) -> int:
    name = arguments.file or arguments.model or "makeup"
    model = load_model(name)
    facts = {
        "cosmofast": __version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "opencv": cv2.__version__,
        "build": _ext.BUILD,
        "builds_available": _ext.BUILDS,
        "openmp": _ext.runtime.has_openmp(),
        "threads": get_num_threads(),
        "bundled_models": list(BUNDLED),
        "model": name,
        "format_version": FORMAT_VERSION,
        "scheme": model.head.scheme,
        "modality": model.modality,
        "labels": model.labels.tolist(),
        "clean_label": model.labels.item(model.clean) if model.clean_is_known else None,
        "colour": model.planes == 3,
        "aligned": model.aligned,
        "clean_images_left_out": len(model.clean_scores),
    }
    if arguments.json:
        print(json.dumps(facts))
        return DONE
    for fact, value in facts.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
        show(f"{fact.replace('_', ' '):23}{shown}")
    return DONE
