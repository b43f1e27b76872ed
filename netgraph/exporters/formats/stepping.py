"""The code that keeps the lags of a model of a series, and hands them to its ``predict``."""

from __future__ import annotations

from netgraph.exporters.listing import Listing

_PYTHON = '''\
# The last {lags} value(s) of each target and then of each input, latest first.
lags = [math.nan] * {kept}


def predict_next(inputs=(), measured=None):
    """Return the OUTPUTS of the next row of the series, and then remember that row.

    `inputs` are its {inputs} input(s), and `measured` its {targets} target(s). A target that is NaN
    or not given is taken to be its prediction. The first {lags} row(s) only fill the lags.
    """
    inputs, result = [*inputs], [math.nan] * {targets}
    measured = result if measured is None else [*measured]
    if (len(inputs), len(measured)) != ({inputs}, {targets}):
        raise ValueError("a row has {inputs} input(s) and {targets} target(s)")
    x = lags + inputs[:{present}]
    if not any(map(math.isnan, x)):
        result = predict(x)
    row = [own if math.isnan(given) else given for own, given in zip(result, measured)] + inputs
    lags[1:] = lags[:-1]
    lags[::{lags}] = row
    return result


def forget_lags():
    """Begin another series, or go on after a gap."""
    lags[:] = [math.nan] * {kept}'''

_C = """\
/* The last {lags} value(s) of each target and then of each input, latest first; then room for any
 * inputs of the present row. */
static double netgraph_lags[{width}];
static int netgraph_has_lags = 0;

/* Begin another series, or go on after a gap. */
void forget_lags(void)
{{
    netgraph_has_lags = 0;
}}

/* Put the predictions for the next row of the series in y, and then remember that row.
 * `inputs` are its {inputs} input(s), and `measured` its {targets} target(s), or a null pointer.
 * A target that is NaN or not given is taken to be its prediction. The first {lags} row(s)
 * only fill the lags, and give NaN. */
void predict_next(const double *inputs, const double *measured, double *y)
{{
    double *x = netgraph_lags, result[{targets}];
    int k, is_complete = 1;
    for (k = 0; k < {width}; k++) {{
        if (k >= {kept}) x[k] = inputs[k - {kept}];
        else if (!netgraph_has_lags) x[k] = NAN;
        if (isnan(x[k])) is_complete = 0;
    }}
    netgraph_has_lags = 1;
    predict(x, result);
    for (k = {kept} - 1; k > 0; k--) x[k] = x[k - 1];
    for (k = 0; k < {inputs}; k++) x[({targets} + k) * {lags}] = inputs[k];
    for (k = 0; k < {targets}; k++) {{
        const double own = is_complete ? result[k] : NAN;
        x[k * {lags}] = measured && !isnan(measured[k]) ? measured[k] : own;
        y[k] = own;
    }}
}}"""


def python_stepping(listing: Listing) -> list[str]:
    return _blocks(_PYTHON, listing)


def c_stepping(listing: Listing) -> list[str]:
    return _blocks(_C, listing)


def _blocks(template: str, listing: Listing) -> list[str]:
    """Fill in the template, if the columns saved with the network describe its inputs as lags."""
    net, columns = listing.net, listing.columns
    match saved := net.metadata.get("columns", {}):
        case {"lags": int(lags), "inputs": list(names)} if lags > 0:
            inputs, targets = len(columns.row_inputs if columns else names), len(net.outputs)
            kept, present = lags * (targets + inputs), inputs if saved.get("present") else 0
            if (width := kept + present) == len(net.inputs):
                counts = {"lags": int(lags), "inputs": inputs, "targets": targets}
                return [template.format(kept=kept, present=present, width=width, **counts)]
    return []
