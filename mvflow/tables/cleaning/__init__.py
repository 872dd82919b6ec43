"""From the table in the file to the rows and columns that are analysed."""
