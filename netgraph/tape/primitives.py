"""The one table of primitives. A new one needs a row here, and its machine code in the kernels.

Spellings must go on with infinity and NaN where NumPy does. Python's `math` raises there, and C's
fmax and fmin drop a NaN, so those formats bring functions of their own. A spreadsheet has neither
value, and shows an error. It reads -x^2 as (-x)^2, so its powers are calls.
"""

from __future__ import annotations

import math
from enum import IntEnum
from fractions import Fraction
from typing import Any

import numpy as np

from netgraph.tape.notation import ATOM, POWER, PRODUCT, SUM, Call, Form, Recipe, Row

_PYTHON_EXP = """def exp(x):
    try:
        return math.exp(x)
    except OverflowError:
        return math.inf"""

_PYTHON_POWER = """def power(a, b):
    try:
        return math.pow(a, b)
    except (OverflowError, ValueError):
        if a < 0 and b % 1:
            return math.nan
        return math.copysign(math.inf, a) if b % 2 == 1 else math.inf"""

_JAVASCRIPT_ERF = """function erf(x) {
  // Near zero, a series of positive terms; further out, Laplace's continued fraction for 1 - erf.
  const size = Math.abs(x), bell = Math.exp(-x*x)/Math.sqrt(Math.PI);
  let series = 1, fraction = size;
  if (size < 1.5) {
    for (let n = 25; n > 0; n--) series = 1 + series*x*x/(n + 0.5);
    return 2*bell*series*x;
  }
  for (let n = 90; n > 0; n--) fraction = size + n/2/fraction;
  return Math.sign(x)*(1 - bell/fraction);
}"""


def _python(head: str, value: str) -> Call:
    return Call(head.partition("(")[0], f"def {head}:\n    return {value}")


def _c(head: str, value: str) -> Call:
    return Call(head.partition("(")[0], f"static double {head} {{ return {value}; }}")


def _onnx_log1p(node: Recipe, x: Any) -> Any:
    """ln u, with u = 1 + x, plus what the rounding of u took away."""
    u = node("Add", 1, x)
    lost = node("Div", node("Sub", x, node("Sub", u, 1)), u)
    return node("Add", node("Log", u), node("Where", node("Less", node("Abs", x), 0.5), lost, 0))


