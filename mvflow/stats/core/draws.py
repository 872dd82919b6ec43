"""Some of the rows of a tall table, the same ones on every run."""

import numpy as np


def fixed_draw(rows: int, most: int) -> np.ndarray:
    """Up to `most` ascending positions. They are random, since even steps could fall in with a pattern in the rows."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
