"""Describe faces with a pretrained image-text model, from which training derives model-labelled labels.

    python -m training.embed_faces DATA/fairface DATA/celeba

It writes siglip.npz into each set's folder, in about 15 minutes on two cores: `embeddings`, in the order of
its labels.csv, and how well each face fits each of `CAPTIONS`. These labels are never a test.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer, SiglipModel

from cosmofast._face.geometry import FaceCrop
from cosmofast._face.modality import FACE_2, FacePlace
from cosmofast._imaging.colour import with_planes
from cosmofast._imaging.resampling import resize
from cosmofast._imaging.sources import as_frame
from cosmofast._support.progress import bar
from cosmofast._types import Pixels
from training.label_landmarks import read_rows

MODEL = "google/siglip-base-patch16-224"
SIDE = 128  # a third of the work of its own 224, and still more than our crops show
HEAD = FaceCrop("head", 2.7, 0.1)
BATCH = 32
CAPTIONS = {
    "plain": "a close-up photo of a person's face",
    "glasses": "a close-up photo of a person wearing clear eyeglasses",
    "sunglasses": "a close-up photo of a person wearing dark sunglasses",
    "mask": "a close-up photo of a person wearing a face mask over the mouth",
    "hand": "a close-up photo of a person with a hand covering the mouth",
    "beard": "a close-up photo of a man with a beard",
    "headscarf": "a close-up photo of a woman wearing a headscarf",
    "fringe": "a close-up photo of a person with bangs over the forehead",
    "face_paint": "a close-up photo of a person with face paint",
}


def head_of(path: Path) -> Pixels:
    frame = as_frame(path)
    places = FACE_2.locate(frame, cropped=True)
    head = FacePlace(places[0].face, HEAD).crop(frame, SIDE) if places else resize(frame.pixels, SIDE)
    return with_planes(head, 3)


def is_needed(row: dict[str, str]) -> bool:
    """CelebA is embedded only to teach makeup, which its women do."""
    return row.get("male") != "1" and row.get("label") != "unclear"


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path, help="folders of face crops, each with a labels.csv")
    model = SiglipModel.from_pretrained(MODEL, dtype=torch.bfloat16)
    tokens = AutoTokenizer.from_pretrained(MODEL)(list(CAPTIONS.values()), padding="max_length")
    texts = torch.nn.functional.normalize(model.text_model(torch.tensor(tokens.input_ids)).pooler_output)
    for folder in parser.parse_args().sets:
        rows = read_rows(folder)
        embeddings = torch.full((len(rows), texts.shape[1]), torch.nan)
        needed = (index for index, row in enumerate(rows) if is_needed(row))
        for batch in bar(list(iter(lambda: list(itertools.islice(needed, BATCH)), [])), folder.name):  # noqa: B023
            heads = torch.tensor(np.array([head_of(folder / rows[index]["path"]) for index in batch]))
            levels = (heads.permute(0, 3, 1, 2) / 127.5 - 1).bfloat16()
            pooled = model.vision_model(levels, interpolate_pos_encoding=True).pooler_output
            embeddings[batch] = torch.nn.functional.normalize(pooled.float())
        fits = model.logit_scale.exp().item() * embeddings @ texts.float().T
        np.savez(folder / "siglip.npz", embeddings=embeddings, **dict(zip(CAPTIONS, fits.T, strict=True)))


if __name__ == "__main__":
    main()
