"""The cca stage."""
