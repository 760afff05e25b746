"""The detector that users hold."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from typing import Self

from .._imaging.frames import Frame
from .._imaging.sources import ImageSource, is_encoded
from .._models.model import Model
from .._models.model_file import load_model
from .._support.batches import batch_map
from .._types import Box, Circles, FilePath, Pixels
from ..errors import Refusal
from .cropping import Detection
from .judge import Judge, read_or_refuse
from .result import Result, refused
from .stream import Stream


class Detector(Judge):
    """Judges faces or irises with one model.

    One detector serves any number of threads, works after ``fork``, and pickles for other processes.

    Parameters
    ----------
    model : Model
        A fitted classifier's ``model_``. To open a file, use `load`.
    yunet : path, optional
        A YuNet ONNX file to find faces with, in place of the built-in finder.
    threshold : float, optional
        Flag scores above this; by default 0.5.
    false_alarm_rate : float, optional
        Or set the threshold that flags this share of clean subjects like those in training.

    Attributes
    ----------
    model : Model
        As given.
    threshold : float or None
        The one in use. None only if none was given and the model does not know its clean class.

    Raises
    ------
    ValueError
        If the threshold or the rate is out of range, both are given, or the YuNet file cannot be used.

    Examples
    --------
    >>> import skimage.data
    >>> import cosmofast as cf
    >>> detector = cf.Detector.load("makeup")
    >>> result = detector.detect(skimage.data.astronaut(), channel_order="rgb")
    >>> result.count, result.reason
    (1, None)
    """

    def __init__(
        self,
        model: Model,
        *,
        yunet: FilePath | None = None,
        threshold: float | None = None,
        false_alarm_rate: float | None = None,
    ) -> None:
        super().__init__(model, model.chosen_threshold(threshold, false_alarm_rate), yunet)

    @classmethod
    def load(
        cls,
        model: FilePath = "makeup",
        *,
        yunet: FilePath | None = None,
        threshold: float | None = None,
        false_alarm_rate: float | None = None,
    ) -> Self:
        """Open a bundled model by name, or a model file.

        Parameters
        ----------
        model : str or path
            ``"makeup"``, ``"lens"``, or a file from ``cosmofast train`` or `CosmeticClassifier.save`.
        yunet, threshold, false_alarm_rate : optional
            As in `Detector`.

        Returns
        -------
        Detector
            Ready to use; nothing is downloaded.

        Raises
        ------
        cosmofast.errors.ModelError
            If the file is missing, damaged, or from a newer version.
        """
        return cls(load_model(model), yunet=yunet, threshold=threshold, false_alarm_rate=false_alarm_rate)

    def detect(
        self,
        image: ImageSource,
        channel_order: str | None = None,
        *,
        cropped: bool = False,
        circles: Circles | None = None,
    ) -> Result:
        """Judge one image.

        Parameters
        ----------
        image : path, bytes, file object, Pillow image or array
            Bytes and file objects are encoded. An array has the shape (H, W), (H, W, 3) or (H, W, 4).
        channel_order : {"rgb", "bgr", "nv12", "yuyv"}, optional
            Needed for a colour array: ``"bgr"`` from OpenCV, ``"rgb"`` from most others. A camera's
            ``"nv12"`` has the shape (H * 3 / 2, W), and its ``"yuyv"`` (H, W, 2).
        cropped : bool
            The image is already the face or iris, so skip the search.
        circles : (pupil, iris), optional
            Each (x, y, r), in place of the built-in iris locator.

        Returns
        -------
        Result
            The verdict. A file that cannot be read, or a picture that cannot be judged, gets a reason.

        Raises
        ------
        cosmofast.errors.ImageError
            If an array is not an image.
        ValueError
            If a colour array has no ``channel_order``, or a face model is given circles.
        """
        return self._examine(image, channel_order, cropped, circles)[0]

    def inspect(
        self,
        image: ImageSource,
        channel_order: str | None = None,
        *,
        cropped: bool = False,
        circles: Circles | None = None,
    ) -> tuple[Result, Pixels | None, Detection | None]:
        """Judge one image, and also return what the model saw.

        Parameters
        ----------
        image, channel_order, cropped, circles : object
            As in `detect`.

        Returns
        -------
        result : Result
            As from `detect`.
        pixels : ndarray or None
            The upright image as uint8 RGB or grey, if it could be read.
        detection : object or None
            If a face or iris was found, its ``crop`` holds the aligned pixels.
        """
        result, frame, detection = self._examine(image, channel_order, cropped, circles)
        return (
            result,
            None if frame is None else (frame.decode(1) if frame.decode else frame).pixels,
            detection,
        )

    def _examine(
        self, image: ImageSource, channel_order: str | None, cropped: bool, circles: Circles | None
    ) -> tuple[Result, Frame | None, Detection | None]:
        frame = detection = None
        try:
            frame = read_or_refuse(image, channel_order, self.cropper.search_side)
            detection = self.cropper.cut(frame, cropped, circles)
            return self.verdict(self.outputs(detection), detection), frame, detection
        except Refusal as refusal:
            return refused(refusal, detection), frame, detection

    def detect_many(
        self, images: Iterable[ImageSource], channel_order: str | None = None, *, cropped: bool = False
    ) -> Iterator[Result]:
        """Judge each image, lazily, in order and with bounded memory.

        The work goes to threads, or to the backend of an enclosing ``joblib.parallel_config``, such as Dask.

        Parameters
        ----------
        images : iterable
            Of what `detect` takes.
        channel_order, cropped : optional
            As in `detect`, for every image.

        Returns
        -------
        iterator of Result
            One for each image.

        Raises
        ------
        TypeError
            If ``images`` is one file.
        """
        if is_encoded(images):
            raise TypeError("detect_many takes an iterable of images; for one, call detect")
        return batch_map(functools.partial(self.detect, channel_order=channel_order, cropped=cropped), images)

    def stream(
        self,
        channel_order: str | None = None,
        *,
        window: int = 10,
        min_size: float = 0.1,
        zone: Box | None = None,
    ) -> Stream:
        """Start following one camera's frames.

        Parameters
        ----------
        channel_order : {"rgb", "bgr", "nv12", "yuyv"}, optional
            As in `detect`, for every frame.
        window : int
            Verdicts are smoothed over this many frames, from 1 to 1,000.
        min_size : float
            Ignore faces narrower than this: a share of the frame's shorter side or, above 1, pixels.
        zone : (x, y, width, height), optional
            Ignore faces whose middle lies outside this box, in pixels.

        Returns
        -------
        Stream
            Give each frame to its `~Stream.update`.

        Raises
        ------
        ValueError
            If a setting is out of range.
        """
        return Stream(self, channel_order, window, min_size, zone)
