"""``netgraph predict``."""

from __future__ import annotations

import sys
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

import netgraph as ng
from netgraph.arrays import Floats, as_rows
from netgraph.atomic import write_atomically
from netgraph.cli import options as shared
from netgraph.cli.terminal import spreadsheet_text, tell

if TYPE_CHECKING:
    import pandas as pd

    from netgraph.tables.model_columns import Columns


def predict(
    model: shared.ModelFile,
    file: shared.TableFile,
    output: Annotated[
        Path | None, shared.option("-o", "--output", metavar="FILE", help="Write the CSV here.")
    ] = None,
    interval: Annotated[
        float | None,
        shared.option(metavar="LEVEL", help="Add the ends of an interval, such as 0.95."),
    ] = None,
    sheet: shared.Sheet = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    decimal: shared.Decimal = None,
    header: shared.Header = None,
    missing: shared.Missing = None,
    imports: shared.Imports = None,
) -> None:
    """Apply a model to a table, and print it as CSV with the predictions last.

    Columns are matched by name where both files have names, and else by position. Every row is
    kept; one that lacks an input gets an empty prediction. A model with lags takes its own
    predictions in place of missing targets, which gives a forecast or a simulation.

    A missing input or an empty row ends such a run, until enough measured rows have come. So write
    a lone missing target as NA.

    After a fit with --sigma or --relative, an interval follows each row's uncertainty: from the
    same column of FILE, or else from fitted rows with like predictions. For a series it holds one
    step ahead, and is empty further on.

    Text that a spreadsheet would run as a formula gets a leading '. With -o, a table that is not
    plain ASCII starts with a byte-order mark, for Excel.

    \b
    Example:
      netgraph predict out/model.json new.csv > predicted.csv
    """
    from netgraph.learning import row_noise
    from netgraph.tables.model_columns import Columns

    shared.protect_inputs([output] if output else [], model, file)
    net = shared.load_network(model)
    table = shared.read(
        file,
        sheet=sheet,
        encoding=encoding,
        delimiter=delimiter,
        decimal=decimal,
        header=header,
        missing=missing,
        texts=Columns.texts_of(net),
        keep_codes=True,
    )
    columns = Columns.of(net, table)
    codes = [
        name
        for name in table.select_dtypes(exclude="number")
        if table[name].dropna().str.isdecimal().all() and not columns.meaning(name).is_text
    ]
    typed, table = table, table.astype(dict.fromkeys(codes, float))
    try:
        X = columns.features(table)
    except ng.TableError:
        if columns.lags and {*columns.inputs} <= {*table} and not {*columns.targets} <= {*table}:
            raise ValueError(_how_to_start(columns)) from None
        raise
    complete = direct = ~np.isnan(X).any(axis=1)
    if net.delays and not complete.all():
        raise ValueError(
            f"data row {complete.argmin() + 1} lacks an input, and delays need every step"
        )
    predictions = np.full((len(X), len(net.outputs)), np.nan)
    predictions[complete] = net.predict(X[complete], check=False)
    added = {"predicted": predictions}
    if interval is not None:
        added["low"], added["high"] = ends = np.full((2, *predictions.shape), np.nan)
        sigma = _uncertainties(table, row_noise.column_of(net))
        ends[:, direct] = row_noise.interval(net, X[direct], interval, sigma[direct])
    if columns.lags and (fed := columns.missing_lags(table)).any():
        from netgraph_models.dynamics.feedback import forecast

        forecasts, complete = forecast(net, X, columns.measured(table), fed)
        predictions[~direct] = forecasts[~direct]
        _tell_of_forecasts(forecasts[complete & ~direct], interval is not None)

    if columns.lags:
        seeds = f"The lags begin with the first {columns.lags:,} row(s), which have no prediction."
        tell(seeds if complete.any() else _how_to_start(columns))
    if lacking := np.count_nonzero(~np.asarray(complete)[columns.lags :]):
        tell(f"{lacking:,} of {len(X):,} rows lack an input, and have no prediction.")
    if (failed := direct & np.isnan(predictions).any(axis=1)).any():
        culprit = net.diagnose(X[direct]).element
        tell(
            f"{failed.sum():,} rows have no prediction: the element {culprit!r} has no "
            f"value there, first in data row {failed.argmax() + 1}."
        )
    _tell_of_extrapolation(net, X, columns.feature_names)
    _tell_errors(table, columns, predictions)
    tell(
        *(
            f"{n}_predicted is {columns.meanings[n]}."
            for n in columns.targets
            if n in columns.meanings
        )
    )
    result = _with_predictions(typed, _model_names(table, columns), columns.targets, added)
    if output:
        text = result.to_csv(index=False, lineterminator="\n")
        # Without a byte-order mark, Excel reads the system's code page, which is right for ASCII.
        write_atomically(output, text.encode("ascii" if text.isascii() else "utf-8-sig"))
    else:
        result.to_csv(sys.stdout, index=False, lineterminator="\n")


