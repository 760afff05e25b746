"""From a picture to the crop that a model judges, for faces and irises alike."""

import dataclasses

import numpy as np

from .._imaging.frames import Frame
from .._imaging.quality import (
    check_exposure,
    check_focus,
    check_picture,
    check_width,
    measure,
)
from .._imaging.resampling import box_around, resize
from .._modality import Place
from .._models.recipe import Recipe
from .._types import Box, Circles, Doubles, Pixels
from ..errors import ImageError, Reason, Refusal

MIN_DECODED_WIDTH = 1.25  # of a face in a reduced JPEG, over its crop's size


@dataclasses.dataclass(eq=False, slots=True)
class Detection:
    crop: Pixels
    box: Box
    place: Place | None = None  # None if the whole picture is the crop
    count: int = 1  # of the faces in the picture
    fault: Refusal | None = None  # what the place itself found wrong
    reduction: int = 1  # of the frame that the place lies in; the box is in the picture's own pixels

    def crop_to_image(self) -> Doubles:
        """(2, 3)"""
        if self.place is not None:
            return np.reshape(self.place.crop_to_image(len(self.crop)), (2, 3)) * self.reduction
        across, down = self.box[2] / len(self.crop), self.box[3] / len(self.crop)
        return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])


class Cropper:
    """Cuts and checks the crops of one recipe."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._modality, self._size = recipe, recipe.modality, recipe.features.crop_size

    @property
    def search_side(self) -> int | None:
        """What a large JPEG may first be reduced to."""
        return self._modality.search_side if self.recipe.aligned else None

    def cut(self, frame: Frame, cropped: bool = False, circles: Circles | None = None) -> Detection:
        """Raises Refusal if there is nothing to cut. Of several faces, it takes the largest."""
        if cropped and not self.recipe.aligned:
            return self.cut_whole(frame)
        self.check_aligned()
        if circles is not None:
            return self.cut_at(frame, self._modality.place_circles(frame, circles))
        places = self._modality.locate(frame, cropped)
        if frame.decode and frame.reduction > 1:
            spare = places[0].width * frame.reduction / (MIN_DECODED_WIDTH * self._size) if places else 0
            if spare < frame.reduction:
                try:
                    frame = frame.decode(4 if spare >= 4 else 2 if spare >= 2 else 1)
                except ImageError as error:  # the file has changed meanwhile
                    raise Refusal(Reason.UNREADABLE, str(error)) from error
                return self.cut(frame, cropped)
        if not places:
            raise self.nothing_found(frame)
        return self.cut_at(frame, places[0], len(places))

    def check_aligned(self) -> None:
        if not self.recipe.aligned:
            raise Refusal(
                Reason.NEEDS_CROP,
                "this model was trained on pictures as they were framed, so it judges only others framed "
                "alike: pass those with cropped=True, or --cropped",
            )

    def nothing_found(self, frame: Frame) -> Refusal:
        message = f"no {self._modality.name} found"
        try:
            check_picture(frame.glimpse())
        except Refusal as cause:
            message += f": {cause}"
        return Refusal(Reason.NOT_FOUND, message)

    def cut_at(self, frame: Frame, place: Place, count: int = 1, checked: bool = True) -> Detection:
        (x, y), zoom = place.centre, frame.reduction
        # A reduced JPEG's last row and column may stand for a single pixel each.
        shape = (frame.shape[0] - 1) * zoom + 1, (frame.shape[1] - 1) * zoom + 1
        box = box_around((x + 0.5) * zoom - 0.5, (y + 0.5) * zoom - 0.5, place.width * zoom / 2, shape)
        crop = place.crop(frame, self._size)
        return Detection(crop, box, place, count, place.fault(frame, crop) if checked else None, zoom)

    def cut_whole(self, frame: Frame) -> Detection:
        return Detection(resize(frame.pixels, self._size), (0, 0, frame.shape[1], frame.shape[0]))

    def cut_known(self, frame: Frame) -> Detection:
        """Cut a crop that the caller vouches for: if nothing is recognised in it, as it is framed."""
        places = self._modality.locate(frame, cropped=True) if self.recipe.aligned else ()
        place = next((place for place in places if not place.is_hidden), None)
        return self.cut_at(frame, place, checked=False) if place else self.cut_whole(frame)

    def check(self, detection: Detection, planes: int | None = None) -> None:
        """Raise Refusal if the crop is too poor to judge, or to be judged by a model with so many planes."""
        crop, place, noun, measures = detection.crop, detection.place, self._modality.name, None
        if place is None:
            check_picture(crop)
        else:
            fault = detection.fault
            if fault and fault.reason == Reason.CUT_OFF:  # what is missing would pass for blur
                raise Refusal(*fault.args)
            check_width(max(detection.box[2:]), noun)
            measures = measure(crop)
            if planes == 1:  # no other picture in this light would do
                self.recipe.check_light(crop, planes, measures)
            check_exposure(measures.mean, measures.deviation, measures.white_share, noun)
            check_focus(measures, noun)
            if fault:
                raise Refusal(*fault.args)  # a copy, as a traceback would keep the frame alive
        if planes == 3 or (planes and not place):
            self.recipe.check_light(crop, planes, measures)

    def usable_circles(self, circles: Circles | None) -> Circles | None:
        """A table may list circles beside pictures that a face model is to judge."""
        return circles if self._modality.takes_circles else None
