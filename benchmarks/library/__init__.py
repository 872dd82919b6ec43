"""The library beside R, scikit-learn and statsmodels, on the same data. Conversion to R is not timed."""
