"""What ``netgraph fit`` prints: for people, or as JSON for scripts."""

from __future__ import annotations

import json
import math
from typing import Any

from netgraph.cli.fit.result_folder import ResultFolder
from netgraph.cli.terminal import show, show_table, tell
from netgraph.visual.report.contents import Report

_LONGEST_FORMULA_SHOWN = 12  # Lines.


def show_text(report: Report, folder: ResultFolder) -> None:
    for label, text in report.facts():
        show(f"{label + ':':9}{text}")
    for note in report.notes:
        show(f"Note:    {note}")
    show_table(report.error_table(), labels=2)
    for table in (report.parameter_table(), report.size_table(most=12)):
        if len(table) > 1:
            show_table(table)
    if report.sizes:
        show(f"Each size is a model of its own: {folder.path / 'sizes' / 'N.json'}, for N neurons.")
    if report.formula.count("\n") <= _LONGEST_FORMULA_SHOWN:
        show(f"\n{report.formula.rstrip()}")
    show(
        f"\nWrote model.json, formula.txt, forward.svg and dual.svg in {folder.path}.\n"
        f"Open {folder.path / 'report.html'}"
    )


def show_json(report: Report, folder: ResultFolder) -> None:
    tell(*(f"{label}: {text}" for label, text in report.facts()[:2]))
    errors = {
        key: {
            "label": score.label,
            "rows": len(score.targets),
            "rms": [*map(_number, score.rms)],
            "largest": [*map(_number, score.largest)],
        }
        for key, score in zip(
            ("fitted", "unseen", "last_value", "free_run"), report.scores, strict=False
        )
    }
    results: dict[str, Any] = {
        "inputs": report.inputs,
        "targets": report.targets,
        "rows_left_out": report.left_out,
        "model": report.model,
        "weights": len(report.net.weights),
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
            }
            for size in report.sizes
        ],
        "formula": report.formula,
        "notes": report.notes,
        "folder": str(folder.path),
    }
    print(json.dumps(results, indent=1))


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
