"""Every export, run in its own language, equals predict."""

import ctypes
import json
import runpy
import shutil
import subprocess
import sys

import numpy as np
import openpyxl
import pytest
import scipy.special
import sympy
from openpyxl.formula.translate import Translator
from support import random_network, single

import netgraph as ng
from netgraph.exporters.formats.javascript import javascript_definitions, javascript_function
from netgraph.exporters.writing import source
from netgraph.tape import TEXT_FUNCTIONS, Traced
from netgraph.tape.primitives import PRIMITIVES
from netgraph.trace import Trace
from netgraph_models import build_hrbf, build_perceptron, build_sigma_pi
from netgraph_models.topologies.scaling import Scaling, in_user_units

SYMBOLS = ["N", "exp", "lambda", "flow rate", "flow_rate", "RH %"]
LABELS = ["<a> <b>", "a:b", "graph", 'say "hi"', "Σ", "</script>", "back\\"]
CLASHES = ["x", "y", "math", "state", "float", "NAN", "M_PI", "int", "ﬁ", "fi", "温度", "1", "%"]
BREAKERS = ["*/ oops /*", "??/", '"""', "two\nlines", "\\input{x}$", "Infinity", "_", "square"]


def run_text(net, X, folder):
    names = {**vars(np), "max": np.maximum, "min": np.minimum, "erf": scipy.special.erf}
    symbols = ng.formula(net).symbols.values()
    names |= {str(symbol): column for symbol, column in zip(symbols, X.T, strict=True)}
    with np.errstate(all="ignore"):
        exec(text := source(net, ".txt"), names)
    outputs = [line.split(" = ")[0] for line in text.splitlines()[-len(net.outputs) :]]
    return np.stack([np.broadcast_to(names[name], len(X)) for name in outputs], axis=1)


def run_sympy(net, X, folder):
    result = ng.formula(net)
    symbols, parts = list(result.symbols.values()), list(result.parts.items())
    function = sympy.lambdify(symbols, list(result.values()), "numpy", cse=lambda y: (parts, y))
    with np.errstate(all="ignore"):
        return np.array([function(*row) for row in X], dtype=float)


def python_module(net, folder):
    return runpy.run_path(str(ng.export(net, folder / "model.py")))


def run_python(net, X, folder):
    predict = python_module(net, folder)["predict"]
    return np.array([predict(row) for row in X])


def c_library(net, folder):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler on PATH")
    path, library = ng.export(net, folder / "model.c"), folder / "model.so"
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, path, "-o", library, "-lm"], check=True)
    return ctypes.CDLL(str(library))


def call_c(library, X, outputs):
    Y = np.zeros((len(X), outputs))
    for x, y in zip(np.ascontiguousarray(X, dtype=float), Y, strict=True):
        library.predict(x.ctypes, y.ctypes)
    return Y


def run_c(net, X, folder):
    return call_c(c_library(net, folder), X, len(net.outputs))


def run_onnx(net, X, folder):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    path = ng.export(net, folder / "model.onnx")
    onnx.checker.check_model(path, full_check=True)
    return runtime.InferenceSession(path).run(None, {"x": X})[0]


def run_javascript(net, X, folder):
    if not shutil.which("node"):
        pytest.skip("there is no node on PATH")
    trace = Trace(net, constants="all")
    function = javascript_function(trace.tape, {"x": X.shape[1]}, trace.nodes(trace.outputs))
    rows = f"{json.dumps(X.tolist())}.map({function}).map((row) => row.map(String))"
    script = f"{javascript_definitions([function])}\nconsole.log(JSON.stringify({rows}))"
    done = subprocess.run(["node"], input=script, text=True, capture_output=True, check=True)
    return np.array(json.loads(done.stdout), dtype=float)


def fill_down(net, X, folder):
    """Export a workbook, copy its row as a user would, and type the inputs."""
    book = openpyxl.load_workbook(ng.export(net, folder / "model.xlsx"))
    sheet = book["Model"]
    for row, x in enumerate(np.asarray(X).tolist(), 2):
        for first in sheet[2][len(x) :]:
            cell = sheet.cell(row, first.column)
            cell.value = Translator(first.value, first.coordinate).translate_formula(
                cell.coordinate
            )
        for cell, value in zip(sheet[row], x, strict=False):
            cell.value, cell.data_type = repr(value), "n"  # openpyxl would drop the 17th digit.
    return book


