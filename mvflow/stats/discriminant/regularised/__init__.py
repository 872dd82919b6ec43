"""Regularised discriminant analysis on arrays: the fit, its leave-one-out costs, and the tuning."""
