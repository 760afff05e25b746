"""Print the figures of docs/model-card.md, in about four minutes.

    python -m benchmarks.makeup_accuracy DATA/ymu DATA/fam DATA/mt [--yunet YUNET.onnx]

The bundled model's recipe is fitted again for each figure, without the people that it is tested on.
"""

import argparse
import collections
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from cosmofast import Detector
from cosmofast._imaging.stills import read_image
from cosmofast._learning.crops import CropSet
from cosmofast._learning.folds import leave_people_out
from cosmofast._support.progress import bar, quiet
from synthetic.face_variants import VARIANTS, in_frame
from training.train_makeup import Face, add_set_arguments, list_faces, read_sets, train

FOLDS = 5
PLAIN = "unchanged"

Scores = NDArray[np.float64]  # NaN where there is no verdict
Mask = NDArray[np.bool_]


def cross_validate(faces: Sequence[Face], yunet: str | None) -> dict[str, Scores]:
    """Each face's score under each condition."""
    scores: dict[str, Scores] = collections.defaultdict(lambda: np.full(len(faces), np.nan))
    targets, people = np.array([(face.makeup, face.person) for face in faces]).T
    for trained, tested in bar(leave_people_out(targets, people, FOLDS), "folds"):
        model = train([faces[row] for row in trained], quiet)
        finders = {"built-in finder": Detector(model)} | (
            {"YuNet": Detector(model, yunet=yunet)} if yunet else {}
        )
        for row in tested:
            image = read_image(faces[row].path)
            for name, picture in {
                PLAIN: image,
                **{name: vary(image) for name, vary in VARIANTS.items()},
            }.items():
                scores[name][row] = finders["built-in finder"].detect(picture, "rgb", cropped=True).score
            frame = in_frame(image, np.random.default_rng(row))
            for name, detector in finders.items():
                scores[f"in a frame, {name}"][row] = detector.detect(frame, "rgb").score
    return scores


def leave_sets_out(faces: Sequence[Face]) -> Scores:
    names = bar(sorted({face.source for face in faces}), "sets")
    models = {name: train([face for face in faces if face.source != name], quiet) for name in names}
    return np.array([models[face.source].scores(models[face.source].margins(face.crop)) for face in faces])


def errors(scores: Scores, makeup: Mask) -> tuple[float, float]:
    """False alarms and misses, in percent. An image without a verdict counts as an error."""
    return 100 * np.mean(~(scores[~makeup] <= 0.5)), 100 * np.mean(~(scores[makeup] > 0.5))


def accuracy(scores: Scores, makeup: Mask) -> float:
    return 100 - sum(errors(scores, makeup)) / 2


def table(title: str, header: Sequence[str], rows: dict[str, Sequence[float]]) -> None:
    print(f"\n{title}\n\n| | {' | '.join(header)} |\n{'|---' * (len(header) + 1)}|")
    for name, values in rows.items():
        print(f"| {name} | {' | '.join(f'{v:.1f}' if isinstance(v, float) else str(v) for v in values)} |")


def was_reserved(sets: dict[str, CropSet], faces: Sequence[Face]) -> Mask:
    """Tuning never saw the subjects whose number (without subjects, whose row from 0) divides by three."""
    numbers = {
        sample.path: int(sample.subject) if sample.subject and sample.subject.isdecimal() else row
        for data in sets.values()
        for row, sample in enumerate(data.samples)
    }
    return np.array([numbers[face.path] % 3 == 0 for face in faces])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add_set_arguments(parser)
    parser.add_argument("--yunet", help="a YuNet ONNX file, to measure that finder too")
    arguments = parser.parse_args()
    sets = read_sets(arguments)
    for name, data in sets.items():
        reasons = collections.Counter(str(reason) for _, reason in data.refused)
        print(f"{name}: {len(data.samples)} images judged; refused: {dict(reasons)}")

    faces = list_faces(sets)
    makeup, men, source = (
        np.array([getattr(face, name) for face in faces]) for name in ("makeup", "man", "source")
    )
    parts = {"YMU": source == "ymu", "MT": source == "mt", "FAM, women": (source == "fam") & ~men}
    reserved, scores = was_reserved(sets, faces), cross_validate(faces, arguments.yunet)

    for title, found in (
        ("People left out", scores[PLAIN]),
        ("The whole set left out", leave_sets_out(faces)),
    ):
        rows = {
            name: (
                part.sum(),
                accuracy(found[part], makeup[part]),
                *errors(found[part], makeup[part]),
                100 * roc_auc_score(makeup[part], found[part]),
                accuracy(found[part & reserved], makeup[part & reserved]),
            )
            for name, part in (parts | {"FAM, men": men, "FAM, all": source == "fam"}).items()
        }
        table(
            title,
            ("Images", "Accuracy", "False alarms", "Misses", "AUC", "Accuracy on people unused in tuning"),
            rows,
        )

    rows = {
        name: (
            *(accuracy(found[part], makeup[part]) for part in parts.values()),
            100 * np.mean(found[men & ~makeup] > 0.5),
            100 * np.mean(np.isfinite(found) & ((found > 0.5) == (scores[PLAIN] > 0.5))),
            100 * np.mean(np.isnan(found)),
        )
        for name, found in scores.items()
    }
    table(
        "Altered pictures of people left out",
        (*parts, "Bare men flagged", "Same verdict", "No verdict"),
        rows,
    )


if __name__ == "__main__":
    main()
