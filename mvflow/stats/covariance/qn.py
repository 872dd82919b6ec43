"""Rousseeuw and Croux's Qn scale, of many vectors at once.

Qn is a multiple of the k-th smallest gap between two of the values, where k is about a quarter of the pairs. Listing
the gaps takes n² steps, so for long vectors we count them instead, and list only those near the k-th.
"""

import numpy as np

NORMAL_CONSISTENCY = 2.21914  # 1 / (√2 Φ⁻¹(5/8)), to the digits that robustbase uses
# robustbase's finite-sample factors for n = 2 to 12
SMALL_FACTORS = (0.399356, 0.99365, 0.51321, 0.84401, 0.6122, 0.85877, 0.66993, 0.87344, 0.72014, 0.88906, 0.75743)

LONGEST_LISTED = 40  # up to this length it is quickest to list every gap
NEWTON_STEPS = 8
NEIGHBOURS = 3  # gaps listed for each value, once a limit is near the k-th gap


def qn(vectors: np.ndarray) -> np.ndarray:
    """The Qn scale of each row."""
    n = vectors.shape[1]
    half = n // 2 + 1
    gap = kth_gap(np.sort(vectors, axis=1), half * (half - 1) // 2)
    return gap.astype(float) * NORMAL_CONSISTENCY * _finite_sample_factor(n)


def _finite_sample_factor(n: int) -> float:
    if n <= 12:
        return SMALL_FACTORS[n - 2]
    if n % 2:
        return 1 / (1 + 1.60188 / n - 2.1284 / n**2 - 5.172 / n**3)
    return 1 / (1 + 3.67561 / n + 1.9654 / n**2 + 6.987 / n**3 - 77 / n**4)


def kth_gap(ordered: np.ndarray, k: int) -> np.ndarray:
    """For each sorted row, the k-th smallest difference between two of its values, counting from 1."""
    n = ordered.shape[1]
    if n <= LONGEST_LISTED:
        low, high = np.triu_indices(n, 1)
        return np.partition(ordered.take(high, axis=1) - ordered.take(low, axis=1), k - 1, axis=1)[:, k - 1]
    ordered = ordered - ordered[:, [n // 2]]  # so that a value plus a gap keeps the gap's digits
    gaps = np.full(len(ordered), np.nan, ordered.dtype)
    pending = np.arange(len(ordered))
    limits = (ordered[:, 5 * n // 8] - ordered[:, 3 * n // 8]) / np.sqrt(2)  # right for normal values
    for _ in range(NEWTON_STEPS):
        rows = ordered[pending]
        is_end = _merged_with_ends(rows, limits)
        counts = _count_gaps(is_end)
        near = np.abs(counts - k) <= n // 12
        if near.any():
            gaps[pending[near]] = _kth_among_neighbours(rows[near], is_end[near], k - counts[near])
        # The count is almost proportional to the limit.
        limits = limits * (k / np.maximum(counts, k / 4)) ** 1.03
        unsettled = np.isnan(gaps[pending])
        pending, limits = pending[unsettled], limits[unsettled]
        if not len(pending):
            break
    gaps[pending] = [_kth_by_halving(row, k) for row in ordered[pending].astype(float)]
    return gaps


def _merged_with_ends(ordered: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Sort each row's values together with their ends, value + limit, and say which places hold an end.

    This stands for a binary search for each end, which NumPy does several times more slowly than it sorts. The
    last bit of each number records which kind it is.
    """
    n = ordered.shape[1]
    merged = np.empty((len(ordered), 2 * n), ordered.dtype)
    integers = f"i{ordered.itemsize}"
    bits = merged.view(integers)
    np.add(ordered, limits.astype(ordered.dtype)[:, None], out=merged[:, n:])
    bits[:, n:] |= 1
    np.bitwise_and(ordered.view(integers), ~1, out=bits[:, :n])
    merged.sort(axis=1)
    return (bits.astype(np.uint8) & 1).view(bool)


def _count_gaps(is_end: np.ndarray) -> np.ndarray:
    """Before the i-th end stand i other ends, i + 1 values up to its own, and a value for each gap in the limit."""
    n = is_end.shape[1] // 2
    return np.einsum("ij,j->i", is_end, np.arange(2 * n)) - n * n


def _kth_among_neighbours(ordered: np.ndarray, is_end: np.ndarray, short: np.ndarray) -> np.ndarray:
    """The gap that lies `short` places past the limit, or NaN where it may not be among the nearest few listed."""
    m, n = ordered.shape
    is_low = short > 0
    padded = np.pad(ordered, ((0, 0), (NEIGHBOURS, NEIGHBOURS)), constant_values=(-np.inf, np.inf)).ravel()
    # Where each value's list starts: just past the limit if that is too low, and otherwise just within it.
    first = np.flatnonzero(is_end).reshape(m, n)
    first -= np.arange(n)
    first += (np.arange(m) * (2 * NEIGHBOURS - n) + np.where(is_low, NEIGHBOURS, 0))[:, None]
    listed = np.empty((m, NEIGHBOURS, n), ordered.dtype)
    for step in range(NEIGHBOURS):
        np.subtract(padded[step:].take(first), ordered, out=listed[:, step])
    # Nearest the limit first, whichever side the gaps lie on.
    sign = np.where(is_low, 1, -1).astype(ordered.dtype)
    farthest = np.where(is_low, listed[:, -1].min(axis=1), -listed[:, 0].max(axis=1))
    listed *= sign[:, None, None]
    places = np.where(is_low, short - 1, -short)
    listed = listed.reshape(m, -1)
    listed.partition(places.max(), axis=1)
    found = np.sort(listed[:, : places.max() + 1], axis=1)[np.arange(m), places]
    return np.where(found <= farthest, sign * found, np.nan)


def _kth_by_halving(ordered: np.ndarray, k: int) -> float:
    """Slower, but sure to settle whatever the ties."""
    n = len(ordered)

    def reach(limit: float) -> np.ndarray:
        """For each value, the place of the last one that is at most `limit` above it."""
        return ordered.searchsorted(ordered + limit, side="right") - 1

    def is_enough(places: np.ndarray) -> bool:
        return places.sum() - n * (n - 1) // 2 >= k

    if is_enough(reach(0)):
        return 0.0
    half = n // 2  # any half + 1 values have k gaps between them
    low, high = 0.0, (ordered[half:] - ordered[: n - half]).min()
    while low < (middle := (low + high) / 2) < high:
        places = reach(middle)
        # Move the bound on to the nearest gap, which skips the empty stretches between tied values.
        if is_enough(places):
            high = min(middle, (ordered[places] - ordered).max())
        else:
            low = max(middle, (np.append(ordered, np.inf)[places + 1] - ordered).min())
    return high