def calculate(book, net, folder):
    """Return the outputs that a formula engine finds, with NaN for its errors."""
    book.save(folder / "filled.xlsx")
    engine = pytest.importorskip("formulas").ExcelModel().loads(str(folder / "filled.xlsx"))
    cells, first = engine.finish().calculate(), len(net.inputs)
    values = [
        [cells[f"'[filled.xlsx]MODEL'!{cell.coordinate}"].value[0, 0] for cell in row]
        for row in book["Model"].iter_rows(2, None, first + 1, first + len(net.outputs))
    ]
    return np.array([[np.nan if isinstance(v, str) else v for v in row] for row in values], float)


def run_workbook(net, X, folder):
    return calculate(fill_down(net, X, folder), net, folder)


RUNNERS = [run_text, run_sympy, run_python, run_c, run_onnx, run_javascript, run_workbook]
every_format = pytest.mark.parametrize("run", RUNNERS)


def assert_same(run, net, X, folder):
    X = np.array(X, dtype=float)
    expected = net.predict(X)
    tolerance = 1e-9 * np.where(np.ptp(expected, axis=0) > 0, np.ptp(expected, axis=0), 1)
    result = run(net, X, folder)
    assert result.shape == expected.shape
    assert (abs(result - expected) <= tolerance).all()


def fitted(core, means, spreads, names=None, target=(5.0, 3.0)):
    x = Scaling(np.array(means, dtype=float), np.array(spreads, dtype=float))
    y = Scaling(*np.array(target)[:, None])
    return in_user_units(core, x, y, names or [f"c{k}" for k in range(len(means))], ["out"])


def side_by_side(*elements):
    net = ng.Network()
    x = net.input("x")
    for number, element in enumerate(elements):
        net.output(f"y{number}", net.add(element, x))
    return net


class Anything(ng.Converter):
    """A user's element, for one NumPy expression."""

    def __init__(self, function):
        super().__init__()
        self.function = function

    def FAction(self, x):
        return self.function(x)

    def BAction(self, dual, x):
        raise NotImplementedError


def applying(op):
    """An element that applies one primitive to as many different operands as it takes."""

    def function(x):
        operands = [x, 2 - x, 3 * x][: op.arity]
        return Traced(x.tape, x.tape.apply(op, *(operand.node for operand in operands)))

    return Anything(function)


def run_kernel(net, X, folder):
    return net.predict(X, check=False)


@pytest.mark.parametrize("run", [run_kernel, *RUNNERS])
@pytest.mark.parametrize("op", PRIMITIVES, ids=lambda op: op.row.name)
def test_every_row_of_the_table_means_the_same_in_every_format(op, run, tmp_path):
    net, X = single(applying(op)), np.array([[0.25], [1.0], [2.5]])
    if run is run_onnx and op.row.onnx is None:
        with pytest.raises(ValueError, match=f"uses {op.row.name}, which onnxruntime lacks"):
            run(net, X, tmp_path)
        return
    try:
        result = run(net, X, tmp_path)
    except Exception as error:
        pytest.fail(f"the row of {op!r} lacks a spelling that works in {run.__name__}: {error!r}")
    expected = op.row.meaning(*[X, 2 - X, 3 * X][: op.arity])
    np.testing.assert_allclose(result, expected, rtol=1e-14)


@pytest.mark.parametrize("run", [run_kernel, *RUNNERS])
def test_maximum_and_minimum_pass_on_a_nan_from_either_side(run, tmp_path):
    functions = [
        lambda x, f=f, operands=operands: f(*operands(x))
        for f in (np.maximum, np.minimum)
        for operands in (
            lambda x: (np.sqrt(x), x),
            lambda x: (x, np.sqrt(x)),
            lambda x: (1, np.sqrt(x)),
            lambda x: (np.nan, x),
        )
    ]
    X = np.array([[-1.0], [0.25], [4.0]])
    with np.errstate(all="ignore"):
        expected = np.hstack([function(X) for function in functions])
    result = run(side_by_side(*map(Anything, functions)), X, tmp_path)
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("run", [run_python, run_c, run_javascript])
def test_erf_is_accurate_everywhere(run, tmp_path):
    X = np.r_[extremes(), np.linspace(-6, 6, 20_001)[:, None]]
    result = run(single(Anything(scipy.special.erf)), X, tmp_path)
    np.testing.assert_allclose(result, scipy.special.erf(X), rtol=1.2e-15, atol=1e-323)


