"""The steps from an image to a verdict, which stills and streams share."""

import math
from collections.abc import Sequence

from .._imaging.frames import Frame
from .._imaging.sources import ImageSource, as_frame, is_encoded
from .._models.model import Model
from .._types import FilePath
from ..errors import ImageError, Reason, Refusal
from .cropping import Cropper, Detection
from .result import Result


class Judge:
    def __init__(self, model: Model, threshold: float | None, yunet: FilePath | None) -> None:
        self.model, self.threshold = model, threshold
        self.cropper = Cropper(model.recipe.with_yunet(yunet))

    def outputs(self, detection: Detection) -> list[float]:
        """Raises Refusal if the crop is too poor for this model."""
        self.cropper.check(detection, self.model.planes)
        return self.model.outputs(detection.crop)

    def verdict(self, outputs: Sequence[float], detection: Detection) -> Result:
        choice, score = self.model.decide(outputs, self.threshold)
        if not math.isfinite(score):
            raise Refusal(Reason.NO_SCORE, "the model gave no finite score")
        clean = self.model.clean_is_known and choice == self.model.clean
        label, regions = self.model.labels.item(choice), self.model.regions(outputs)
        return Result(label, score, detection.box, None, detection.count, clean, None, regions)


def read_or_refuse(image: ImageSource, channel_order: str | None, least_side: int | None = None) -> Frame:
    """A bad file is the world's fault, and raises Refusal. A bad array is the program's: ImageError."""
    try:
        return as_frame(image, channel_order, least_side)
    except ImageError as error:
        if is_encoded(image):
            raise Refusal(Reason.UNREADABLE, str(error)) from error
        raise
