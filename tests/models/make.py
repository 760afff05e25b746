"""Add the files that the installed cosmofast's format version lacks: python -m tests.models.make

It uses public names only, and replaces no model.
"""

import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import cosmofast as cf
from synthetic.eyes import LENSES, draw_eye
from synthetic.faces import draw_faces


def training_sets():
    """Pictures, labels and people. The last person's pictures are for the test."""
    rng = np.random.default_rng(0)
    eyes = [
        (draw_eye(rng, lens, (200, 260), person)[0], lens, person) for person in range(7) for lens in LENSES
    ]
    faces, labels, people = draw_faces(range(7), shots=1)
    return {
        "face": (faces, labels, people),
        "grey-face": (np.array([cv2.cvtColor(face, cv2.COLOR_RGB2GRAY) for face in faces]), labels, people),
        "framed": (faces[:, 50:85], labels, people),
        "iris": tuple(map(np.array, zip(*eyes, strict=True))),
    }


def thinned_arrays(classifier):
    """With a twentieth of the paper scheme's megabyte of block weights, so that the file compresses."""
    with tempfile.TemporaryDirectory() as folder:
        classifier.save(Path(folder, "model.npz"))
        with np.load(Path(folder, "model.npz")) as file:
            arrays = dict(file)
    if "head.block_weights" in arrays:
        weights = arrays["head.block_weights"]
        weights[np.abs(weights) < np.quantile(np.abs(weights), 0.95, axis=-1, keepdims=True)] = 0
    return arrays


def main():
    sets, pictures_folder = training_sets(), Path(__file__).with_name("version1")
    names = "face-joint", "face-paper", "grey-face-joint", "framed-joint", "iris-joint", "iris-paper"
    for name in (*names, "face-adapted"):
        kind, _, scheme = name.rpartition("-")
        classifier = (
            cf.CosmeticClassifier(base="makeup") if scheme == "adapted" else cf.CosmeticClassifier(scheme)
        )
        pictures, labels, people = sets[kind]
        trained = people < people.max()
        arrays = thinned_arrays(classifier.fit(*(each[trained] for each in sets[kind])))
        model = Path(__file__).with_name(f"version{arrays['format_version']}") / f"{name}.npz"
        model.parent.mkdir(exist_ok=True)
        if not model.exists():
            np.savez_compressed(model, **arrays)

        listing = model.with_name("expected.json")
        expected = json.loads(listing.read_text()) if listing.exists() else {}
        for picture, label in zip(pictures[~trained], labels[~trained], strict=True):
            image = pictures_folder / f"{'framed-' * (kind == 'framed')}{label}.png"
            if not image.exists():
                Image.fromarray(picture).save(image)
            result, _, detection = cf.Detector.load(model).inspect(image, cropped=True)
            expected.setdefault(model.name, {}).setdefault(image.name, (result.label, round(result.score, 6)))
        listing.write_text(json.dumps(expected, indent=1) + "\n")
        if not (crop := model.with_suffix(".crop.png")).exists():  # of the last picture
            Image.fromarray(detection.crop).save(crop)


if __name__ == "__main__":
    main()
