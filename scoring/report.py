"""Self-contained HTML pages: no script, and nothing loaded from elsewhere."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from scoring import plots
from scoring.details import Chart, Details, Draws
from scoring.evaluation import Evaluation
from scoring.measures import Measure
from scoring.paper.methods import interval_rules
from scoring.paper.results import full_heading
from scoring.problems import Refused
from scoring.settings import Settings
from scoring.tasks import TASKS
lazy from scoring.keys import Key

STYLE = """
:root { color-scheme: light dark; background: Canvas; --rule: #8885; --soft: #8881; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h1 { line-height: 1.2; } h2 { margin-top: 2.5rem; } h3 { margin: 1.5rem 0 0; font-size: 1rem; }
p, li { max-width: 46rem; } h3 + p { margin: 0 0 .5rem; opacity: .8; font-size: .9rem; }
.headline { background: var(--soft); border-radius: .5rem; padding: 1rem 1.25rem; }
.headline strong { font-size: 2rem; margin: 0 .5rem; }
.grid { display: grid; gap: 1rem 2.5rem; }
.grid { grid-template-columns: repeat(auto-fill, minmax(min(100%, 26rem), 1fr)); }
.grid table { width: 100%; }
img { width: 100%; max-width: 36rem; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .75rem; text-align: right; border-bottom: 1px solid var(--rule); }
tr > :first-child { text-align: left; padding-left: 0; } td { white-space: nowrap; }
tbody th { font-weight: normal; }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(out: Path, key: Key, settings: Settings, entry: Any, seed: int = 0) -> None:
    task, summary = TASKS[key.task], key.summary()
    evaluation, measures = task.measure(key, settings, entry), task.measures(settings, summary)
    rules, body = task.rules(settings), []
    ranking = task.default_ranking(settings, summary)
    if ranking not in evaluation.metrics:  # an entry for dev alone
        ranking = ranking.replace("test_", "dev_", 1)
    for measure in measures:
        if measure.name == ranking and ranking in evaluation.metrics:
            draws = task.draws(key, settings, entry, ranking, seed)
            body.append(_headline(measure, evaluation, draws))
            rules += interval_rules(draws.drawn) if draws else []
    body += _listed("Warnings", [notice.text for notice in evaluation.warnings])
    body += _figures(evaluation, measures)
    body += _details(task.details(key, settings, entry))
    body += _listed("How the figures were computed", rules)
    try:
        out.write_text(_page(f"{task.title}: report", body), encoding="utf-8")
    except OSError as error:
        raise Refused(
            f"The report cannot be written to {out}: {error.strerror}. Choose another path."
        ) from None


def details_html(title: str, details: Details) -> str:
    return _page(title, _details(details))


def _page(title: str, body: Iterable[str]) -> str:
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        f"<title>{escape(title)}</title>\n<style>{STYLE}</style>",
        f"<main>\n<h1>{escape(title)}</h1>",
        *body,
        "</main>\n</html>\n",
    ]
    return "\n".join(lines)


def _headline(measure: Measure, evaluation: Evaluation, draws: Draws | None) -> str:
    value = measure.format(evaluation.metrics[measure.name])
    text = f"{escape(full_heading(measure))} <strong>{value}{measure.unit}</strong>"
    if draws:
        low, high = (measure.format(end) + measure.unit for end in (draws.low, draws.high))
        text += f" 95% interval: {low} to {high}, by drawing {escape(draws.drawn)}"
    return f'<p class="headline">{text}</p>'


def _figures(evaluation: Evaluation, measures: list[Measure]) -> list[str]:
    metrics, sd = evaluation.metrics, evaluation.sd
    groups: dict[str, list[list[str]]] = {}
    for measure in (measure for measure in measures if measure.name in metrics):
        spread = f" ± {measure.format(sd[measure.name])}" if measure.name in sd else ""
        row = [measure.heading, f"{measure.format(metrics[measure.name])}{spread} {measure.unit}"]
        groups.setdefault(measure.group or "Measure", []).append(row)
    value = "Mean ± SD" if sd else "Value"
    tables = [_table(group, [group, value], rows) for group, rows in groups.items()]
    return ['<h2>Figures</h2>\n<div class="grid">', *tables, "</div>"] if tables else []


def _details(details: Details) -> list[str]:
    body = _listed("Notes", details.notes)
    if details.charts:
        body += ['<h2>Plots</h2>\n<div class="grid">', *map(_chart, details.charts), "</div>"]
    if details.sheets:
        body.append("<h2>Tables</h2>")
    for sheet in details.sheets:
        body.append(f"<h3>{escape(sheet.title)}</h3>\n<p>{escape(sheet.caption)}</p>")
        body.append(_table(sheet.title, sheet.headings, sheet.rows))
    return body


def _chart(chart: Chart) -> str:
    source = "data:image/svg+xml;base64," + base64.b64encode(plots.svg(chart)).decode()
    described = escape(f"{chart.title}: {chart.y.title} against {chart.x.title}")
    return (
        f"<section><h3>{escape(chart.title)}</h3><p>{escape(chart.caption)}</p>"
        f'<img alt="{described}" src="{source}"></section>'
    )


def _table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    body = "\n".join(
        f'<tr><th scope="row">{escape(name)}</th>'
        + "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        + "</tr>"
        for name, *cells in rows
    )
    return (
        f'<div class="table" tabindex="0" role="group" aria-label="{escape(title)}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table></div>"
    )


def _listed(heading: str, items: list[str]) -> list[str]:
    lines = (f"<li>{escape(item)}</li>" for item in items)
    return [f"<h2>{heading}</h2>\n<ul>", *lines, "</ul>"] if items else []
