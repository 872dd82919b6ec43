"""Reading and cleaning the user's table, and writing result tables.

`read` turns a file into a `RawTable`, by one of the `formats`. `cells` reads a column as numbers or labels.
`cleaning` gives each column a role, and makes the `CleanTable` of `store`. `new_rows` reads a table as another was.
"""