def test_no_symbol_hides_a_function_of_the_text():
    net = ng.Network()
    net.output("y", net.add(ng.Summator(), *map(net.input, TEXT_FUNCTIONS)))
    assert source(net).endswith(f"y = {' + '.join(f'{name}_' for name in TEXT_FUNCTIONS)}\n")


@every_format
def test_a_fitted_model_with_an_input_near_1e9(run, tmp_path):
    core = build_hrbf(2, [ng.Gaussian, ng.Multiquadric, ng.Logarithmic, ng.Tanh, ng.Softplus])
    net = fitted(core, [1e9 + 0.123456, 0.5], [0.3, 0.3])
    X = np.random.default_rng(0).normal([1e9, 0.5], 2, (40, 2))  # Far outside the fitted range too.
    assert_same(run, net, X, tmp_path)


@every_format
def test_a_line_with_an_input_near_1e9(run, tmp_path):
    net = fitted(build_perceptron([2, 1]), [1e9 + 0.123456, 1500], [0.3, 290])
    assert_same(run, net, np.random.default_rng(0).normal([1e9, 1500], [1, 500], (9, 2)), tmp_path)


@pytest.mark.parametrize("run", [run_text, run_python, run_c, run_javascript, run_workbook])
@pytest.mark.parametrize("seed", range(6))
def test_any_wiring(run, seed, tmp_path):
    net = random_network(seed)
    assert_same(run, net, np.random.default_rng(seed).normal(size=(9, len(net.inputs))), tmp_path)


@every_format
def test_every_operation_and_bracket(run, tmp_path):
    functions = [
        lambda x: np.minimum(x, 0.5) - np.maximum(x, -x * x) + np.clip(x, -1, 1),
        lambda x: (x > 0) / ((x > -5) + (x <= 1)) - (x == 1) + np.where(np.floor(x), 2, 3),
        lambda x: 1 - (x - 2) - (-x) ** 2 - -(x**2) + (-2.0) ** np.floor(x),
        lambda x: 2 / (x + 7) / (3 * (x + 9)) / -(x + 8) * -(x + 1),
        lambda x: (abs(x) ** 1.5) ** -0.3 + 2 ** (x * x) + 2**-x + np.sqrt(x * x + 1e-7) ** 3,
        lambda x: np.log1p(1e-12 * x) * 1e12 + np.log1p(x + 5) + np.log(x + 4),
        lambda x: np.sin(x) * np.cos(x) + np.sign(x) + np.expm1(x),
        lambda x: x,
        lambda x: x,
        lambda x: -4.0,
    ]
    net = side_by_side(*map(Anything, functions))
    assert_same(run, net, [[-2.5], [-0.3], [0.2], [1.0], [2.7]], tmp_path)


def test_a_workbook_saturates_and_shows_an_error_for_infinity(tmp_path):
    net = side_by_side(ng.Tanh(), ng.Sigmoid(), ng.Softplus(), ng.Gaussian(), Anything(np.exp))
    result = run_workbook(net, [[-1000.0], [1000.0]], tmp_path)
    np.testing.assert_allclose(result, [[-1, 0, 0, 0, 0], [1, 1, 1000, 0, np.nan]], atol=1e-300)


@pytest.mark.parametrize("run", [run for run in RUNNERS if run is not run_workbook])
def test_overflow_neither_raises_nor_warns(run, tmp_path):
    net = side_by_side(ng.Tanh(), ng.Sigmoid(), ng.Softplus(), ng.Gaussian())
    X = np.array([[-1000.0], [1000.0], [-1e200]])
    expected = [[-1, 0, 0, 0], [1, 1, 1000, 0], [-1, 0, 0, 0]]
    np.testing.assert_allclose(run(net, X, tmp_path), expected, rtol=1e-15, atol=1e-300)


@pytest.mark.parametrize("run", [run_python, run_c])
def test_infinity_and_nan_go_where_they_do_in_predict(run, tmp_path):
    functions = [np.log, np.log1p, np.sqrt, np.exp, lambda x: 1 / x, lambda x: x / 0]
    functions += [lambda x, p=p: x**p for p in (3, 4, -3, -2, 1.5, -1.5)]
    functions += [lambda x, f=f: f(np.exp(x)) for f in (np.sin, np.cos, np.floor, np.arctan)]
    functions += [lambda x: np.maximum(np.log(x), 0), lambda x: np.minimum(x, np.sqrt(x))]
    net = side_by_side(*map(Anything, functions))
    X = np.array([[0.0], [-1.0], [-2.0], [1e200], [-1e200], [-1e-200]])
    np.testing.assert_allclose(run(net, X, tmp_path), net.predict(X, check=False), rtol=1e-12)


