"""From a picture to the crop that a model judges, for faces and irises alike."""

import dataclasses

import numpy as np

from .._imaging.quality import check_focus, check_picture, check_width, make_thumbnail
from .._imaging.resampling import resize
from .._modality import Place
from .._models.recipe import Recipe
from .._types import Affine, Box, Circles, Pixels
from ..errors import Reason, Refusal

NEEDS_COLOUR = "the image is grey or of one tint, and this model needs colour"


@dataclasses.dataclass(eq=False, slots=True)
class Detection:
    crop: Pixels
    box: Box
    place: Place | None = None  # None if the whole picture is the crop
    count: int = 1  # of the faces in the picture

    def crop_to_image(self) -> Affine:
        if self.place is not None:
            return self.place.crop_to_image(len(self.crop))
        across, down = self.box[2] / len(self.crop), self.box[3] / len(self.crop)
        return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])


class Cropper:
    """Cuts and checks the crops of one recipe."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._modality, self._size = recipe, recipe.modality, recipe.features.crop_size

    def cut(self, pixels: Pixels, cropped: bool = False, circles: Circles | None = None) -> Detection:
        """Raises Refusal if there is nothing to cut. Of several faces, it takes the largest."""
        if not self.recipe.aligned:
            if cropped:
                return self.cut_whole(pixels)
            raise Refusal(
                Reason.NEEDS_CROP,
                "this model was trained on pictures as they were framed, so it judges only others framed "
                "alike: pass those with cropped=True, or --cropped",
            )
        if circles is not None:
            return self.cut_at(pixels, self._modality.place_circles(pixels, circles))
        if places := self._modality.locate(pixels, cropped):
            return self.cut_at(pixels, places[0], len(places))
        message = f"no {self._modality.name} found"
        try:
            check_picture(pixels)
        except Refusal as cause:
            message += f": {cause}"
        raise Refusal(Reason.NOT_FOUND, message)

    def cut_at(self, pixels: Pixels, place: Place, count: int = 1) -> Detection:
        return Detection(place.crop(pixels, self._size), place.box(pixels.shape), place, count)

    def cut_whole(self, pixels: Pixels) -> Detection:
        return Detection(resize(pixels, self._size), (0, 0, pixels.shape[1], pixels.shape[0]))

    def cut_known(self, pixels: Pixels) -> Detection:
        """Cut a crop that the caller vouches for: if nothing is recognised in it, as it is framed."""
        places = self._modality.locate(pixels, cropped=True) if self.recipe.aligned else ()
        return self.cut_at(pixels, places[0]) if places else self.cut_whole(pixels)

    def check(self, detection: Detection, needs_colour: bool = False) -> None:
        """Raise Refusal if the crop is too poor to judge."""
        crop, noun, thumbnail = detection.crop, self._modality.name, None
        if detection.place is None:
            check_picture(crop)
        else:
            check_width(max(detection.box[2:]), noun)
            thumbnail = make_thumbnail(crop)
            check_picture(thumbnail, noun)
            check_focus(thumbnail, noun)
            self._modality.check(crop, thumbnail)
        if needs_colour and not self.recipe.shows_colour(crop, thumbnail):
            raise Refusal(Reason.NEEDS_COLOUR, NEEDS_COLOUR)

    def usable_circles(self, circles: Circles | None) -> Circles | None:
        """A table may list circles beside pictures that a face model is to judge."""
        return circles if self._modality.takes_circles else None
