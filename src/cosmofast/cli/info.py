"""cosmofast info"""

import argparse
import json
import platform
from typing import Any

import cv2
import numpy as np

from .. import __version__
from .._ext.build import BUILD, BUILDS
from .._kernels.threads import get_num_threads
from .._models.migrations import FORMAT_VERSION
from .._models.model_file import BUNDLED, load_model
from .terminal import DONE, show


def installation() -> dict[str, Any]:
    return {
        "cosmofast": __version__,
        "python": platform.python_version(),
        "numpy": np.__version__,
        "opencv": cv2.__version__,
        "build": BUILD,
    }


def run(arguments: argparse.Namespace) -> int:
    name = arguments.file or arguments.model or "makeup"
    model = load_model(name)
    facts = {
        **installation(),
        "builds_available": BUILDS,
        "threads": get_num_threads(),
        "bundled_models": list(BUNDLED),
        "model": name,
        "format_version": FORMAT_VERSION,
        "scheme": model.scheme.name,
        "modality": model.modality,
        "labels": model.labels.tolist(),
        "clean_label": model.labels.item(model.clean) if model.clean_is_known else None,
        "colour": model.planes == 3,
        "aligned": model.aligned,
        "clean_images_left_out": len(model.clean_scores),
        **model.recipe.names,
        "regions": model.head.regions,
        "adapted_from": model.base or None,
        "licence": model.licence or None,
    }
    if arguments.json:
        print(json.dumps(facts))
        return DONE
    for fact, value in facts.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
        show(f"{fact.replace('_', ' '):23}{shown}")
    return DONE