# fmt: off
class Op(IntEnum):
    """What a node of a tape can be. The order of the rows means nothing."""

    row: Row
    arity: int

    def __new__(cls, row: Row) -> Op:
        op = int.__new__(cls, len(cls.__members__))
        op._value_, op.row, op.arity = int(op), row, row.arity
        return op

    # Leaves.
    CONSTANT = Row("constant", 0, float)
    INPUT = Row("input", 0, float)
    PARAMETER = Row("parameter", 0, float)

    # Arithmetic. Printers join whole sums and move signs, so they set the first three themselves.
    NEG = Row("neg", 1, np.negative, Form("-{}"), monotonic=True,
        sympy=lambda node, x: node("Mul", -1, x))
    ADD = Row("add", 2, np.add, Form("{} + {}"), commutative=True, monotonic=True, sympy="Add")
    SUB = Row("sub", 2, np.subtract, Form("{} - {}"), monotonic=True)
    MUL = Row("mul", 2, np.multiply, Form("{}*{}", PRODUCT, (PRODUCT, POWER)),
        commutative=True, monotonic=True, sympy="Mul",
        latex=Form(r"{} \cdot {}", PRODUCT, (PRODUCT, POWER)),
        lesson=Form("{} × {}", PRODUCT, (PRODUCT, PRODUCT)))
    DIV = Row("div", 2, np.divide, Form("{}/{}", PRODUCT, (PRODUCT, POWER)), monotonic=True,
        python=_python("divide(a, b)", "a/b if b else a*math.copysign(math.inf, b)"),
        latex=Form(r"\frac{{{}}}{{{}}}", POWER), lesson=Form("{} / {}", PRODUCT, (PRODUCT, POWER)),
        sympy=lambda node, a, b: node("Mul", a, 1 / b if b.is_Number else node("Pow", b, -1)))
    POW = Row("pow", 2, np.power, Form("{}**{}", POWER, (ATOM, ATOM)), monotonic=True,
        python=Call("power", _PYTHON_POWER), c=Call("pow"), javascript=Call("Math.pow"),
        latex=Form("{}^{{{}}}", POWER, (ATOM, SUM)), lesson=Form("{}⟪{}⟫", POWER, (ATOM, SUM)),
        spreadsheet=Form("IF({1}=0,1,POWER({0},{1}))"), sympy="Pow")

    # Functions.
    ABS = Row("abs", 1, np.absolute, monotonic=True, python=Call("abs"), c=Call("fabs"),
        latex=Form(r"\lvert {} \rvert"), lesson=Form("|{}|"),
        # The derivative of SymPy's Abs allows for complex numbers, and cannot be evaluated.
        sympy=lambda node, x: node("Max", x, node("Mul", -1, x)))
    FLOOR = Row("floor", 1, np.floor, monotonic=True, latex=Form(r"\lfloor {} \rfloor"),
        python=_python("floor(x)", "float(math.floor(x)) if math.isfinite(x) else x"),
        spreadsheet=Call("INT"))
    SQRT = Row("sqrt", 1, np.sqrt, monotonic=True,
        python=_python("sqrt(x)", "math.sqrt(x) if x >= 0 else math.nan"),
        latex=Form(r"\sqrt{{{}}}", POWER), lesson=Form("√({})", POWER),
        sympy=lambda node, x: node("Pow", x, Fraction(1, 2)))
    EXP = Row("exp", 1, np.exp, monotonic=True, python=Call("exp", _PYTHON_EXP))
    LOG = Row("log", 1, np.log, monotonic=True, latex=Call(r"\ln"), lesson=Call("ln"),
        python=_python("log(x)", "math.log(x) if x > 0 else -math.inf if x == 0 else math.nan"),
        spreadsheet=Call("LN"))
    LOG1P = Row("log1p", 1, np.log1p, monotonic=True, onnx=_onnx_log1p,
        python=_python(
            "log1p(x)", "math.log1p(x) if x > -1 else -math.inf if x == -1 else math.nan"),
        latex=Call(r"\ln", opening="1 + "), lesson=Call("ln", opening="1 + "),
        # The quotient undoes the rounding of 1 + x.
        spreadsheet=Form("IF(ABS({0})<1E-8,{0}*(1-{0}/2),LN(1+{0})*({0}/((1+{0})-1)))",
            needs=(ATOM,)))
    TANH = Row("tanh", 1, np.tanh, monotonic=True)
    SIN = Row("sin", 1, np.sin,
        python=_python("sin(x)", "math.sin(x) if math.isfinite(x) else math.nan"))
    COS = Row("cos", 1, np.cos,
        python=_python("cos(x)", "math.cos(x) if math.isfinite(x) else math.nan"))
    ATAN = Row("atan", 1, np.arctan, monotonic=True, onnx=None,
        latex=Call(r"\arctan"), lesson=Call("arctan"))
    ERF = Row("erf", 1, np.vectorize(math.erf, [float]), monotonic=True, onnx=None,
        javascript=Call("erf", _JAVASCRIPT_ERF), latex=Call(r"\operatorname{erf}"))
    MAX = Row("max", 2, np.maximum, monotonic=True, sympy="Max",
        python=_python("maximum(a, b)", "b if a < b or b != b else a"),
        c=_c("maximum(double a, double b)", "a < b || isnan(b) ? b : a"))
    MIN = Row("min", 2, np.minimum, monotonic=True, sympy="Min",
        python=_python("minimum(a, b)", "b if b < a or b != b else a"),
        c=_c("minimum(double a, double b)", "b < a || isnan(b) ? b : a"))

    # Choices. A comparison gives 1 or 0.
    LESS = Row("less", 2, np.less, Form("{} < {}"), comparison=True, sympy="Lt")
    LESS_EQUAL = Row("less_equal", 2, np.less_equal, Form("{} <= {}"), comparison=True,
        latex=Form(r"{} \le {}"), lesson=Form("{} ≤ {}"), sympy="Le", onnx="LessOrEqual")
    EQUAL = Row("equal", 2, np.equal, Form("{} == {}"), comparison=True, commutative=True,
        latex=Form("{} = {}"), lesson=Form("{} = {}"), sympy="Eq",
        spreadsheet=Form("IFERROR({}={},FALSE)"))
    WHERE = Row("where", 3, np.where, monotonic=True, python=Form("({1} if {0} else {2})"),
        c=Form("({} ? {} : {})"), javascript=Form("({} ? {} : {})"),
        latex=Form(r"({1} \text{{ if }} {0} \text{{, else }} {2})"),
        lesson=Form("({1} if {0}, else {2})"), spreadsheet=Call("IF"),
        sympy=lambda node, test, yes, no: node("Piecewise", (yes, test), (no, True)))


# No tape holds these, but formulas write them: for x·x, and for a number used as a condition.
_SQUARE = Row("square", 1, np.square, Form("{}**2", POWER, (ATOM,)),
    python=_python("square(x)", "x*x"), c=_c("square(double a)", "a*a"),
    javascript=Form("Math.pow({}, 2)"), spreadsheet=Form("POWER({},2)"),
    latex=Form("{}^{{2}}", POWER, (ATOM,)), lesson=Form("{}⟪2⟫", POWER, (ATOM,)),
    sympy=lambda node, x: node("Pow", x, 2), onnx=lambda node, x: node("Mul", x, x))
_NONZERO = Row("nonzero", 1, lambda x: x != 0, Form("{} != 0"), comparison=True,
    latex=Form(r"{} \ne 0"), lesson=Form("{} ≠ 0"), spreadsheet=Form("IFERROR({}<>0,TRUE)"),
    sympy=lambda node, x: node("Ne", x, 0), onnx=lambda node, x: node("Not", node("Equal", x, 0)))
# fmt: on

PRIMITIVES = tuple(op for op in Op if op.arity)
ROWS = {row.name: row for row in (*(op.row for op in PRIMITIVES), _SQUARE, _NONZERO)}
TEXT_FUNCTIONS = {op.row.name: op for op in PRIMITIVES if isinstance(op.row.text, Call)}
"""The primitives that a formula in text calls by name. The rest are Python's operators."""