@every_format
@pytest.mark.parametrize("names", [SYMBOLS, LABELS + CLASHES + BREAKERS])
def test_awkward_names_get_distinct_symbols(run, names, tmp_path):
    net = ng.Network()
    inputs = [net.input(name) for name in names]
    total = net.neuron(inputs, ng.Tanh(), name="*/ \n class")
    ratio = net.add(ng.Multiplier(), total, net.add(ng.Power(-1), inputs[-3]))
    net.output("return\\", ratio)
    assert_same(run, net, np.random.default_rng(0).normal(size=(5, len(names))), tmp_path)


def test_every_export_shows_the_mapping(tmp_path):
    net = fitted(build_perceptron([6, 1]), [0] * 6, [1] * 6, SYMBOLS)
    symbols = ["N", "exp_", "lambda_", "flow_rate_2", "flow_rate", "RH"]
    assert {name: str(s) for name, s in ng.formula(net).symbols.items()} == dict(
        zip(SYMBOLS, symbols, strict=True)
    )
    for suffix in (".txt", ".py"):
        assert "# flow_rate_2 is 'flow rate'" in source(net, suffix)
    assert 'x[5]  RH  "RH %"' in source(net, ".c")
    assert r"$\mathit{RH}$ is \texttt{RH \%}." in source(net, ".tex")
    assert python_module(net, tmp_path)["INPUTS"] == SYMBOLS
    model = pytest.importorskip("onnx").load(ng.export(net, tmp_path / "model.onnx"))
    assert json.loads(model.metadata_props[0].value) == SYMBOLS


def test_latex_keeps_names_as_text():
    net = ng.from_formula("`\\input{x}$ 5%` / (`Σ` + 1e-7*x1**2)")
    assert source(net, ".tex").splitlines()[3:] == [
        r"y &= \frac{\mathit{input\_x\_5}}{\Sigma + 1 \cdot 10^{-7} \cdot x_{1}^{2}}",
        r"\end{align*}}",
        r"$\mathit{input\_x\_5}$ is \texttt{\symbol{92}input\{x\}\$ 5\%}.",
        r"$\Sigma$ is \texttt{\ensuremath{\Sigma}}.",
    ]


SCRIPTS = ["CO₂", "m·s⁻¹", "ΔT ≥ 5", "x′", "Τιμή", "Тиск, кПа", "حرارة", "🌡 °C", "µm", "Größe ½"]
MARKS = ["\u0301a", "x\u0304\u0307", "ΐ Ǻ ő ç ệ ą ł", "Я\\input{x}%", "℃ ™ ㎡ ¨ ／＼｛", "v\u20d7"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CO₂", r"\texttt{CO\textsubscript{2}}"),
        ("s⁻¹", r"\texttt{s\textsuperscript{-}\textsuperscript{1}}"),
        ("T ≥ 5", r"\texttt{T \ensuremath{\ge} 5}"),
        ("＼x｛", r"\texttt{\symbol{92}x\{}"),
        ("Щит%", r"\netgraphname{\texttt{Щит\%}}{\texttt{Shchit\%}}"),
    ],
)
def test_latex_shows_names_in_its_own_fonts(name, text):
    assert f" is {text}.\n" in source(ng.from_formula(f"2*`{name}`"), ".tex")


def test_latex_compiles(tmp_path):
    names = SYMBOLS + LABELS + BREAKERS + CLASHES + SCRIPTS + MARKS
    core = build_hrbf(len(names), [ng.Gaussian, ng.Multiquadric, ng.Logarithmic, ng.Softplus])
    require_latex_compiles(fitted(core, [1e-9] * len(names), [3] * len(names), names), tmp_path)


def test_latex_knows_every_primitive(tmp_path):
    require_latex_compiles(side_by_side(*map(applying, PRIMITIVES)), tmp_path)


