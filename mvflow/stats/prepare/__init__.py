"""Steps that are learned from training rows only, such as the coding of categories and the filling of gaps."""
