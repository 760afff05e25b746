"""Dividing a stream's frames among the people who come, and settling one decision for each."""

import collections
import dataclasses
import functools
import itertools
import math
from typing import NamedTuple

from .._modality import Place
from .._models.model_file import model_hash
from .._types import Floats, Label
from ..errors import Reason
from .cropping import Detection
from .judge import Judge
from .looks import changes
from .result import Result

SETTLE_FRAMES = 5  # judged ones, before there is a decision
MAX_GAP = 20  # frames without the subject, as behind a hand, that a visit outlasts
TAKEOVER_FRAMES = 3  # in a row of someone else, after which the visit is theirs
MAX_MOVE = 0.6  # from one sighting to the next, in the subject's widths
MAX_GROWTH = 1.3
# Of the half of a look that changed least, as a hand or a blink leaves the other alone. Two people lie above.
MAX_CHANGE = 0.3
MAX_CHANGE_IN_VIEW = 0.42  # if it never left and its label is the same: a hand can shift the whole crop
_LOOKS_KEPT = 12


@dataclasses.dataclass(frozen=True)
class Visit:
    """One person's stay at the camera, and the decision on it.

    Attributes
    ----------
    id : int
        Counted from 1 in each stream.
    start, end : float
        When they were first and last seen, in seconds: the frames' timestamps, or else Unix time.
    frames : int
        How many of their frames were judged.
    label : str, number, bool or None
        The decision; None until it is settled.
    score : float or None
        The decision's score.
    clean : bool
        True only if the decision is no cosmetic, and, while the visit lasts, the last frame agrees.
    reason : cosmofast.errors.Reason or None
        Why there is no decision: ``too_brief``, or the commonest reason for refusing their frames.
    threshold : float or None
        The detector's.
    model : str
        The SHA-256 of the model's file.
    regions : dict
        The decision's score for each region, as in `Result`.
    """

    id: int
    start: float
    end: float
    frames: int
    label: Label | None
    score: float | None
    clean: bool
    reason: Reason | None
    threshold: float | None
    model: str
    regions: dict[str, float] = dataclasses.field(default_factory=dict, hash=False)

    @property
    def settled(self) -> bool:
        """Whether there is a decision. A cosmetic that shows later still overturns a clean one."""
        return self.label is not None


class Sighting(NamedTuple):
    """The subject of one frame."""

    seconds: float
    detection: Detection
    look: Floats
    outputs: list[float] | None  # the frame's own
    result: Result  # the stream's, smoothed


def is_near(place: Place | None, other: Place | None) -> bool:
    """Whether one could have moved to the other."""
    if place is None or other is None:
        return False
    small, large = sorted((place.width, other.width))
    return large < MAX_GROWTH * small and math.dist(place.centre, other.centre) < MAX_MOVE * large


class _Stay:
    """What is kept of one person's sightings. It does not grow with their number."""

    def __init__(self, first: Sighting) -> None:
        self.start, self.last = first.seconds, first
        self.seen = self.judged = self._flagged_run = 0
        self.totals: list[float] = []
        self.refusals = collections.Counter[Reason]()
        self.worst: Result | None = None  # of a cosmetic that showed for long enough to count by itself
        self._looks = collections.deque[Floats](maxlen=_LOOKS_KEPT)
        self.add(first)

    def add(self, sighting: Sighting) -> None:
        self.last, self.seen, result = sighting, self.seen + 1, sighting.result
        if sighting.outputs is None:
            self.refusals[result.reason or Reason.NO_SCORE] += 1
            return
        if self.judged % SETTLE_FRAMES == 0:
            self._looks.appendleft(sighting.look)
        self.judged += 1
        self.totals = list(map(sum, itertools.zip_longest(self.totals, sighting.outputs, fillvalue=0.0)))
        self._flagged_run = 0 if result.clean else self._flagged_run + 1
        if self._flagged_run >= SETTLE_FRAMES and (
            not self.worst or (result.score or 0) > (self.worst.score or 0)
        ):
            self.worst = result

    def claims(self, sighting: Sighting, gap: int = 0) -> bool:
        near = is_near(self.last.detection.place, sighting.detection.place)
        if near and (sighting.outputs is None or not self.judged):
            return True  # a covered face says nothing of whose it is
        looks = itertools.chain([self.last.look], self._looks)
        in_view = near and not gap and sighting.result.label == self.last.result.label
        most = MAX_CHANGE_IN_VIEW if in_view else MAX_CHANGE
        # Someone elsewhere in the frame must match in both halves.
        return any((min if near else max)(changes(sighting.look, look)) < most for look in looks)


class Visits:
    def __init__(self, judge: Judge) -> None:
        self._judge, self._count, self._gap = judge, 0, 0
        self._stay: _Stay | None = None
        self._rival: _Stay | None = None
        self.ended: Visit | None = None  # by the last call

    @functools.cached_property
    def _hash(self) -> str:
        return model_hash(self._judge.model)

    @property
    def current(self) -> Visit | None:
        if self._stay is None:
            return None
        visit = self._decide(self._stay, final=False)
        if self._rival:  # it is not yet known whose visit this is
            return dataclasses.replace(
                visit, label=None, score=None, clean=False, reason=Reason.TOO_BRIEF, regions={}
            )
        return dataclasses.replace(
            visit, clean=visit.clean and not self._gap and self._stay.last.result.clean
        )

    def update(self, sighting: Sighting | None) -> None:
        self.ended = None
        if sighting is None:
            self._gap += 1
            if self._gap > MAX_GAP:
                self.close()
            return
        place, is_among_others = sighting.detection.place, sighting.detection.count > 1
        if (
            place
            and place.is_doubtful
            and is_among_others
            and not (self._stay and self._stay.claims(sighting))
        ):
            self._gap = 1  # nobody passes meanwhile, but it starts no visit and ends none
            return
        if self._stay is None:
            self._stay, self._count = _Stay(sighting), self._count + 1
        elif self._stay.claims(sighting, self._gap):
            self._stay.add(sighting)
            self._rival = None
        else:
            self._challenge(sighting)
        self._gap = 0

    def _challenge(self, sighting: Sighting) -> None:
        """A passing hand looks different in each frame, and another person the same."""
        if self._rival and self._rival.claims(sighting):
            self._rival.add(sighting)
        else:
            self._rival = _Stay(sighting)
        if (rival := self._rival).seen >= TAKEOVER_FRAMES:
            self.close()
            self._stay, self._count = rival, self._count + 1

    def close(self) -> None:
        self.ended = self._decide(self._stay, final=True) if self._stay else None
        self._stay = self._rival = None

    def _decide(self, stay: _Stay, final: bool) -> Visit:
        result = Result(reason=Reason.TOO_BRIEF)
        if stay.judged:
            mean = self._judge.verdict([total / stay.judged for total in stay.totals], stay.last.detection)
            # A short visit is enough to flag, but not to pass.
            if stay.judged >= SETTLE_FRAMES or (final and not mean.clean):
                result = stay.worst if mean.clean and stay.worst else mean
        if result.reason and stay.refusals.total() > stay.judged:
            result = Result(reason=stay.refusals.most_common(1)[0][0])
        verdict = result.label, result.score, result.clean, result.reason
        return Visit(
            self._count,
            stay.start,
            stay.last.seconds,
            stay.judged,
            *verdict,
            self._judge.threshold,
            self._hash,
            result.regions,
        )
