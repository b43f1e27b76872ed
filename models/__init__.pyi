from .estimators.hrbf_regressor import HRBFRegressor as HRBFRegressor
from .estimators.sigma_pi_regressor import SigmaPiRegressor as SigmaPiRegressor
from .topologies.hrbf import build_hrbf as build_hrbf
from .topologies.perceptron import build_perceptron as build_perceptron
from .topologies.sigma_pi import build_sigma_pi as build_sigma_pi
