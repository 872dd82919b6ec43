"""Each kind of file, read into a `RawTable`."""