def _how_to_start(columns: Columns) -> str:
    return (
        f"A series needs starting values: give {', '.join(map(repr, columns.targets))} a column, "
        f"with numbers in the first {columns.lags:,} row(s), and NA in the rows to predict."
    )


def _uncertainties(table: pd.DataFrame, name: str | None) -> Floats:
    """Read the column that was the fit's --sigma, with NaN where it says nothing."""
    from netgraph.tables.columns import complete_rows

    sigma = np.full(len(table), np.nan)
    if name in table and complete_rows(table, [str(name)]).any():
        sigma = table[name].to_numpy(float)
    if (bad := sigma <= 0).any():
        raise ValueError(f"data row {bad.argmax() + 1} needs an uncertainty above zero in {name!r}")
    if name and (count := np.isnan(sigma).sum()):
        tell(
            f"{count:,} rows have no {name!r}, and take that of fitted rows with like predictions."
        )
    return sigma


def _tell_of_forecasts(forecasts: Floats, has_interval: bool) -> None:
    if not len(forecasts):
        return
    tell(f"{len(forecasts):,} rows are predicted from earlier predictions, for lack of targets.")
    if has_interval:
        tell("They have no interval: it holds one step ahead, and errors grow in a forecast.")
    if lost := (~np.isfinite(forecasts)).any(axis=1).sum():
        tell(f"In {lost:,} of them the model has run away, or has no value.")


def _tell_of_extrapolation(net: ng.Network, X: Floats, names: list[str]) -> None:
    ranges = as_rows(net.metadata.get("ranges", []), 2, "the model's ranges")
    if len(ranges) == len(names):
        outside: Any = (ranges[:, 0] > X) | (ranges[:, 1] < X)
        if count := outside.any(axis=1).sum():
            where = [
                f"{name} ({low:g} to {high:g})"
                for name, (low, high), left in zip(names, ranges, outside.any(axis=0), strict=True)
                if left
            ]
            tell(
                f"{count:,} of {len(X):,} rows lie outside the fitted range of {', '.join(where)}."
            )


def _tell_errors(table: pd.DataFrame, columns: Columns, predictions: Floats) -> None:
    from netgraph.learning.validation import Score

    try:
        found = columns.find(table, with_targets=True)[: len(columns.targets)]
    except ng.TableError:  # The targets need not be there.
        return
    columns.require_units(table, found, columns.targets)
    with suppress(ng.TableError):  # Nor need they be labels that the model knows.
        pairs = zip(columns.targets, found, strict=True)
        targets = np.hstack([columns.encoded(own, table[name], table.attrs) for own, name in pairs])
        known = np.isfinite(targets).all(axis=1) & np.isfinite(predictions).all(axis=1)
        if known.any():
            score = Score("", targets[known], predictions[known])
            for name, rms, largest in zip(columns.targets, score.rms, score.largest, strict=True):
                tell(f"{name}: RMS error {rms:.6g}, largest {largest:.6g}, in {known.sum():,} rows")


def _model_names(table: pd.DataFrame, columns: Columns) -> list[str]:
    """Name the columns of a file that has no header by what the model took them for."""
    if table.attrs["named"]:
        return list(table.columns)
    try:
        found = dict(zip(columns.find(table, True), columns.targets + columns.inputs, strict=True))
    except ng.TableError:
        found = dict(zip(columns.find(table, False), columns.inputs, strict=True))
    return [found.get(name, f"column {place}") for place, name in enumerate(table, 1)]


def _with_unit(unit: str, kind: str, value: float) -> str:
    """Write a cell that had a unit, or was a duration, so that it reads the same again."""
    sign, size = "-" * (value < 0), repr(abs(value)).removesuffix(".0")
    if kind == "duration":
        minutes, seconds = divmod(abs(value), 60)
        text = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:012.9f}".rstrip("0").rstrip(".")
    else:
        text = unit + size if unit in [*"$€£¥₹"] else size + " " * (unit != "%") + unit
    return spreadsheet_text(sign + text)


def _with_predictions(
    table: pd.DataFrame, names: list[str], targets: list[str], added: dict[str, Floats]
) -> pd.DataFrame:
    attrs = table.attrs
    for name, column in table.items():
        if name in attrs["units_in_cells"]:
            spell = partial(_with_unit, attrs["units"][name], attrs["kinds"][name])
            table[name] = column.map(spell, na_action="ignore")
        elif column.dtype != float:
            table[name] = column.map(spreadsheet_text, na_action="ignore")
        elif ((column.abs() < 2**53) & (column == column.round()) | column.isna()).all():
            table[name] = column.astype("Int64")  # A year stays 1880, not 1880.0.
    table.columns = names
    for (k, target), (kind, values) in product(enumerate(targets), added.items()):
        name = f"{target}_{kind}"
        while name in table:
            name += "_"
        table[name] = values[:, k]
    return table.rename(columns=spreadsheet_text)
