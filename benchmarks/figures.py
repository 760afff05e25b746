"""What the measurements of accuracy share."""

from collections.abc import Iterable, Sequence

import numpy as np

from cosmofast._models.model import Model
from cosmofast._types import Array, Doubles, Pixels


def table(title: str, header: Sequence[str], rows: dict[str, Sequence[float]]) -> None:
    print(f"\n{title}\n\n| | {' | '.join(header)} |\n{'|---' * (len(header) + 1)}|")
    for name, values in rows.items():
        cells = (f"{each:.1f}" if isinstance(each, float) else f"{each:,}" for each in values)
        print(f"| {name} | {' | '.join(cells)} |")


def percent(outcomes: Iterable[object]) -> float:
    return 100 * float(np.mean([bool(each) for each in outcomes] or np.nan))


def score(model: Model, crop: Pixels) -> float:
    return model.decide(model.outputs(crop))[1]


def rates(scores: Doubles, makeup: Array) -> tuple[float, float, float]:
    """Balanced accuracy, false alarms and misses. An image without a verdict, NaN, counts as an error."""
    alarms, misses = percent(~(scores[~makeup] <= 0.5)), percent(~(scores[makeup] > 0.5))
    return 100 - (alarms + misses) / 2, alarms, misses
