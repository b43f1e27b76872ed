"""The scikit-learn regressors."""
