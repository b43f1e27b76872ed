"""What ``netgraph fit`` prints: for people, or as JSON for scripts."""

from __future__ import annotations

import json
import math
from typing import Any

from netgraph.cli.fit.result_folder import ResultFolder
from netgraph.cli.terminal import show, show_table, tell
from netgraph.learning.validation import Score
from netgraph.visual.report.contents import Report, Table, count_weights

_LONGEST_FORMULA_SHOWN = 12  # Lines.
_MOST_ROWS = 12  # Of a table that the report has whole.


def show_text(report: Report, folder: ResultFolder) -> None:
    for verdict in report.verdicts:
        show(f"{verdict.headline}\n{verdict.evidence}\n")
    for label, text in report.facts():
        show(f"{label + ':':8} {text}")
    for note in report.notes:
        show(f"Note:    {note}")
    show_table(report.error_table(), labels=2)
    _show_rows(report.range_table(), _MOST_ROWS)
    _show_rows(report.parameter_table())
    _show_rows(report.correlation_table(), _MOST_ROWS)
    _show_rows(report.size_table(_MOST_ROWS))
    if report.sizes:
        show(f"Each size is a model of its own: {folder.path / 'sizes' / 'N.json'}, for N neurons.")
    if report.formula.count("\n") <= _LONGEST_FORMULA_SHOWN:
        show(f"\n{report.formula.rstrip()}")
    show(
        f"\nWrote model.json, formula.txt, forward.svg and dual.svg in {folder.path}.\n"
        f"Open {folder.path / 'report.html'}"
    )


def _show_rows(table: Table, most: int | None = None) -> None:
    head, *rows = table
    if rows:
        show_table([head, *rows[:most]])
    if more := len(rows) - len(rows[:most]):
        show(f"The report has {more:,} more.")


def show_json(report: Report, folder: ResultFolder) -> None:
    """Print one object, in which a number that is not finite is null."""
    columns = report.columns
    facts = report.facts()[:2] + (columns.facts() if columns else [])
    tell(*(f"{label}: {text}" for label, text in facts))
    tell(*map(str, report.verdicts))
    scores = zip(("fitted", "unseen", "last_value", "free_run"), report.scores, strict=False)
    errors = {key: _errors(score) for key, score in [*scores, ("mean", report.mean_baseline)]}
    correlations, chi_square = report.correlations, report.reduced_chi_square
    results: dict[str, Any] = {
        "inputs": report.inputs,
        "targets": report.targets,
        "rows_left_out": report.left_out,
        "columns_left_out": columns.left_out if columns else {},
        "meanings": columns.saved().get("meanings", {}) if columns else {},
        "model": report.model,
        "weights": count_weights(report.net),
        "stopped": report.reason,
        "errors": errors,
        "parameters": {
            name: {"value": value, "standard_error": _number(error)}
            for name, value, error in report.parameters
        },
        "sizes": [
            {
                "neurons": int(size.neurons),
                "weights": int(size.weights),
                "rms": _number(size.rms),
                "estimated_unseen_rms": _number(size.estimated_rms),
                "chosen": bool(size.chosen),
                "rms_by_target": [*map(_number, report.size_errors[k])]
                if report.size_errors
                else [],
            }
            for k, size in enumerate(report.sizes)
        ],
        "formula": report.formula,
        "notes": report.notes,
        "folder": str(folder.path),
        "verdicts": [
            {"text": str(verdict), "beats_baselines": verdict.beats_baselines}
            for verdict in report.verdicts
        ],
        "family": report.family,
        "ranges": report.ranges,
        "outlier_lines": report.outlier_lines,
        "reduced_chi_square": None
        if chi_square is None or report.relative
        else _number(chi_square),
        "correlations": None
        if correlations is None
        else [[*map(_number, r)] for r in correlations],
        "formula_text": report.formula_text,
        "matched": report.matched,
    }
    print(json.dumps(results, indent=1))


def _errors(score: Score) -> dict[str, Any]:
    return {
        "label": score.label,
        "rows": len(score.targets),
        "rms": [*map(_number, score.rms)],
        "largest": [*map(_number, score.largest)],
    }


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
