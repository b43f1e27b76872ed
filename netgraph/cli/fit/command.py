"""The options of ``netgraph fit``."""

from pathlib import Path
from typing import Annotated, Any

from netgraph.cli import options as shared
from netgraph.cli.options import option

_RELATIVE = "For a formula with noise in proportion to the target, give --relative."
_WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".ods"


def fit(
    file: shared.TableFile,
    output: Annotated[Path, option("-o", "--output", metavar="DIR", help="Default: out.")] = Path(
        "out"
    ),
    force: shared.Force = False,
    target: shared.Targets = None,
    inputs: shared.Inputs = None,
    lags: shared.Lags = 0,
    present: shared.Present = False,
    horizon: Annotated[
        str | None, option(metavar="N|all", help="With --lags, train on runs of N predictions.")
    ] = None,
    model: Annotated[
        str | None, option(metavar="NAME", help="hrbf (default), sigma-pi or a plug-in.")
    ] = None,
    formula: Annotated[str | None, option(metavar="TEXT", help="Fit this formula instead.")] = None,
    start: Annotated[
        list[str] | None, option(metavar="NAME=VALUE", help="Where a parameter starts.")
    ] = None,
    bound: Annotated[
        list[str] | None, option(metavar="NAME=LOW:HIGH", help="Keep a parameter in a range.")
    ] = None,
    sigma: Annotated[
        str | None, option(metavar="COLUMN", help="The uncertainty of each row's target.")
    ] = None,
    relative: Annotated[
        bool, option("--relative", help="A formula's noise grows as its target.")
    ] = False,
    strategy: Annotated[
        str | None, option(metavar="NAME", help="refit (default) or cascade.")
    ] = None,
    functions: Annotated[
        str | None, option(metavar="NAMES", help="Such as gaussian,tanh; or cos-sin.")
    ] = None,
    neurons: Annotated[
        int | None,
        option(
            "--neurons",
            "--max-neurons",
            "--pairs",
            metavar="N",
            min=0,
            help="The most neurons, or the pairs.",
        ),
    ] = None,
    target_error: Annotated[
        float | None, option(metavar="RMS", min=0, help="Stop growing at this error.")
    ] = None,
    iterations: Annotated[
        int | None, option(metavar="N", min=1, help="The limit for each training.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        option("--set", metavar="NAME=VALUE", help="Any other setting of the model."),
    ] = None,
    seed: shared.Seed = 0,
    folds: Annotated[
        int | None, option(metavar="K", min=0, help="Cross-validate; 0 measures no unseen rows.")
    ] = None,
    holdout: Annotated[
        float | None, option(metavar="SHARE", help="Keep this share of rows unseen.")
    ] = None,
    test: Annotated[
        str | None, option(metavar="FILE", help="Measure on these unseen rows.")
    ] = None,
    test_sheet: Annotated[
        str | None, option(metavar="NAME", help="The sheet of --test. Default: as --sheet.")
    ] = None,
    group: Annotated[
        str | None, option(metavar="COLUMN", help="Hold out rows with one label together.")
    ] = None,
    split: Annotated[
        str | None, option(metavar="HOW", help="random, or blocks for rows in time order.")
    ] = None,
    jobs: Annotated[
        int | None, option(metavar="N", help="Processes for the folds; -1 for all cores.")
    ] = None,
    as_json: Annotated[bool, option("--json", help="Print the results as JSON.")] = False,
    sheet: shared.Sheet = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    decimal: shared.Decimal = None,
    header: shared.Header = None,
    missing: shared.Missing = None,
    imports: shared.Imports = None,
) -> None:
    """Turn a table into a model, its formula, diagrams and a report.

    The error on unseen rows comes from 5-fold cross-validation; up to 30 rows, from each in turn;
    past 2,000, from a tenth; and for a series, from its last fifth. Repeated inputs are held out
    together, and rows in time order in blocks.

    The verdict compares that error with guessing the mean and, for a series, with repeating the
    last value. A gain of under 10% is "barely better". It leaves out the outliers that the fit did;
    the errors of --json have all rows.

    A series' errors are those of a fit to its first four fifths. The last fifth also helps to
    choose the model, so give --test or --holdout for an independent figure.

    In a --formula, a name that is no column is a parameter; one that resembles an unused column
    needs a --start. If no name is a column, x, x1, x2 or t may stand for the inputs. Gross outliers
    are named, but stay in the fit.

    \b
    Examples:
      netgraph fit data.csv -o out
      netgraph fit data.csv --inputs 1-3 --target power --neurons 5
      netgraph fit series.csv --lags 4 --model sigma-pi
      netgraph fit plant.csv --lags 3 --horizon all
      netgraph fit data.csv --formula "a*exp(-k*x)" --bound k=0: --sigma error
    """
    from netgraph.cli.fit import own_formula, procedure, series, summary, trainers
    from netgraph.cli.fit.result_folder import ResultFolder
    from netgraph.cli.fit.unseen import Unseen
    from netgraph.tables.columns import set_aside
    from netgraph.tables.model_columns import Columns

    growth = {
        "strategy": strategy,
        "functions": functions,
        "neurons": neurons,
        "target_error": target_error,
    }
    if formula and (model or settings or any(value is not None for value in growth.values())):
        raise ValueError(
            "--formula is the whole model; it takes only --start, --bound and --iterations"
        )
    if (start or bound) and not formula:
        raise ValueError("--start and --bound are for the parameters of a --formula")
    if horizon and (formula or model or settings or strategy or functions or target_error):
        raise ValueError("--horizon has a network of its own; it takes --neurons and --iterations")
    if sum(choice is not None for choice in (folds, holdout, test)) > 1:
        raise ValueError("give only one of --folds, --holdout and --test")
    if relative and (sigma or not formula):
        raise ValueError(
            "--relative is for a --formula with no --sigma; the default model tries a logarithm"
        )
    if test_sheet and not test:
        raise ValueError("--test-sheet is a sheet of the workbook that --test names")
    if jobs == 0:
        raise ValueError("--jobs is the number of processes, or -1 for one on each core")
    folder = ResultFolder(output, force, file, test)
    reading: dict[str, Any] = {
        "encoding": encoding,
        "delimiter": delimiter,
        "decimal": decimal,
        "header": header,
        "missing": missing,
    }
    table = shared.read(
        file, chooses=not (inputs and target), line_numbers=True, sheet=sheet, **reading
    )
    sigma, group = set_aside(table, sigma, "--sigma"), set_aside(table, group, "--group")
    if sigma and not lags and sum(kind != "text" for kind in table.attrs["kinds"].values()) == 2:
        raise ValueError(f"--sigma needs a column beside the input and the target. {_RELATIVE}")
    if formula:
        values = shared.numbers(start, "--start")
        trainer = own_formula.formula_trainer(
            formula, values, iterations, table, target, inputs, lags, present, _bounds(bound)
        )
        trainer.settings["relative"] = relative
    elif horizon is not None:
        columns = Columns.choose(table, target, inputs, lags, present)
        trainer = series.horizon_trainer(horizon, columns, neurons, iterations, seed)
    else:
        columns, extra = (
            Columns.choose(table, target, inputs, lags, present),
            shared.assignments(settings, "--set"),
        )
        trainer = trainers.model_trainer(
            model or "hrbf", columns, seed, growth | {"iterations": iterations}, extra
        )
    if sigma in trainer.columns.targets or group in trainer.columns.targets:
        raise ValueError(f"the column of --sigma or --group cannot be a target. {_RELATIVE}")
    if test and Path(test).suffix.lower() in _WORKBOOKS:
        test_sheet = test_sheet or sheet
    reading["texts"] = [name for name, each in trainer.columns.meanings.items() if each.is_text]
    unseen = Unseen(
        folds,
        holdout,
        shared.read(test, sheet=test_sheet, **reading) if test else None,
        seed,
        jobs,
        split,
    )
    report = procedure.run(Path(file).name, table, trainer, unseen, folder, sigma, group, relative)
    (summary.show_json if as_json else summary.show_text)(report, folder)


def _bounds(texts: list[str] | None) -> dict[str, tuple[float | None, float | None]]:
    bounds = {}
    for name, text in shared.assignments(texts, "--bound").items():
        if text.count(":") != 1:
            raise ValueError(f"--bound takes NAME=LOW:HIGH, with either left out, not {text!r}")
        low, high = (
            shared.number(end, "--bound") if end.strip() else None for end in text.split(":")
        )
        bounds[name] = low, high
    return bounds
