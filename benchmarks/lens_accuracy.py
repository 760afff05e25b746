"""Print the figures of docs/lens-card.md, in about six minutes: python -m benchmarks.lens_accuracy DATA

DATA is as for `training.train_lens`, and also holds lens-prints. The bundled model's recipe is fitted again
for each figure, without the sensor that it is tested on.
"""

import argparse
import collections
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

import cosmofast as cf
from benchmarks.figures import table
from cosmofast._imaging.colour import to_grey
from cosmofast._imaging.stills import read_image
from cosmofast._types import Array, Pixels
from synthetic import eye_variants
from training.train_lens import SENSORS, RealEye, make_rows, read_eyes, read_patterns, train

Change = Callable[[Pixels, Array, Generator], tuple[Pixels, Array]]
CONDITIONS = (
    "small",
    "gamma",
    "faint",
    "defocused",
    "noisy",
    "tilted",
    "other_pupil",
    "glinting",
    "half_closed",
)


def under_print(prints: Sequence[Array]) -> Change:
    """Lays a real print's grey levels over the iris, between the lids' usual places."""

    def lay(image: Pixels, circles: Array, rng: Generator) -> tuple[Pixels, Array]:
        ink, (x, y, radius) = prints[rng.integers(len(prints))].astype(np.float32), circles[1]
        side = round(2 * radius * rng.uniform(0.98, 1.08))
        layers = np.dstack([cv2.cvtColor(ink[..., :3], cv2.COLOR_BGR2GRAY) * ink[..., 3], ink[..., 3]]) / 255
        warp = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360), 1)
        warp[:, 2] += rng.normal((x, y), 0.02 * radius) - side / 2
        small = cv2.resize(layers, (side, side), interpolation=cv2.INTER_AREA)
        placed = cv2.GaussianBlur(cv2.warpAffine(small, warp, image.shape[::-1]), (0, 0), 0.6)
        v, u = (np.indices(image.shape) - np.reshape((y, x), (2, 1, 1))) / radius
        between = (v > -0.65 + 0.2 * u**2) & (v < 0.9 - 0.15 * u**2) & (image < 250)
        tone = np.median(image[(np.abs(np.hypot(u, v) - 0.75) < 0.1) & (v > 0)])
        return cv2.convertScaleAbs(
            image + between * (placed[..., 0] * tone / 128 - placed[..., 1] * image)
        ), circles

    return lay


def equalised(image: Pixels, circles: Array, rng: Generator) -> tuple[Pixels, Array]:
    return cv2.createCLAHE(3, (3, 3)).apply(image), circles


def outcomes(
    eyes: Sequence[RealEye], detectors: dict[str, cf.Detector], change: Change | None = None
) -> tuple[float, ...]:
    """The number of images, and the percentages flagged, refused and clean."""
    rng, results = np.random.default_rng(0), []
    for eye in eyes:
        image = to_grey(read_image(eye.path))
        if change and eye.row is not None:
            image = change(image, np.array(cf.locate_iris(image)), rng)[0]
        results.append(detectors[SENSORS[eye.source]].detect(image))
    kinds = collections.Counter("refused" if each.reason else each.label for each in results)
    return len(results), *(100 * kinds[kind] / len(results) for kind in ("textured", "refused", "none"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    cv2.setNumThreads(1)
    eyes = read_eyes(data)
    rows = make_rows(eyes, read_patterns(data / "irises-colour"))
    detectors = {sensor: cf.Detector(train(rows, [sensor])) for sensor in sorted(set(SENSORS.values()))}
    bare, real = ([eye for eye in eyes if eye.textured == textured] for textured in (False, True))
    header = "Images", "Flagged", "Refused", "Clean"
    by_source = {source: [eye for eye in bare if eye.source == source] for source in SENSORS}
    table("Bare eyes", header, {source: outcomes(own, detectors) for source, own in by_source.items()})

    lay = under_print(
        [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in sorted(data.glob("lens-prints/*.png"))]
    )
    some = {
        source: [eye for eye in own[:: len(own) // 300 + 1] if eye.row is not None]
        for source, own in by_source.items()
    }
    printed = {
        f"Real prints laid over {source}": outcomes(own, detectors, lay) for source, own in some.items()
    }
    table("Textured lenses", header, {"Real lenses, Vista": outcomes(real, detectors), **printed})

    changes = {"CLAHE": equalised, **{name: eye_variants.VARIANTS[name] for name in CONDITIONS}}
    sample = [eye for own in some.values() for eye in own[::3]]
    table(
        "Altered pictures",
        ("Bare: flagged", "Bare: refused", "Real lenses: refused", "Real lenses: clean"),
        {
            name: outcomes(sample, detectors, change)[1:3] + outcomes(real, detectors, change)[2:]
            for name, change in changes.items()
        },
    )


if __name__ == "__main__":
    main()
