"""Reading and cleaning the user's table, and writing result tables."""
