"""A package for each stage: `__init__.py` declares it, and `run.py` does its work."""
