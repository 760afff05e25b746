"""Print the figures of docs/model-card.md, in about six minutes: python -m benchmarks.makeup_accuracy DATA

DATA is as for `training.train_makeup`. The bundled model's recipe is fitted again for each figure, without
the people that it is tested on.
"""

import argparse
import collections
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from sklearn.metrics import roc_auc_score

from benchmarks.adaptation_accuracy import report_adaptation
from benchmarks.figures import percent, rates, score, table
from cosmofast import Detector, Result
from cosmofast._imaging.stills import read_image
from cosmofast._models.model import Model
from cosmofast._support.progress import bar
from synthetic import cosmetics
from synthetic.face_variants import VARIANTS, in_frame
from training.face_scenes import turn_of
from training.label_landmarks import read_rows
from training.makeup_rows import make_rows
from training.makeup_sets import FOLDS, Face, read_faces
from training.train_makeup import train

TUNING_FOLDS = (0, 1, 2)  # no setting was chosen on the others
LABELLED = ("celeba", "ymu", "mt", "fam")
PAINTED_MEN = 2100

Models = Sequence[Model]  # one without each fold


def women_of(faces: Sequence[Face], source: str) -> list[Face]:
    return [face for face in faces if face.source == source and face.kind in ("makeup", "bare")]


def report_women(
    title: str, faces: Sequence[Face], model_for: Callable[[Face], Model], sources: Sequence[str]
) -> None:
    rows = {}
    for source in sources:
        women = women_of(faces, source)
        scores, makeup, untuned = map(
            np.array,
            zip(
                *(
                    (score(model_for(each), each.crop), each.kind == "makeup", each.fold not in TUNING_FOLDS)
                    for each in women
                ),
                strict=True,
            ),
        )
        area = 100 * roc_auc_score(makeup, scores)
        rows[source] = len(women), *rates(scores, makeup), area, rates(scores[untuned], makeup[untuned])[0]
    table(title, ("Images", "Accuracy", "False alarms", "Misses", "AUC", "Accuracy, untuned folds"), rows)


def report_public(faces: Sequence[Face], models: Models, stranger: Model) -> None:
    groups = collections.defaultdict(list)
    for face in faces:
        if face.kind in ("man", "child", "woman"):
            flags = (score(model, face.crop) > 0.5 for model in (models[face.fold], stranger))
            outcome = *flags, face.fold not in TUNING_FOLDS
            for group in filter(None, ("all", face.row.get("race"), face.row.get("age"))):
                groups[f"{face.stratum}, {group}"].append(outcome)
    rows = {}
    for group, outcomes in sorted(groups.items()):
        flagged, by_stranger, untuned = np.transpose(outcomes)
        rows[group] = len(outcomes), percent(flagged), percent(flagged[untuned]), percent(by_stranger)
    table("Flagged", ("Images", "People left out", "Untuned folds", "FairFace left out"), rows)


def report_painted(faces: Sequence[Face], models: Models, folder: Path) -> None:
    landmarks = dict(
        zip((row["path"] for row in read_rows(folder)), np.load(folder / "landmarks.npy"), strict=True)
    )
    men = [
        face
        for face in faces
        if face.kind == "man" and face.is_adult and turn_of(landmarks[face.row["path"]]) < 0.25
    ]
    donors = {
        fold: [face for face in women_of(faces, "celeba") if face.kind == "makeup" and face.fold == fold]
        for fold in range(FOLDS)
    }
    detectors, rng, groups = (
        list(map(Detector, models)),
        np.random.default_rng(0),
        collections.defaultdict(list),
    )
    for man in men[:PAINTED_MEN]:
        image, points, outcomes = read_image(man.path), landmarks[man.row["path"]], []
        for paint, region in ((cosmetics.with_lipstick, "lips"), (cosmetics.with_eye_makeup, "eyes")):
            result = detectors[man.fold].detect(paint(image, points, rng), "rgb")
            outcomes += [
                result.label != "makeup",
                max(result.regions, key=result.regions.get, default="") == region,
            ]
        woman = donors[man.fold][rng.integers(len(donors[man.fold]))]
        for host, donor in ((man, woman), (woman, man)):
            outcomes.append(score(models[man.fold], cosmetics.swapped(host.crop, donor.crop)) > 0.5)
        for group in ("all", man.row["race"]):
            groups[group].append(outcomes)
    header = (
        *("Men", "Lipstick not flagged", "Lips named", "Eye makeup not flagged", "Eyes named"),
        *("Flagged with a made-up woman's eyes and lips", "She is flagged with his"),
    )
    rows = {group: (len(each), *map(percent, np.transpose(each))) for group, each in sorted(groups.items())}
    table("Painted and swapped", header, rows)


def report_altered(faces: Sequence[Face], models: Models) -> None:
    detectors, rng, rows = list(map(Detector, models)), np.random.default_rng(0), {}

    def judge(face: Face, name: str, rng: Generator) -> Result:
        image, detector = read_image(face.path), detectors[face.fold]
        if name == "in a frame":
            return detector.detect(in_frame(image, rng), "rgb")
        return detector.detect(VARIANTS[name](image) if name in VARIANTS else image, "rgb", cropped=True)

    parts = [
        women_of(faces, "ymu"),
        women_of(faces, "mt"),
        [face for face in faces if face.stratum == "fairface man"][::8],
    ]
    for name in bar(["unchanged", *VARIANTS, "in a frame"], "variants"):
        scores = [np.array([judge(face, name, rng).score for face in part], float) for part in parts]
        accuracies = (
            rates(each, np.array([face.kind == "makeup" for face in part]))[0]
            for each, part in zip(scores[:2], parts, strict=False)
        )
        rows[name] = *accuracies, percent(scores[2] > 0.5), percent(np.isnan(np.concatenate(scores)))
    table("Altered pictures", ("YMU", "MT", "Bare men flagged", "No verdict"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    cv2.setNumThreads(1)
    faces = read_faces(data)
    print(collections.Counter(face.stratum for face in faces))
    rows = make_rows(faces)
    models = [train(faces, rows, fold) for fold in bar(range(FOLDS), "folds")]
    # CelebA cannot be left out, as FairFace's labels derive from it.
    strangers = {source: train(faces, rows, source) for source in bar([*LABELLED[1:], "fairface"], "sets")}
    report_women("People left out", faces, lambda face: models[face.fold], LABELLED)
    report_women("The whole set left out", faces, lambda face: strangers[face.source], LABELLED[1:])
    report_public(faces, models, strangers["fairface"])
    report_painted(faces, models, data / "fairface")
    report_altered(faces, models)
    sites = {source: (strangers[source], women_of(faces, source)) for source in LABELLED[1:]}
    report_adaptation(sites, [fold for fold in range(FOLDS) if fold not in TUNING_FOLDS])


if __name__ == "__main__":
    main()
