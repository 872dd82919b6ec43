"""The same fits in mvflow and in R, and their comparison. Only this package imports rpy2."""
