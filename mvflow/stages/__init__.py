"""One module per rule, each with `run(inputs, settings, out)`: input paths and settings in, files out."""
