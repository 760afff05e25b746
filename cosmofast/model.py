"""A trained model: a scheme's fitted arrays, and what is needed to use them rightly."""

import dataclasses
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .images import Pixels, with_planes
from .schemes import Head

MODALITIES = ("face", "iris")
MAX_CLASSES = 16


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    head: Head
    labels: NDArray[Any]
    clean: int  # the index of the label that means "no cosmetic"
    clean_is_known: bool  # False if the labels did not say, and the first was taken
    modality: str
    planes: int  # 3 for colour, 1 for grey
    aligned: bool  # whether a face or iris was located in the training crops, or they were used as given
    sharpness: float  # turns margins into log-probabilities
    clean_scores: NDArray[np.float64]  # of clean training crops, each from a fit that left its person out
    fingerprints: NDArray[np.uint64] = dataclasses.field(default_factory=lambda: np.empty(0, np.uint64))

    @property
    def crop_size(self) -> int:
        return self.head.crop_size(self.modality)

    def margins(self, crop: Pixels) -> NDArray[np.float64]:
        return self.head.margins(with_planes(crop, self.planes))

    def probabilities(self, margins: NDArray[np.float64]) -> NDArray[np.float64]:
        """(..., classes) margins -> calibrated probabilities, for classes that are equally common."""
        odds = np.exp(self.sharpness * (margins - margins.max(axis=-1, keepdims=True)))
        probabilities: NDArray[np.float64] = odds / odds.sum(axis=-1, keepdims=True)
        return probabilities

    def scores(self, margins: NDArray[np.float64]) -> NDArray[np.float64]:
        """The probability of any cosmetic."""
        return 1 - self.probabilities(margins)[..., self.clean]

    def choices(self, margins: NDArray[np.float64], threshold: float | None = None) -> NDArray[np.intp]:
        """The likeliest class; with a `threshold`, the likeliest cosmetic if the score is above it."""
        if threshold is None:
            likeliest: NDArray[np.intp] = margins.argmax(axis=-1)
            return likeliest
        cosmetics = np.where(np.arange(len(self.labels)) == self.clean, -np.inf, margins)
        return np.where(self.scores(margins) > threshold, cosmetics.argmax(axis=-1), self.clean)

    def chosen_threshold(self, threshold: float | None, false_alarm_rate: float | None) -> float | None:
        if threshold is not None and false_alarm_rate is not None:
            raise ValueError("give a threshold or a false-alarm rate, not both")
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"the threshold must be from 0 to 1, not {threshold}")
        return threshold if false_alarm_rate is None else self.threshold_for(false_alarm_rate)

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

    def evidence(self, crop: Pixels) -> NDArray[Any]:
        """A coarse map over the crop: positive where it speaks for the likeliest cosmetic."""
        weights = np.zeros(len(self.labels))
        weights[self.choices(self.margins(crop), -1.0)], weights[self.clean] = 1, -1
        return self.head.evidence(with_planes(crop, self.planes), weights)
