"""The options of ``netgraph fit``."""

from pathlib import Path
from typing import Annotated

from netgraph.cli import options as shared
from netgraph.cli.options import option


def fit(
    file: shared.TableFile,
    output: Annotated[Path, option("-o", "--output", metavar="DIR", help="Default: out.")] = Path(
        "out"
    ),
    force: shared.Force = False,
    target: shared.Targets = None,
    inputs: shared.Inputs = None,
    lags: shared.Lags = 0,
    model: Annotated[
        str | None, option(metavar="NAME", help="hrbf (default), sigma-pi or a plug-in.")
    ] = None,
    formula: Annotated[str | None, option(metavar="TEXT", help="Fit this formula instead.")] = None,
    start: Annotated[
        list[str] | None, option(metavar="NAME=VALUE", help="A parameter of the formula.")
    ] = None,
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
    jobs: Annotated[
        int | None, option(metavar="N", help="Processes for the folds; -1 for all cores.")
    ] = None,
    as_json: Annotated[bool, option("--json", help="Print the results as JSON.")] = False,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    decimal: shared.Decimal = None,
    header: shared.Header = None,
    missing: shared.Missing = None,
    imports: shared.Imports = None,
) -> None:
    """Turn a table into a model, its formula, diagrams and a report.

    The error on unseen rows comes from 5-fold cross-validation; for over 2,000 rows, from a tenth
    that is held out; and for a series, from its last fifth.

    \b
    Examples:
      netgraph fit data.csv -o out
      netgraph fit data.csv --inputs 1-3 --target power --neurons 5
      netgraph fit series.csv --lags 4 --model sigma-pi
      netgraph fit data.csv --formula "a*exp(-k*x)" --start a=1 --start k=0.1
    """
    from netgraph.cli.fit import own_formula, procedure, summary, trainers
    from netgraph.cli.fit.result_folder import ResultFolder
    from netgraph.tables.model_columns import Columns

    growth = {
        "strategy": strategy,
        "functions": functions,
        "neurons": neurons,
        "target_error": target_error,
    }
    if formula and (model or settings or any(value is not None for value in growth.values())):
        raise ValueError("--formula is the whole model; it takes only --start and --iterations")
    if start and not formula:
        raise ValueError("--start gives the parameters of a --formula")
    if sum(choice is not None for choice in (folds, holdout, test)) > 1:
        raise ValueError("give only one of --folds, --holdout and --test")
    if jobs == 0:
        raise ValueError("--jobs is the number of processes, or -1 for one on each core")
    folder = ResultFolder(output, force, file, test)
    reading = {
        "encoding": encoding,
        "delimiter": delimiter,
        "decimal": decimal,
        "header": header,
        "missing": missing,
    }
    table = shared.read(file, **reading)
    if formula:
        values = shared.numbers(start, "--start")
        trainer = own_formula.formula_trainer(
            formula, values, iterations, table, target, inputs, lags
        )
    else:
        columns, extra = (
            Columns.choose(table, target, inputs, lags),
            shared.assignments(settings, "--set"),
        )
        trainer = trainers.model_trainer(
            model or "hrbf", columns, seed, growth | {"iterations": iterations}, extra
        )
    unseen = procedure.Unseen(
        folds, holdout, shared.read(test, **reading) if test else None, seed, jobs
    )
    report = procedure.run(Path(file).name, table, trainer, unseen, folder)
    (summary.show_json if as_json else summary.show_text)(report, folder)
