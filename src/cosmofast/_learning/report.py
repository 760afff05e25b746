"""An evaluation as one self-contained HTML page."""

import base64
import io
from collections.abc import Iterable
from html import escape

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy.special import ndtri

from .._support.text import printable
from .rates import MEANINGS, RATES, error_curve
from .summary import Evaluation, Summary, group_table

MAX_MISTAKES = 24
MAX_REFUSALS = 50

_DET_TICKS = np.array([0.1, 0.5, 2, 5, 10, 20, 40, 60])
_STYLE = """
body { font: 16px/1.45 system-ui, sans-serif; color: #1d2430; max-width: 60rem; margin: 2rem auto;
       padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal }
th, td { padding: .35rem .8rem; border-bottom: 1px solid #d5dae2; text-align: left }
.scrolls { overflow-x: auto }
.plots img { width: 29rem; max-width: 100% }
.mistakes { display: grid; grid-template-columns: repeat(auto-fill, minmax(8.5rem, 1fr)); gap: 1rem }
figure { margin: 0; font-size: .8rem }
figure img { width: 100% }
small { color: #596273; font-size: inherit }
"""


def html_report(evaluation: Evaluation, summary: Summary, title: str) -> str:
    people = (
        f"{summary['subjects']:,} people"
        if summary["subjects"]
        else "unknown people (no subject ids, so one person may be in both training and test)"
    )
    protocol = f"{summary['splits']} half-and-half splits" if summary["splits"] > 1 else "one test"
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>cosmofast: {_text(title)}</title>
<style>{_STYLE}</style>
<h1>Evaluation of {_text(title)}</h1>
<p>The {summary["scheme"]} scheme on {summary["images"]:,} {summary["modality"]} images of {people};
{protocol}. Images refused, and in no figure below: {summary["refused"]:,}.</p>
{_rates(summary)}
<p><small>APCER and BPCER are the names in ISO/IEC 30107-3.
Intervals allow for one person's images erring together.</small></p>
<div class="plots">{_det_curve(evaluation) if summary["eer"] else ""} {_histograms(evaluation)}</div>
{_groups(summary)}
<h2>Confusion matrix</h2>
{_confusion(summary, evaluation.clean)}
<h2>Worst mistakes</h2>
{_mistakes(evaluation)}
{_refusals(evaluation)}
</html>
"""


def _text(value: object) -> str:
    return escape(printable(str(value)))


def _table(header: Iterable[object], rows: Iterable[Iterable[object]]) -> str:
    head = "".join(f"<th>{_text(cell)}</th>" for cell in header)
    body = "".join(f"<tr>{''.join(f'<td>{_text(cell)}</td>' for cell in row)}</tr>\n" for row in rows)
    return f'<div class="scrolls"><table><tr>{head}</tr>\n{body}</table></div>'


def _rates(summary: Summary) -> str:
    rows = []
    for name in RATES:
        title, meaning, rate = name.upper(), MEANINGS[name], summary[name]
        if rate is None:
            continue
        spread = "" if rate["std"] is None else f" ± {rate['std']:.1f}"
        rows.append(
            (title, f"{rate['mean']:.1f}{spread}", "{:.1f} to {:.1f}".format(*rate["interval"]), meaning)
        )
    return _table(("Rate", "Percent", "95% interval", "Meaning"), rows)


def _groups(summary: Summary) -> str:
    tables = (group_table(column, groups) for column, groups in summary["groups"].items())
    return "".join(f"<h2>By {_text(header[0])}</h2>{_table(header, rows)}" for header, *rows in tables)


def _confusion(summary: Summary, clean: int) -> str:
    rows = [
        (
            label,
            *counts,
            f"{'BPCER' if index == clean else 'APCER'} {own['error']:.1f}%",
            f"{own['refused_share']:.1f}%",
        )
        for index, (label, counts) in enumerate(zip(summary["labels"], summary["confusion"], strict=True))
        if any(counts) and (own := summary["classes"][label])
    ]
    return _table(
        ("True label", *(f"Judged {label}" for label in summary["labels"]), "Error", "Refused"), rows
    )


def _embedded(data: io.BytesIO, kind: str, description: str) -> str:
    encoded = base64.b64encode(data.getvalue()).decode()
    return f'<img alt="{description}" src="data:image/{kind};base64,{encoded}">'


def _plot(figure: Figure, description: str) -> str:
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=150)
    return _embedded(data, "png", description)


def _det_curve(evaluation: Evaluation) -> str:
    figure = Figure((5, 4), layout="constrained")
    axes = figure.subplots()
    ticks = ndtri(_DET_TICKS / 100)
    for trial, colour in [
        *((trial, "#c9d3e3") for trial in evaluation.trials),
        (evaluation.pooled, "#1f4e9c"),
    ]:
        curve = np.clip(error_curve(trial, evaluation.clean), _DET_TICKS[0] / 100, 0.999)
        axes.plot(*ndtri(curve), color=colour)
    axes.axline((0, 0), slope=1, color="grey", linestyle=":", linewidth=1)
    limits, names = (ticks[0] - 0.05, ticks[-1]), [f"{tick:g}" for tick in _DET_TICKS]
    axes.set(xticks=ticks, yticks=ticks, xticklabels=names, yticklabels=names, xlim=limits, ylim=limits)
    axes.set(
        title="DET curve", xlabel="Clean images flagged, BPCER (%)", ylabel="Cosmetics passed, APCER (%)"
    )
    axes.grid(alpha=0.3)
    return _plot(figure, "DET curve")


def _histograms(evaluation: Evaluation) -> str:
    figure = Figure((5, 4), layout="constrained")
    axes, pooled = figure.subplots(), evaluation.pooled
    if not len(shown := np.unique(pooled.truths)):
        return ""
    bars = [
        axes.stairs(*np.histogram(pooled.scores[pooled.truths == truth], 25, (0, 1)), fill=True, alpha=0.6)
        for truth in shown
    ]
    names = [printable(evaluation.labels[truth]) for truth in shown]
    for text in axes.legend(bars, names, loc="upper center").get_texts():
        text.set_parse_math(False)
    axes.set(title="Scores by true label", xlabel="Score", ylabel="Verdicts")
    return _plot(figure, "Histograms of the scores")


def _mistakes(evaluation: Evaluation) -> str:
    pooled, figures = evaluation.pooled, dict[int, str]()
    wrong = np.flatnonzero(pooled.truths != pooled.choices)
    badness = np.where(pooled.truths == evaluation.clean, pooled.scores, 1 - pooled.scores)
    for index in wrong[np.argsort(-badness[wrong], kind="stable")]:
        row, truth, choice, score = (column[index] for column in pooled)
        if row not in figures and len(figures) < MAX_MISTAKES:
            data = io.BytesIO()
            Image.fromarray(evaluation.data.crops[row]).save(data, "JPEG", quality=90)
            figures[row] = (
                f"<figure>{_embedded(data, 'jpeg', 'The crop that was judged')}<figcaption>"
                f"<b>{_text(evaluation.labels[truth])}</b>, judged {_text(evaluation.labels[choice])} "
                f"({score:.2f})<br><small>{_text(evaluation.data.samples[row].path)}</small></figcaption></figure>"
            )
    if not figures:
        return "<p>None.</p>"
    warning = "<p>These are biometric images: share this page with care.</p>"
    return f'{warning}<div class="mistakes">{"".join(figures.values())}</div>'


def _refusals(evaluation: Evaluation) -> str:
    refused = evaluation.data.refused
    if not refused:
        return ""
    more = f"<p>And {len(refused) - MAX_REFUSALS:,} more.</p>" if len(refused) > MAX_REFUSALS else ""
    rows = [(sample.path, reason) for sample, reason in refused[:MAX_REFUSALS]]
    return f"<h2>Refused images</h2>{_table(('Path', 'Reason'), rows)}{more}"
