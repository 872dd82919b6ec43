"""The outlier screen: the one definition of an outlier. docs/outliers.md describes it."""
