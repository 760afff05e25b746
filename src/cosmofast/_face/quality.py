"""Refusing an aligned face that does not show what makeup is judged by."""

from .._imaging.quality import Measures
from .aligner import AlignedFace
from .geometry import Landmarks

# An eye's mean and deviation over the cheeks' mean. Eye shadow may be as dark, but leaves the whites.
MIN_EYE_LIGHT, MIN_EYE_CONTRAST = 0.22, 0.09
MIN_MOUTH_LIGHT = 0.3  # over the nose
MIN_LIP_REDNESS = -0.03
MIN_OWN_COLOUR, MIN_OWN_COLOUR_SHARE = 2.5, 0.08  # in levels, and over the face's contrast
MAX_EYES_COVERED, MAX_MOUTH_COVERED = -0.5, 0.5  # the aligner's log-odds
MIN_MARGIN = 0.08  # of the eyes and the mouth's corners inside the picture, in eye distances


def eyes_are_covered(face: AlignedFace, measures: Measures) -> bool:
    """As by sunglasses."""
    cheeks = measures.cheek_light
    return face.eyes_covered > MAX_EYES_COVERED or (
        measures.eye_light < MIN_EYE_LIGHT * cheeks and measures.eye_contrast < MIN_EYE_CONTRAST * cheeks
    )


def mouth_is_covered(face: AlignedFace, measures: Measures) -> bool:
    """The aligner sees no colour, so it is helped with a mask that is black, or less red than skin."""
    return (
        face.mouth_covered > MAX_MOUTH_COVERED
        or measures.mouth_light < MIN_MOUTH_LIGHT * measures.nose_light
        or measures.lip_redness < MIN_LIP_REDNESS
    )


def is_cut_off(landmarks: Landmarks, size: float, image_shape: tuple[int, ...]) -> bool:
    xs, ys = landmarks[::2], landmarks[1::2]
    return min(*landmarks, image_shape[1] - 1 - max(xs), image_shape[0] - 1 - max(ys)) < MIN_MARGIN * size


def is_tinted(measures: Measures) -> bool:
    """Whether the colours only follow the brightness, as in sepia or from a near-infrared camera."""
    return measures.own_colour < min(MIN_OWN_COLOUR, MIN_OWN_COLOUR_SHARE * measures.face_contrast)
