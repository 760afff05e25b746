"""From a frame to a verdict. Nothing here imports scikit-learn."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .batches import batch_map
from .framing import Box, Circles, Cut, Cutter
from .images import ImageError, ImageSource, Pixels, as_pixels, is_pillow_image
from .model import Model
from .model_file import load_model
from .quality import GREY, Unjudgeable

if TYPE_CHECKING:
    from .stream import Stream


@dataclasses.dataclass(frozen=True)
class Result:
    """A verdict, or in `error` the reason why there is none."""

    label: Any = None  # one of the training labels
    score: float | None = None  # the probability of a cosmetic
    box: Box | None = None  # x, y, width and height in the upright image
    error: str | None = None
    count: int = 0  # of the faces found; the largest is the one judged
    clean: bool = False  # True only if it was judged, and found to wear no cosmetic


class Detector:
    """Judges faces or irises with one model. It serves any number of threads, forks and pickles.

    Parameters
    ----------
    yunet
        A YuNet ONNX file to find faces with, in place of OpenCV's Haar cascade.
    threshold
        Flag scores above this. By default the likeliest label wins.
    false_alarm_rate
        Or set the threshold that flags this share of clean subjects like those in training.
    """

    def __init__(
        self,
        model: Model,
        *,
        yunet: str | os.PathLike[str] | None = None,
        threshold: float | None = None,
        false_alarm_rate: float | None = None,
    ) -> None:
        self.model = model
        self.threshold = model.chosen_threshold(threshold, false_alarm_rate)
        self.cutter = Cutter(model.modality, model.crop_size, model.aligned, yunet)

    @classmethod
    def load(cls, model: str | os.PathLike[str] = "makeup", **options: Any) -> Detector:
        """Open a bundled model by name, or a model file. The options are those of `Detector`."""
        return cls(load_model(model), **options)

    def detect(
        self,
        image: ImageSource,
        channel_order: str | None = None,
        *,
        cropped: bool = False,
        circles: Circles | None = None,
    ) -> Result:
        """Judge a file, a Pillow image or an array; a colour array needs its `channel_order`.

        `cropped` says that the image is already the face or iris. `circles`, (pupil, iris) each as
        (x, y, r), take the place of the built-in iris locator. A file that cannot be read and a picture
        that cannot be judged give a result with an `error`; a malformed array raises ValueError.
        """
        return self.inspect(image, channel_order, cropped=cropped, circles=circles)[0]

    def inspect(
        self,
        image: ImageSource,
        channel_order: str | None = None,
        *,
        cropped: bool = False,
        circles: Circles | None = None,
    ) -> tuple[Result, Pixels | None, Cut | None]:
        """`detect`, with the upright pixels and the crop, as far as it got."""
        pixels = cut = None
        try:
            pixels = as_pixels(image, channel_order)
            cut = self.cutter.cut(pixels, cropped, circles)
            return self.verdict(self.margins(cut), cut), pixels, cut
        except (Unjudgeable, ImageError) as reason:
            if pixels is None and not (isinstance(image, str | os.PathLike) or is_pillow_image(image)):
                raise
            return refusal(reason, cut), pixels, cut

    def margins(self, cut: Cut) -> NDArray[np.float64]:
        """Raises Unjudgeable if the crop is too poor for this model."""
        self.cutter.check(cut)
        if self.model.planes == 3 and not self.cutter.shows_colour(cut.crop):
            raise Unjudgeable(GREY)
        return self.model.margins(cut.crop)

    def verdict(self, margins: NDArray[np.float64], cut: Cut) -> Result:
        score, choice = float(self.model.scores(margins)), int(self.model.choices(margins, self.threshold))
        if not np.isfinite(score):
            raise Unjudgeable("the model gave no finite score")
        clean = self.model.clean_is_known and choice == self.model.clean
        return Result(self.model.labels.item(choice), score, cut.box, None, cut.count, clean)

    def detect_many(
        self, images: Iterable[ImageSource], channel_order: str | None = None, *, cropped: bool = False
    ) -> Iterator[Result]:
        """`detect` on each image, lazily, in order and with bounded memory.

        The work goes to threads, or to the backend of an enclosing `joblib.parallel_config`, such as Dask.
        """
        if isinstance(images, str | os.PathLike):
            raise TypeError("detect_many takes an iterable of images; for one path, call detect")
        return batch_map(functools.partial(self.detect, channel_order=channel_order, cropped=cropped), images)

    def stream(self, channel_order: str | None = None, *, window: int = 10) -> Stream:
        """Start following one camera's frames; verdicts are smoothed over the last `window` of them."""
        from .stream import Stream

        return Stream(self, channel_order, window)


def refusal(reason: Exception, cut: Cut | None) -> Result:
    return Result(error=str(reason), box=cut.box, count=cut.count) if cut else Result(error=str(reason))
