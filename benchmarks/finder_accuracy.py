"""Print the figures of docs/finding-faces.md: python -m benchmarks.finder_accuracy DATA [--tuning]

DATA holds fairface and scenes, after training.label_landmarks, and clips, each with a
labels.csv. With --tuning it uses the images that settings may be chosen on, in place of those for testing.
"""

import argparse
import collections
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

import cosmofast as cf
from cosmofast._face.geometry import BOX_SPAN
from cosmofast._imaging.colour import with_planes
from cosmofast._imaging.stills import read_image
from cosmofast._imaging.video import read_frames
from cosmofast._types import Doubles
from training.face_scenes import TEST, TUNING, axes_of, room_paths, size_of, turn_of
from training.label_landmarks import read_rows

MAX_TURN = 0.25  # of the nose to one side, in eye distances, in a near-frontal face


def share(outcomes: Iterable[bool]) -> str:
    counts = collections.Counter(map(bool, outcomes))
    return f"{counts[True]:,} of {counts.total():,} ({counts[True] / counts.total():.1%})"


def reasons(results: Sequence[cf.Result]) -> str:
    counts = collections.Counter(each.reason or each.label for each in results)
    return ", ".join(f"{name} {count / len(results):.1%}" for name, count in counts.most_common())


def holds(result: cf.Result, point: Doubles) -> bool:
    return result.box is not None and bool(
        ((point > result.box[:2]) & (point < np.add(result.box[:2], result.box[2:]))).all()
    )


def report_faces(detector: cf.Detector, data: Path, part: Collection[int]) -> None:
    every = zip(read_rows(data / "fairface"), np.load(data / "fairface/landmarks.npy"), strict=True)
    faces = [
        (row, read_image(data / "fairface" / row["path"]), points)
        for index, (row, points) in enumerate(every)
        if index % 10 in part and np.isfinite(points).all() and turn_of(points) < MAX_TURN
    ]
    results = list(detector.detect_many((image for _, image, _ in faces), "rgb"))
    found = np.array(
        [holds(result, points[2]) for result, (_, _, points) in zip(results, faces, strict=True)]
    )
    print(f"near-frontal faces found: {share(found)}\n  {reasons(results)}")
    for column in ("race", "age", "sex"):
        groups = np.array([row[column] for row, _, _ in faces])
        for group in np.unique(groups):
            print(f"  {group}: {share(found[groups == group])}")

    rooms, rng = room_paths(data / "scenes", part), np.random.default_rng(0)
    for name, degrees, width in (
        ("upright", 0, 150),
        ("small", 0, 44),
        ("tilted by 35 degrees", 35, 150),
        ("sideways", 90, 150),
    ):
        outcomes = []
        for index, (_, image, points) in enumerate(faces[:400]):
            frame = with_planes(cv2.resize(read_image(rooms[index % len(rooms)]), (640, 480)), 3)
            zoom, middle = width / BOX_SPAN / size_of(points), axes_of(points)[:, 2]
            warp = cv2.getRotationMatrix2D(middle.tolist(), degrees * rng.choice((-1, 1)), zoom)
            warp[:, 2] += (place := rng.uniform((120, 120), (520, 360))) - middle
            image = cv2.GaussianBlur(image, (0, 0), 0.3 / zoom)
            cv2.warpAffine(image, warp, (640, 480), frame, borderMode=cv2.BORDER_TRANSPARENT)
            outcomes.append(holds(detector.detect(frame, "rgb"), place))
        print(f"pasted in a room, {name}: {share(outcomes)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--yunet", help="measure this YuNet ONNX file in place of the built-in finder")
    arguments = parser.parse_args()
    data, part = arguments.data, TUNING if arguments.tuning else TEST
    detector = cf.Detector.load("makeup", yunet=arguments.yunet)
    report_faces(detector, data, part)
    rooms = list(detector.detect_many(room_paths(data / "scenes", part)))
    print(f"scenes with a verdict: {share(each.reason is None for each in rooms)}; {reasons(rooms)}")

    half = slice(int(arguments.tuning), None, 2)
    visits, results = [], []
    for row in read_rows(data / "clips")[half]:
        stream, count = detector.stream("rgb"), 0
        for frame in read_frames(str(data / "clips" / row["path"])):
            results.append(stream.update(frame.pixels))
            count = stream.visit.id if stream.visit else count
        visits.append(count)
    print(f"visits in each clip: {visits}; frames: {reasons(results)}")


if __name__ == "__main__":
    main()
