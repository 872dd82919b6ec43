"""Estimators of centre and covariance, and the outlier screen."""
