"""What every method stands on: checked tables, groups of rows, moments and factorised covariance matrices."""
