"""Neural networks as graphs of elements, differentiated by their dual graph."""

from importlib import import_module
from typing import TYPE_CHECKING

from netgraph.arrays import as_example, as_examples
from netgraph.diagnosis import NotFiniteError
from netgraph.elements import (
    Arctan,
    Bias,
    Converter,
    Cos,
    Delay,
    Exp,
    Exponentiation,
    Gaussian,
    Input,
    Log,
    Logarithmic,
    Multiplier,
    Multiquadric,
    Output,
    Parameter,
    Power,
    ReLU,
    Sigmoid,
    Sin,
    Softplus,
    Summator,
    Synapse,
    Tanh,
    TNetElement,
    converter_classes,
    converter_named,
)
from netgraph.graph import Group, WiringError
from netgraph.network import Network
from netgraph.tape import TraceError
from netgraph.walk import ActionError

if TYPE_CHECKING:
    from netgraph.builders.dags import from_networkx
    from netgraph.builders.formulas import from_formula
    from netgraph.builders.nesting import include
    from netgraph.builders.syntax import FormulaError
    from netgraph.checking import GradientError, check_gradients
    from netgraph.exporters.symbolic import formula
    from netgraph.exporters.writing import export
    from netgraph.files.models import ModelFileError, load, save
    from netgraph.files.tables import TableError, read_table
    from netgraph.learning.batch import fit
    from netgraph.learning.blas import one_blas_thread
    from netgraph.learning.history import DivergenceError, History
    from netgraph.learning.least_squares import normal_equations, standard_errors
    from netgraph.learning.online import OnlineLearner
    from netgraph.visual.classes import draw_classes
    from netgraph.visual.diagram import draw
    from netgraph.visual.lesson import lesson

__version__ = "0.1.0"

__all__ = [
    "ActionError",
    "Arctan",
    "Bias",
    "Converter",
    "Cos",
    "Delay",
    "DivergenceError",
    "Exp",
    "Exponentiation",
    "FormulaError",
    "Gaussian",
    "GradientError",
    "Group",
    "History",
    "Input",
    "Log",
    "Logarithmic",
    "ModelFileError",
    "Multiplier",
    "Multiquadric",
    "Network",
    "NotFiniteError",
    "OnlineLearner",
    "Output",
    "Parameter",
    "Power",
    "ReLU",
    "Sigmoid",
    "Sin",
    "Softplus",
    "Summator",
    "Synapse",
    "TNetElement",
    "TableError",
    "Tanh",
    "TraceError",
    "WiringError",
    "as_example",
    "as_examples",
    "check_gradients",
    "converter_classes",
    "converter_named",
    "draw",
    "draw_classes",
    "export",
    "fit",
    "formula",
    "from_formula",
    "from_networkx",
    "include",
    "lesson",
    "load",
    "normal_equations",
    "one_blas_thread",
    "read_table",
    "save",
    "standard_errors",
]

# These load on first use, with the libraries that they need.
_LAZY = {
    "FormulaError": "builders.syntax",
    "from_formula": "builders.formulas",
    "from_networkx": "builders.dags",
    "include": "builders.nesting",
    "GradientError": "checking",
    "check_gradients": "checking",
    "History": "learning.history",
    "one_blas_thread": "learning.blas",
    "fit": "learning.batch",
    "standard_errors": "learning.least_squares",
    "normal_equations": "learning.least_squares",
    "DivergenceError": "learning.history",
    "OnlineLearner": "learning.online",
    "draw": "visual.diagram",
    "draw_classes": "visual.classes",
    "lesson": "visual.lesson",
    "formula": "exporters.symbolic",
    "export": "exporters.writing",
    "ModelFileError": "files.models",
    "load": "files.models",
    "save": "files.models",
    "TableError": "files.tables",
    "read_table": "files.tables",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'netgraph' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"netgraph.{_LAZY[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
