"""Figures of a nested error."""

from mvflow.plots import error_rate
from mvflow.plots.selection import frequencies
from mvflow.words import capital

KINDS = {"frequency": lambda error: frequencies({capital(error.rule.title): error}), **error_rate.KINDS}
