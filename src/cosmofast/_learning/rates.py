"""Error rates, and how far they can be trusted.

A cosmetic is the attack. As in ISO/IEC 30107-3, FAR (APCER) is the share of images passed as clean for the
kind of cosmetic that passes most, and FRR (BPCER) the share of clean images flagged. CR is accuracy, and TER
is FAR + FRR. All are percentages, and NaN without the classes that they need.
"""

from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from .._types import Array, Doubles, Indices

RateName = Literal["cr", "far", "frr", "ter", "eer", "auc"]
RATES: tuple[RateName, ...] = ("cr", "far", "frr", "ter", "eer", "auc")
MEANINGS = {
    "cr": "images given the right label",
    "far": "misses: cosmetics passed as clean, for the kind that passes most (APCER)",
    "frr": "false alarms: clean images flagged (BPCER)",
    "ter": "FAR + FRR",
    "eer": "either error, at the threshold where they are equal",
    "auc": "the chance that a cosmetic scores above a clean image",
}
RESAMPLES = 400


class Trial(NamedTuple):
    """The verdicts on some rows of a set. Truths and choices index the labels."""

    rows: Indices
    truths: Indices
    choices: Indices
    scores: Doubles

    def only(self, chosen: Array) -> "Trial":
        return Trial._make(column[chosen] for column in self)


def rates(trial: Trial, clean: int, weights: Array | None = None) -> list[float]:
    """In the order of RATES."""
    weights = np.ones(len(trial.rows)) if weights is None else weights
    totals, passed = (
        np.bincount(trial.truths, each, clean + 1) for each in (weights, weights * (trial.choices == clean))
    )
    far = max(
        (passed[kind] / totals[kind] for kind in np.flatnonzero(totals) if kind != clean), default=np.nan
    )
    frr = 1 - passed[clean] / totals[clean] if totals[clean] else np.nan
    cr = np.average(trial.truths == trial.choices, weights=weights) if totals.any() else np.nan
    eer = auc = np.nan
    if np.isfinite(far + frr):
        flagged = _flagged(trial, clean, weights)
        frrs, fars = _curve(flagged, clean)
        eer, caught = np.interp(0, frrs - fars, frrs), flagged.sum(axis=0) - flagged[clean]
        auc = np.diff(frrs) @ (caught[1:] + caught[:-1]) / 2 / caught[-1]
    return [100 * float(rate) for rate in (cr, far, frr, far + frr, eer, auc)]


def error_curve(trial: Trial, clean: int) -> tuple[Doubles, Doubles]:
    """FRR, rising, and FAR, falling, as fractions, at every threshold."""
    return _curve(_flagged(trial, clean, np.ones(len(trial.rows))), clean)


def _flagged(trial: Trial, clean: int, weights: Array) -> Doubles:
    """(classes, thresholds), from the highest threshold down."""
    ranks = np.unique(-trial.scores, return_inverse=True)[1]
    counts = np.zeros((trial.truths.max(initial=clean) + 1, ranks.max() + 2))
    np.add.at(counts, (trial.truths, ranks + 1), weights)
    return counts.cumsum(axis=1)


def _curve(flagged: Doubles, clean: int) -> tuple[Doubles, Doubles]:
    totals = flagged[:, -1]
    attacks = (np.arange(len(totals)) != clean) & (totals > 0)
    return flagged[clean] / totals[clean], 1 - (flagged[attacks] / totals[attacks, None]).min(axis=0)


def intervals(trial: Trial, clean: int, people: Indices) -> dict[RateName, list[float]]:
    """Of 95%, for the rates that there are. People are resampled, since one person's images err together."""
    people, rng = np.unique(people, return_inverse=True)[1], np.random.default_rng(0)
    count, is_clean = people.max(initial=0) + 1, trial.truths == clean
    resampled = [rates(trial, clean)]
    for _ in range(RESAMPLES):
        resampled.append(
            rates(trial, clean, np.bincount(rng.integers(count, size=count), minlength=count)[people])
        )

    # The images that each rate rests on. Any kind of cosmetic could be the worst, so the rarest counts.
    kinds = [trial.truths == kind for kind in np.unique(trial.truths[~is_clean])]
    parts = {
        "far": min(kinds, key=lambda kind: len(np.unique(people[kind])), default=~is_clean),
        "frr": is_clean,
    }
    found = {}
    for name, values in zip(RATES, np.transpose(resampled), strict=True):
        if np.isfinite(values[0]):
            whole, part = 200 if name == "ter" else 100, parts.get(name, np.ones_like(is_clean))
            sizes = len(np.unique(people[part])), len(np.unique(trial.rows[part]))
            ends = share_interval(min(values[0] / whole, 1), np.nanvar(values / whole), *sizes)
            found[name] = [whole * end for end in ends]
    return found


def share_interval(share: float, variance: float, people: int, images: int) -> tuple[float, float]:
    """Korn and Graubard's 95% interval: Clopper and Pearson's, for as many trials as the variance implies.

    Where nobody errs there is no variance, and each person counts as one trial.
    """
    size = float(people)
    if variance > 1e-12 and people > 1:
        few_people = (special.stdtrit(images - 1, 0.975) / special.stdtrit(people - 1, 0.975)) ** 2
        size = min(max(few_people * share * (1 - share) / variance, people), images)
    hits, misses = size * share, size * (1 - share)
    low = special.betaincinv(hits, misses + 1, 0.025) if hits > 0 else 0
    high = special.betaincinv(hits + 1, misses, 0.975) if misses > 0 else 1
    return float(low), float(high)
