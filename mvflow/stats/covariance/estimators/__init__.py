"""One module for each estimator, named as users name it."""
