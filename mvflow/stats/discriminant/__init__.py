"""Discriminant rules. Each is one module in `rules/`; everything else works through `base.Rule`."""
