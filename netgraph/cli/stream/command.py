"""The options of ``netgraph stream``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context

import netgraph as ng
from netgraph.cli import options as shared
from netgraph.cli.options import option
from netgraph.cli.terminal import tell


def stream(
    context: Context,
    state: Annotated[
        Path,
        option("-o", "--state", metavar="FILE", help="Where the learner is saved and resumed."),
    ],
    model: shared.OptionalModelFile = None,
    force: shared.Force = False,
    target: shared.Targets = None,
    inputs: shared.Inputs = None,
    lags: shared.Lags = 0,
    present: shared.Present = False,
    pairs: Annotated[
        int | None, option(metavar="N", min=1, help="The size of a new Σ-Π network.")
    ] = None,
    forgetting: Annotated[
        float | None, option(metavar="FACTOR", help="Such as 0.99, for a plant that changes.")
    ] = None,
    seed: shared.Seed = 0,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    decimal: shared.Decimal = None,
    header: shared.Header = None,
    missing: shared.Missing = None,
    imports: shared.Imports = None,
) -> None:
    """Predict each row of standard input, and then learn from it.

    It starts from MODEL, or else resumes from the state file, or else starts a new Σ-Π network.
    The state is saved every 10 seconds, at the end of the input, and on Ctrl-C. A bad row is
    reported and skipped, and lags do not reach across it.

    The rows after it only refill the memory: K rows for --lags K, or one for each delay, unless
    only a target was missing. Only a fitted model knows labels, and an unknown one makes a bad row.

    If a save fails, learning goes on, and a warning names a spare file that has the state. If the
    last one fails, the exit status is 1: move the spare file over the state file to resume. The
    hidden file .NAME.lock keeps a second stream out; one that a killed stream has left blocks
    nothing.

    \b
    Examples:
      sensor | netgraph stream --lags 4 --state plant.json
      netgraph stream out/model.json --state plant.json < today.csv
      netgraph stream --state plant.json < tomorrow.csv
    """
    from netgraph.cli.stream import loop
    from netgraph.cli.stream.state_file import claimed
    from netgraph.tables.model_columns import Columns
    from netgraph.tables.row_reader import RowReader
    from netgraph_models.streaming import StreamModel

    shared.protect_inputs([state], model, "-")
    context.with_resource(claimed(state))
    resuming = state.exists() and not force
    if model and resuming:
        raise ValueError(f"{state} exists: leave MODEL out to resume it, or give --force")
    loaded = ng.load(model or state) if model or resuming else None
    if resuming and isinstance(loaded, ng.Network):
        raise ValueError(f"{state} is a fitted model: give it as MODEL, and another --state")

    def begin(table: Any) -> tuple[StreamModel, Columns]:
        if loaded is None:
            columns = Columns.choose(table, target, inputs, lags, present)
            for name in columns.left_out:  # One row cannot tell labels from free text.
                if table.attrs["kinds"][name] == "text":
                    columns.left_out[name] = "text: for labels, start from a fitted MODEL"
            given = {"pairs": pairs, "forgetting": forgetting}
            settings: dict[str, Any] = {k: v for k, v in given.items() if v is not None}
            return StreamModel.start(
                columns.feature_names, columns.targets, seed=seed, **settings
            ), columns
        columns = Columns.of(getattr(loaded, "network", loaded), table)
        if lags not in (0, columns.lags):
            raise ValueError(f"the saved model has {columns.lags} lags, not {lags}")
        if present and not columns.present:
            raise ValueError("the saved model was made without --present; leave it out")
        if target or inputs or pairs or (forgetting and not isinstance(loaded, ng.Network)):
            tell("The saved model keeps its own columns and settings; those given are not used.")
        return StreamModel.resume(loaded, forgetting=forgetting), columns

    lines = loop.lines_of_input(encoding)
    reader = RowReader(
        lines, delimiter=delimiter, decimal=decimal, header=header, missing=missing or ()
    )
    loop.run(reader, begin, state)
