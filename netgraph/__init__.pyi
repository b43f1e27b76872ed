from .arrays import (
    as_example as as_example,
    as_examples as as_examples,
    as_rows as as_rows,
    column_names as column_names,
)
from .builders.dags import from_networkx as from_networkx
from .builders.formulas import from_formula as from_formula
from .builders.nesting import include as include
from .builders.syntax import FormulaError as FormulaError
from .builders.unrolling import unroll as unroll
from .elements import (
    Arctan as Arctan,
    Bias as Bias,
    Converter as Converter,
    Cos as Cos,
    Delay as Delay,
    Divider as Divider,
    Exp as Exp,
    Exponentiation as Exponentiation,
    Gaussian as Gaussian,
    Input as Input,
    Log as Log,
    Logarithmic as Logarithmic,
    Multiplier as Multiplier,
    Multiquadric as Multiquadric,
    Output as Output,
    Parameter as Parameter,
    Power as Power,
    ReLU as ReLU,
    Sigmoid as Sigmoid,
    Sin as Sin,
    Softplus as Softplus,
    Summator as Summator,
    Synapse as Synapse,
    Tanh as Tanh,
    TNetElement as TNetElement,
    converter_classes as converter_classes,
    converter_named as converter_named,
)
from .elements.choices import (
    And as And,
    Equal as Equal,
    Guard as Guard,
    Less as Less,
    LessEqual as LessEqual,
    Max as Max,
    Min as Min,
    NotEqual as NotEqual,
    Or as Or,
    Switch as Switch,
)
from .elements.functions import (
    Abs as Abs,
    Arccos as Arccos,
    Arcsin as Arcsin,
    Arcsinh as Arcsinh,
    Arctanh as Arctanh,
    Cbrt as Cbrt,
    Ceil as Ceil,
    Cosh as Cosh,
    Erf as Erf,
    Expm1 as Expm1,
    Floor as Floor,
    HalfSquare as HalfSquare,
    Heaviside as Heaviside,
    Hypot as Hypot,
    Log1p as Log1p,
    Log2 as Log2,
    Log10 as Log10,
    LogAddExp as LogAddExp,
    Sign as Sign,
    Sinh as Sinh,
    Tan as Tan,
)
from .elements.group import Group as Group, GroupKind as GroupKind
from .elements.operand import array as array
from .elements.store import WiringError as WiringError
from .evaluation.checking import GradientError as GradientError, check_gradients as check_gradients
from .exporters.formats.symbolic import formula as formula
from .exporters.writing import export as export
from .graph.diagnosis import NotFiniteError as NotFiniteError
from .graph.running.careful import ActionError as ActionError
from .learning.batch import fit as fit
from .learning.blas import one_blas_thread as one_blas_thread
from .learning.gram import gram_matrix as gram_matrix
from .learning.history import DivergenceError as DivergenceError, History as History
from .learning.online.learner import OnlineLearner as OnlineLearner
from .learning.residuals import (
    correlations as correlations,
    normal_equations as normal_equations,
    standard_errors as standard_errors,
)
from .learning.splitting import folds_for as folds_for
from .learning.uncertainty import (
    interval as interval,
    predict_std as predict_std,
    record_covariance as record_covariance,
    record_uncertainty as record_uncertainty,
)
from .network import Network as Network
from .storage.model_file import ModelFileError as ModelFileError, load as load, save as save
from .tables.cells import TableError as TableError
from .tables.reader import read_table as read_table
from .tape import TraceError as TraceError
from .visual.diagram.drawing import draw as draw
from .visual.diagram.uml import draw_classes as draw_classes
from .visual.lesson.page import lesson as lesson
from .visual.workbench.launch import workbench as workbench

__version__: str
