"""The cells of one column, read as numbers or as labels."""
