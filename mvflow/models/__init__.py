"""Fitted rules with all that it takes to classify raw new rows, and their JSON files."""
