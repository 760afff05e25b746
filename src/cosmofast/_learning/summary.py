"""An evaluation's verdicts, summed up as a whole and by group."""

import collections
import dataclasses
import functools
from collections.abc import Mapping
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from .crops import CropSet
from .rates import RATES, Trial, intervals, rates

Groups = Mapping[str, Mapping[str, str]]
"""For each column, the group of each sample's path."""


class Rate(TypedDict):
    """A percentage over the splits."""

    mean: float
    std: float | None
    interval: list[float]  # of 95%
    splits: list[float]


class ClassRates(TypedDict):
    images: int  # that were judged
    error: float | None  # the percentage of those flagged, if it is the clean class, or else passed
    refused: int
    refused_share: float  # as a percentage of all its images


class GroupRates(TypedDict):
    """Over all splits together."""

    images: int
    refused: int
    refused_share: float
    cr: float | None
    far: float | None
    frr: float | None
    ter: float | None
    eer: float | None
    auc: float | None


class Summary(TypedDict):
    """What `evaluate --json` prints. A rate is None without the classes that it needs."""

    scheme: str
    modality: str
    images: int
    refused: int
    subjects: int | None
    splits: int
    cr: Rate | None
    far: Rate | None
    frr: Rate | None
    ter: Rate | None
    eer: Rate | None
    labels: list[str]
    confusion: list[list[int]]
    classes: dict[str, ClassRates]
    auc: Rate | None
    reasons: dict[str, int]  # of the refusals
    groups: dict[str, dict[str, GroupRates]]  # by column, then by its value


@dataclasses.dataclass(frozen=True, eq=False)
class Evaluation:
    data: CropSet
    scheme: str
    labels: list[str]
    clean: int
    trials: list[Trial]

    @functools.cached_property
    def pooled(self) -> Trial:
        return Trial(*map(np.concatenate, zip(*self.trials, strict=True)))

    def confusion(self) -> NDArray[np.int64]:
        """Counts over all trials: a row for each true label, a column for each verdict."""
        counts = np.zeros((len(self.labels),) * 2, np.int64)
        np.add.at(counts, (self.pooled.truths, self.pooled.choices), 1)
        return counts

    def summary(self, groups: Groups | None = None) -> Summary:
        """Each rate's mean and standard deviation over the trials, and its 95% interval."""
        by_trial = np.array([rates(trial, self.clean) for trial in self.trials])
        known = (
            intervals(self.pooled, self.clean, self.data.people[self.pooled.rows])
            if self.data.samples
            else {}
        )
        cr, far, frr, ter, eer, auc = (
            Rate(
                mean=float(values.mean()),
                std=float(values.std(ddof=1)) if len(values) > 1 else None,
                interval=known[name],
                splits=values.tolist(),
            )
            if name in known
            else None
            for name, values in zip(RATES, by_trial.T, strict=True)
        )
        return {
            "scheme": self.scheme,
            "modality": self.data.recipe.modality.name,
            "images": len(self.data.samples),
            "refused": len(self.data.refused),
            "subjects": len(np.unique(self.data.people))
            if self.data.samples and self.data.has_subjects
            else None,
            "splits": len(self.trials),
            "cr": cr,
            "far": far,
            "frr": frr,
            "ter": ter,
            "eer": eer,
            "labels": self.labels,
            "confusion": self.confusion().tolist(),
            "classes": self._by_class(),
            "auc": auc,
            "reasons": dict(
                collections.Counter(str(each.reason) for _, each in self.data.refused).most_common()
            ),
            "groups": {column: self._by_group(values) for column, values in (groups or {}).items()},
        }

    def _by_class(self) -> dict[str, ClassRates]:
        refusals, found = collections.Counter(sample.label for sample, _ in self.data.refused), {}
        for index, (label, counts) in enumerate(zip(self.labels, self.confusion().tolist(), strict=True)):
            images, refused = int(np.sum(self.data.labels == label)), refusals[label]
            if images or refused:
                errors = sum(counts) - counts[index] if index == self.clean else counts[self.clean]
                error, share = (
                    100 * errors / sum(counts) if any(counts) else None,
                    100 * refused / (images + refused),
                )
                found[label] = ClassRates(images=images, error=error, refused=refused, refused_share=share)
        return found

    def _by_group(self, group_of: Mapping[str, str]) -> dict[str, GroupRates]:
        judged = [group_of[sample.path] for sample in self.data.samples]
        images = collections.Counter(judged)
        refusals = collections.Counter(group_of[sample.path] for sample, _ in self.data.refused)
        members, found = collections.defaultdict(list), {}
        for index, row in enumerate(self.pooled.rows):
            members[judged[row]].append(index)
        for group in sorted(images | refusals):
            own = rates(self.pooled.only(np.array(members[group], np.intp)), self.clean)
            cr, far, frr, ter, eer, auc = (None if np.isnan(rate) else rate for rate in own)
            share = 100 * refusals[group] / (images[group] + refusals[group])
            found[group] = GroupRates(
                images=images[group], refused=refusals[group], refused_share=share,
                cr=cr, far=far, frr=frr, ter=ter, eer=eer, auc=auc,
            )  # fmt: skip
        return found


def group_table(column: str, groups: Mapping[str, GroupRates]) -> list[list[str]]:
    """With its header first."""
    rows = [[column, "images", "refused %", "CR", "FAR", "FRR", "AUC"]]
    for group, own in groups.items():
        shares = (own["refused_share"], own["cr"], own["far"], own["frr"], own["auc"])
        cells = ("-" if share is None else f"{share:.1f}" for share in shares)
        rows.append([group or "(none)", f"{own['images']:,}", *cells])
    return rows
