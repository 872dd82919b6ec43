"""Figures, one module per stage. Each function takes plain pandas or NumPy data and returns a Figure."""