def require_latex_compiles(net, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex on PATH")
    ng.export(net, tmp_path / "model.tex")
    document = r"\documentclass{article}\usepackage{amsmath}\begin{document}\input{model}"
    (tmp_path / "paper.tex").write_text(document + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    "text",
    [
        "0.004*x",
        "a - 2*b - c",
        "-(a + b)**2",
        "a/(b*c)",
        "a - (b - c)",
        "(-a)**3",
        "a**(-2)",
        "1/(1 + exp(-x))",
        "0.30000000000000004*x + 1e-07",
    ],
)
def test_a_formula_reads_back_as_it_was_written(text):
    assert source(ng.from_formula(text)) == f"y = {text}\n"


def test_shared_parts_are_named_after_columns_and_groups():
    core = build_sigma_pi(1, 1, 1)
    core.weights = [2, -1, 1, 0.5, -3, 0]
    assert source(fitted(core, [10], [4], ["flow rate"])).splitlines() == [
        "# flow_rate is 'flow rate'",
        "flow_rate_scaled = 0.25*(flow_rate - 10)",
        "a1 = exp(-(2*flow_rate_scaled - 1)**2)",
        "b1 = tanh(flow_rate_scaled + 0.5)",
        "z1 = a1*b1",
        "W1 = -3*z1",
        "out = 3*W1 + 5",
    ]


@pytest.mark.parametrize("weights", [[0.4], [-1], [0.4, -1]])
@pytest.mark.parametrize(
    ("function", "text"),
    [
        (scipy.special.expit, "1/(1 + exp(-2*x))"),
        (lambda x: -np.log(x), "-log(2*x)"),
        (lambda x: x > 1, "where(1 < 2*x, 1, 0)"),
    ],
)
def test_a_neuron_has_its_own_signal_on_its_own_line(function, text, weights):
    net = ng.Network()
    x = net.input("x")
    with net.group("h", "neuron"):
        h = net.add(Anything(function), net.add(ng.Synapse(2), x))
    for number, weight in enumerate(weights):
        net.output(f"y{number}", net.add(ng.Summator(), x, net.add(ng.Synapse(weight), h)))
    net.output("gate", net.add(Anything(lambda h: np.where(h, 3, 4)), h))
    sums = [f"y{k} = x " + ("- h" if w < 0 else "+ 0.4*h") for k, w in enumerate(weights)]
    assert source(net).splitlines() == [f"h = {text}", *sums, "gate = where(h != 0, 3, 4)"]
    assert "\nh &= " in source(net, ".tex")


def test_a_shared_reciprocal_is_named_unless_its_denominator_is_a_signal():
    lines = source(ng.from_formula("2*sigmoid(x) + z*sigmoid(x)")).splitlines()
    assert lines == ["sigmoid1 = 1/(1 + exp(-x))", "y = 2*sigmoid1 + z*sigmoid1"]
    assert source(ng.from_formula("a/x + b/x")) == "y = a/x + b/x\n"


def test_a_fitted_line_reads_as_a_line():
    core = build_perceptron([1, 1])
    core.weights = [1, 0]
    net = fitted(core, [1500], [256], ["x"], target=(330, 0.02 * 256))
    assert source(net) == "out = 0.02*x + 300\n"
    assert ng.formula(net)["out"].subs("x", 1500) == pytest.approx(330, rel=1e-15)
    core.weights = [0, 0]
    constant = fitted(core, [7], [1], target=(5, 1))
    assert source(constant) == "out = 5\n"
    assert ng.formula(constant) == {"out": 5}


@every_format
def test_a_constant_has_a_value_in_every_row(run, tmp_path):
    assert_same(run, ng.from_formula("5", inputs=["x"]), [[1], [2], [3]], tmp_path)


def test_sympy_keeps_small_coefficients_and_large_means():
    x = sympy.Symbol("x")
    assert ng.formula(ng.from_formula("0.004*x")) == {"y": 0.004 * x}
    assert ng.formula(ng.from_formula("3*x**2 - x + 1")) == {"y": 3 * x**2 - x + 1}
    net = fitted(build_perceptron([2, 3, 1]), [1e9 + 0.123456, 0.5], [0.3, 0.3])
    value = ng.formula(net)["out"].subs("c1", 0.7).subs("c0", 1e9 + 0.4)
    assert float(value) == pytest.approx(net.predict([[1e9 + 0.4, 0.7]]).item(), abs=1e-12)


def test_an_export_has_the_present_weights():
    net = ng.from_formula("w*x", parameters={"w": 1})
    assert source(net) == "y = x\n"
    net.weights = net.weights - 0.1 * net.gradient([[2]], [[4]])[1]
    assert source(net) == "y = 1.4*x\n"
    assert str(ng.formula(net)["y"]) == "1.4*x"


def chain(length, make):
    net = ng.Network()
    signal = net.input("x")
    for _ in range(length):
        signal = make(net, signal)
    net.output("y", signal)
    return net


@pytest.fixture(scope="module")
def deep():
    return chain(10_000, lambda net, signal: net.add(ng.Synapse(-1.0001), signal))


@pytest.fixture(scope="module")
def wide():
    net = ng.Network()
    x = net.input("x")
    sources = [net.add(ng.Power(k / 1e6), x) for k in range(1, 1001)]
    net.output("sum", net.neuron(sources))
    net.output("product", net.add(ng.Multiplier(), *sources))
    return net


@every_format
def test_a_chain_of_10000_synapses(run, deep, tmp_path):
    assert_same(run, deep, [[1], [2]], tmp_path)


@pytest.mark.parametrize("run", [run_text, run_python, run_c, run_onnx, run_javascript])
def test_1000_sources(run, wide, tmp_path):
    assert_same(run, wide, [[0.5], [20]], tmp_path)


def test_shared_parts_do_not_explode():
    net = chain(200, lambda net, s: net.add(ng.Summator(), net.add(ng.Sin(), s), s))
    for suffix in (".txt", ".py", ".c", ".tex"):
        assert len(source(net, suffix)) < 200 * 120
    result = ng.formula(net)
    values = {result.symbols["x"]: 0.3}
    for symbol, part in result.parts.items():
        values[symbol] = sympy.Float(part.xreplace(values))
    assert float(result["y"].xreplace(values)) == pytest.approx(net.forward([0.3])[0])


def test_python_and_c_carry_the_state_of_delays(tmp_path):
    net = random_network(3, delays=3)
    X = np.random.default_rng(0).normal(size=(12, len(net.inputs)))
    expected = net.predict(X)
    for row in X[:5]:
        net.forward(row)
    module, library = python_module(net, tmp_path), c_library(net, tmp_path)
    for start in (5, 0):
        rows = X[start:]
        np.testing.assert_allclose([module["predict"](row) for row in rows], expected[start:])
        np.testing.assert_allclose(call_c(library, rows, len(net.outputs)), expected[start:])
        module["reset"]()
        library.reset()


def test_delays_are_a_recurrence_in_text_and_refused_where_there_is_no_state(tmp_path):
    net = ng.Network()
    past = net.add(ng.Delay(2, name="past"))
    total = net.add(ng.Summator(name="total"), net.input("x"), net.add(ng.Synapse(0.5), past))
    net.connect(total, past)
    net.output("y", total)
    assert source(net).splitlines() == [
        "# past is 2.0 at the first step, and then the past_next of the step before",
        "total = x + 0.5*past",
        "y = total",
        "past_next = total",
    ]
    assert "is $2$ at the first step" in source(net, ".tex")
    with pytest.raises(ValueError, match="delay 'past'"):
        ng.formula(net)
    pytest.importorskip("onnx")
    with pytest.raises(ValueError, match="delay 'past'"):
        ng.export(net, tmp_path / "model.onnx")


def test_a_workbook_carries_delays_from_row_to_row(tmp_path):
    net = random_network(3, delays=3)
    X = np.random.default_rng(0).normal(size=(8, len(net.inputs)))
    expected = net.predict(X)
    for row in X[:4]:
        net.forward(row)
    np.testing.assert_allclose(run_workbook(net, X[4:], tmp_path), expected[4:])


@pytest.mark.parametrize("text", ["-x**2 + log(x + 1)", "2**-x**2 - (-x)**2", "x**floor(x)"])
def test_a_workbook_keeps_the_meaning_of_signs_powers_and_log(text, tmp_path):
    assert_same(run_workbook, ng.from_formula(text), [[0], [0.5], [3]], tmp_path)


def test_a_workbook_gives_no_number_for_a_row_that_is_not_whole(tmp_path):
    net = ng.from_formula("tanh(x) + z*tanh(x)")
    book = fill_down(net, np.ones((4, 2)), tmp_path)
    sheet = book["Model"]
    sheet["A3"], sheet["B4"], sheet["D5"] = None, "n/a", None
    assert np.isnan(calculate(book, net, tmp_path)[:, 0]).tolist() == [False, True, True, True]


def test_a_workbook_keeps_names_as_text(tmp_path):
    names = ["=1+1", "+A1", "@SUM(A1)", "#N/A", "12", "bell\a\uffff"]
    net = ng.Network()
    net.output("=B2", net.neuron([*map(net.input, names)], ng.Tanh(), name="=C2"))
    net.metadata["ranges"] = [[1, 3]] * len(names)
    model, notes = openpyxl.load_workbook(ng.export(net, tmp_path / "model.xlsx"))
    assert [cell.value for cell in model[1]][:7] == [*names[:-1], r"bell\x07\uffff", "=B2"]
    assert {cell.data_type for cell in (*model[1], *notes["A"]) if cell.value} == {"s"}
    assert model["A2"].value == 2 and ("=1+1", 1, 3) in notes.values


def test_a_workbook_stays_within_a_spreadsheets_limits(wide, tmp_path):
    x = (long := ng.Network()).input("x")
    long.output(
        "y", sum(sum(np.sin(x * (k + j / 7)) / 7 for j in range(20)) / 3 for k in range(20))
    )
    nested = chain(100, lambda net, s: net.add(Anything(lambda x: np.log1p(2 ** abs(x))), s))
    for net in (long, nested, wide):
        for cell in fill_down(net, [[0.5]], tmp_path)["Model"][2][1:]:
            depths = np.cumsum([(c == "(") - (c == ")") for c in cell.value])
            assert len(cell.value) <= 8192 and depths.max() <= 64
    assert_same(run_workbook, long, [[0.5]], tmp_path)


def test_a_network_too_wide_for_a_sheet_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("netgraph.exporters.formats.spreadsheet._MOST_COLUMNS", 5)
    with pytest.raises(ValueError, match=r"more than the 5 columns.*\.py"):
        ng.export(build_perceptron([2, 4, 1]), tmp_path / "model.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_refused_export_leaves_the_old_file(tmp_path):
    pytest.importorskip("onnx")
    (path := tmp_path / "model.onnx").write_text("old")
    with pytest.raises(ValueError, match=r"Arctan\(name='bend'\) uses atan"):
        ng.export(single(ng.Arctan(name="bend")), path)
    assert path.read_text() == "old"


def test_bad_requests_name_the_remedy(tmp_path):
    with pytest.raises(ValueError, match=r"\.txt, \.py, \.c, \.tex, \.onnx"):
        ng.export(single(ng.Tanh()), tmp_path / "model.java")
    with pytest.raises(ValueError, match="not a text format"):
        source(single(ng.Tanh()), ".onnx")
    with pytest.raises(ValueError, match="no output"):
        source(ng.Network())
    with pytest.raises(TypeError, match="network_"):
        source(object())


def test_text_and_code_need_neither_sympy_nor_numba():
    script = (
        "import sys, netgraph as ng; from netgraph.exporters.writing import source;"
        "[source(ng.from_formula('2*x'), s) for s in ('.txt', '.py', '.c', '.tex')];"
        "print({'sympy', 'numba', 'onnx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("a", [1.00000005, 0.99999998, 1e-50, -1e-50, 2.00000005, 0.50000001, 1e50])
@pytest.mark.parametrize(
    "text",
    [
        *["a*x - z", "x*a - z", "x/a - z", "a/x*z", "z*(a/x)", "x + a", "a + x", "x - a", "a - x"],
        *["x**a", "a**x", "x/(1 + exp(-a*x))", "a*x + 1.00000004*z"],
    ],
)
def test_onnx_keeps_constants_that_float32_would_round(text, a, tmp_path):
    net = ng.from_formula(text, inputs=["x", "z"], parameters={"a": a})
    X = np.array([[1e9, 1e9], [1e-50, 3e-50], [3, 7]])
    # One rounding of a*x, at 1e9, is some parts in 1e9 of what the subtraction leaves.
    np.testing.assert_allclose(run_onnx(net, X, tmp_path), net.predict(X, check=False), rtol=1e-8)


def extremes():
    random = np.random.default_rng(0)
    zeros = np.pi / 2 * np.r_[1:100, np.floor(10 ** random.uniform(2, 16, 2000))]
    sizes = np.r_[0, 5e-324, 10.0 ** np.arange(-320, 309), 700:750, 1.7e308, np.inf, np.nan]
    x = np.r_[sizes, zeros, zeros + 1e-9, random.uniform(0, 20, 2000), 1 - 1e-16]
    return random.permutation(np.r_[x, -x])[:, None]


@pytest.mark.parametrize(
    "name", ["sin", "cos", "tanh", "exp", "log", "log1p", "sqrt", "floor", "abs"]
)
def test_onnx_functions_equal_numpy_at_extremes(name, tmp_path):
    function, X = getattr(np, name), extremes()
    with np.errstate(all="ignore"):
        expected = function(X)
    result = run_onnx(single(Anything(function)), X, tmp_path)
    np.testing.assert_allclose(result, expected, rtol=2e-15, atol=1e-323)


@pytest.mark.parametrize("c", [0, 2, -np.inf, np.inf, np.nan])
@pytest.mark.parametrize(
    "function",
    [
        np.maximum,
        np.minimum,
        np.power,
        np.divide,
        lambda x, c: np.maximum(np.log(x), x - c),
        lambda x, c: np.minimum(x - c, np.log(x)),
        lambda x, c: np.where(x <= c, x, 1 / x),
        lambda x, c: np.where(x, c, np.log(x)),
    ],
)
def test_onnx_treats_nan_and_infinity_as_numpy_does(function, c, tmp_path):
    X = np.array([0, 1, -1, 2.5, -1e300, np.inf, -np.inf, np.nan])[:, None]
    with np.errstate(all="ignore"):
        expected = function(X, c)
    result = run_onnx(single(Anything(lambda x: function(x, c))), X, tmp_path)
    np.testing.assert_allclose(result, expected, rtol=2e-15)


def with_derivatives(net, orders=3):
    slope = net.outputs[0]
    for order in range(orders):
        slope = net.output(f"d{order + 1}", net.derivative(slope, net.inputs[0]))
    return net


def every_class():
    """An output for each built-in class of element, and for its slope."""
    net = ng.Network()
    x, z = net.input("x"), net.input("z")
    for (name, is_built_in), cls in list(ng.TNetElement.classes.items()):
        lacking = name in ("Delay", "Arctan", "Arcsin", "Arccos", "Erf")  # ONNX refuses these.
        if is_built_in and not (cls.__abstractmethods__ or lacking or cls in ng.Input.__mro__):
            element = cls()
            y = net.add(element, *[x, z, x * z][: int(np.clip(2, *element.source_range))])
            net.output(f"y{name}", y), net.output(f"d{name}", net.derivative(y, x))
    return net


@every_format
def test_every_class_of_element_exports_with_its_slope(run, tmp_path):
    assert_same(run, every_class(), [[0.3, 0.6], [0.8, 0.1], [0.5, 0.5]], tmp_path)


@every_format
@pytest.mark.parametrize(
    "text",
    [
        "tanh(0.5*x + 1)*sigmoid(x)/(2 + x*x)",
        "where(x > 0, tanh(2*sqrt(x)), x*x)",
        "max(x**3, sin(x)) + relu(x)**2",
        "where(x < 1, where(x > 0, log(x), x), exp(x))",
    ],
)
def test_three_derivatives_export(text, run, tmp_path):
    net = with_derivatives(ng.from_formula(text))
    assert_same(run, net, [[-1.5], [-0.4], [0.3], [2.0]], tmp_path)


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("x**3", ["d1 = 3*x**2", "d2 = 6*x"]),
        ("x*x", ["d1 = 2*x", "d2 = 2"]),
        ("tanh(0.5*x)", ["d1 = 0.5*(1 - tanh1**2)"]),
        ("sin(x)/x", ["d1 = -divider1/x + cos(x)/x"]),
        ("sqrt(x)", ["d1 = where(x == 0, 0, 0.5/power1)"]),
    ],
)
def test_simple_derivatives_read_as_a_person_would_write_them(text, lines):
    net = with_derivatives(ng.from_formula(text), len(lines))
    assert source(net, ".txt").splitlines()[-len(lines) :] == lines


@every_format
def test_joined_conditions_export(run, tmp_path):
    net = ng.Network()
    x = net.input("x")
    net.output("y", np.where((x > 0) & (x < 1) | ~(x > -1), np.log(x * x), np.exp(x)))
    assert_same(run, with_derivatives(net, 1), [[-1.5], [-0.4], [0.3], [2.0]], tmp_path)


def test_latex_knows_every_class_and_a_guarded_derivative(tmp_path):
    require_latex_compiles(every_class(), tmp_path)
    require_latex_compiles(with_derivatives(ng.from_formula("where(x > 0, log(x), x)")), tmp_path)
