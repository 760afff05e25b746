"""Add the files of a new format version: python -m tests.models.make"""

import json
from pathlib import Path

import numpy as np
from PIL import Image

import cosmofast as cf
from cosmofast.model_file import FORMAT_VERSION
from tests.eyes import LENSES, draw_eye
from tests.faces import draw_faces


def thin(path):
    """Keep a twentieth of the paper scheme's megabyte of block weights, and compress the file."""
    with np.load(path) as file:
        arrays = dict(file)
    if "head.block_weights" in arrays:
        weights = arrays["head.block_weights"]
        weights[np.abs(weights) < np.quantile(np.abs(weights), 0.95, axis=-1, keepdims=True)] = 0
    np.savez_compressed(path, **arrays)


def main():
    folder, rng = Path(__file__).with_name(f"version{FORMAT_VERSION}"), np.random.default_rng(0)
    folder.mkdir()
    eyes = [
        (draw_eye(rng, lens, (200, 260), person)[0], lens, person) for person in range(7) for lens in LENSES
    ]
    sets = {"face": draw_faces(range(7), shots=1), "iris": list(zip(*eyes, strict=True))}
    expected = {}
    for modality, scheme in [("face", "joint"), ("face", "paper"), ("iris", "joint")]:
        pictures, labels, people = sets[modality]
        trained, name = people.index(6) if modality == "iris" else -2, f"{modality}-{scheme}.npz"
        cf.CosmeticClassifier(scheme).fit(pictures[:trained], labels[:trained], people[:trained]).save(
            folder / name
        )
        thin(folder / name)
        expected[name] = {}
        for picture, label in zip(pictures[trained:], labels[trained:], strict=True):
            Image.fromarray(picture).save(folder / f"{label}.png")
            result = cf.Detector.load(folder / name).detect(folder / f"{label}.png", cropped=True)
            expected[name][f"{label}.png"] = result.label, round(result.score, 6)
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
