"""Folds, and the errors that rules make on left-out rows."""
