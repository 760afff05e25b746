"""A trained model: a scheme's fitted arrays, and what is needed to use them rightly."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from .._imaging.colour import with_planes
from .._types import Array, Doubles, Hashes, Pixels
from .recipe import Recipe
from .scheme import Head, Scheme

MAX_CLASSES = 16
DEFAULT_THRESHOLD = 0.5


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """A trained model, as in ``CosmeticClassifier.model_`` and ``Detector.model``. It never changes.

    Attributes
    ----------
    labels : ndarray of shape (classes,)
        The training labels, sorted.
    modality : {"face", "iris"}
        What it judges.
    planes : {1, 3}
        3 if it needs colour, 1 if it judges in grey.
    aligned : bool
        False if it was trained on pictures as they were framed, and so judges only cropped ones.
    base : str
        If it was adapted from another model, that one's name and SHA-256.
    licence : str
        A note on how it may be used, which adapted models inherit.
    """

    scheme: Scheme
    recipe: Recipe
    head: Head
    labels: Array
    clean: int  # the index of the label that means "no cosmetic"
    clean_is_known: bool  # False if the labels did not say, and the first was taken
    planes: int
    inverse_temperature: float  # turns margins into log-probabilities
    clean_scores: Doubles  # of clean training crops, each from a fit that left its person out
    fingerprints: Hashes = dataclasses.field(default_factory=lambda: np.empty(0, np.uint64))
    base: str = ""
    licence: str = ""
    file_hash: str | None = None  # the SHA-256 of the file that it was loaded from

    @property
    def modality(self) -> str:
        return self.recipe.modality.name

    @property
    def aligned(self) -> bool:
        return self.recipe.aligned

    @property
    def crop_size(self) -> int:
        return self.recipe.features.crop_size

    @property
    def default_threshold(self) -> float | None:
        """None if the clean class is unknown: the score then says nothing, and the likeliest label wins."""
        return DEFAULT_THRESHOLD if self.clean_is_known else None

    def having_seen(self, fingerprints: Hashes) -> "Model":
        return dataclasses.replace(self, fingerprints=np.union1d(self.fingerprints, fingerprints))

    def outputs(self, crop: Pixels) -> list[float]:
        """The margins, then the regions' log-odds. Both may be averaged over frames."""
        return self.head.outputs(with_planes(crop, self.planes))

    def margins(self, crop: Pixels) -> Doubles:
        return np.array(self.outputs(crop)[: len(self.labels)])

    def regions(self, outputs: Sequence[float]) -> dict[str, float]:
        named = zip(self.head.regions, outputs[len(self.labels) :], strict=True)
        return {name: 0.5 + 0.5 * math.tanh(odds / 2) for name, odds in named}

    def probabilities(self, margins: Doubles) -> Doubles:
        """(..., classes) margins -> calibrated probabilities, for classes that are equally common."""
        odds = np.exp(self.inverse_temperature * (margins - margins.max(axis=-1, keepdims=True)))
        probabilities: Doubles = odds / odds.sum(axis=-1, keepdims=True)
        return probabilities

    def scores(self, margins: Doubles) -> Doubles:
        """The probability of any cosmetic."""
        return 1 - self.probabilities(margins)[..., self.clean]

    def decide(self, outputs: Sequence[float], threshold: float | None = None) -> tuple[int, float]:
        """One crop's class and score. Above the threshold it is the likeliest cosmetic, however unlikely."""
        margins = outputs[: len(self.labels)]
        top, threshold = max(margins), self.default_threshold if threshold is None else threshold
        # In plain Python, as NumPy takes ten times as long over so few numbers.
        odds = [math.exp(self.inverse_temperature * (margin - top)) for margin in margins]
        score = 1 - odds[self.clean] / sum(odds)
        if threshold is None:
            return margins.index(top), score
        return self._likeliest_cosmetic(margins) if score > threshold else self.clean, score

    def _likeliest_cosmetic(self, margins: Sequence[float]) -> int:
        return max((index for index in range(len(margins)) if index != self.clean), key=margins.__getitem__)

    def chosen_threshold(self, threshold: float | None, false_alarm_rate: float | None) -> float | None:
        if threshold is not None and false_alarm_rate is not None:
            raise ValueError("give a threshold or a false-alarm rate, not both")
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"the threshold must be from 0 to 1, not {threshold}")
        if false_alarm_rate is not None:
            return self.threshold_for(false_alarm_rate)
        return self.default_threshold if threshold is None else threshold

    def threshold_for(self, false_alarm_rate: float) -> float:
        """The score that at most this share of clean subjects, like those in training, should exceed."""
        if not 0 < false_alarm_rate < 1:
            raise ValueError(f"the false-alarm rate must lie between 0 and 1, not {false_alarm_rate}")
        # A new score is equally likely to fall in any of the n + 1 gaps between n known ones.
        allowed = math.floor(round(false_alarm_rate * (len(self.clean_scores) + 1), 9))
        if not allowed:
            raise ValueError(
                f"a false-alarm rate of {false_alarm_rate:g} needs {math.ceil(1 / false_alarm_rate) - 1} "
                f"clean images left out in training, and this model had {len(self.clean_scores)}"
            )
        return float(np.sort(self.clean_scores)[-min(allowed, len(self.clean_scores))])

    def evidence(self, crop: Pixels) -> Array:
        """A coarse map over the crop: positive where it speaks for the likeliest cosmetic."""
        weights = np.zeros(len(self.labels))
        weights[self._likeliest_cosmetic(self.margins(crop).tolist())], weights[self.clean] = 1, -1
        return self.head.evidence(with_planes(crop, self.planes), weights)
