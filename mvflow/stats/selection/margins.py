"""Each row's margin under each candidate, in single precision: how much more its best rival costs than its own group.

A row's slack bounds the error of its margins. Only the `fitting` candidates are judged, since the costs of the others
mean nothing.
"""

from collections.abc import Callable

import numpy as np

from mvflow.stats.core.blocks import column_squares
from mvflow.stats.discriminant.gaussian import left_out_separate
from mvflow.stats.selection.carried import EPSILON, Carried
from mvflow.stats.selection.moves import Moves, take_own
from mvflow.stats.selection.points import Block, Points

MOST_LEVERAGE = 0.7  # the share of a determinant that a row can take with it, and still be settled here
VAST_GROUP = 2000  # rows per column; in such groups all that leaving out does goes into the slack

Margins = Callable[[Block], tuple[np.ndarray, np.ndarray]]  # candidates × rows, and each row's slack


def linear_margins(moves: Moves, fitting: np.ndarray, points: Points) -> Margins:
    """For a pooled rule on few columns, where one product gives the costs, less a term that all groups share.

    Leaving a row out adds a multiple of its D² to its own group's cost. Its effect on the covariance matrix lowers a
    margin by at most its leverage times the D² between the two means, which the slack covers.
    """
    step, df, (p, k), counts = moves.step, float(moves.df[0]), points.centers.shape, moves.roots.counts
    (kept,), (moved,) = step.coordinates(points.basis * df**0.5, np.zeros((1, p)))
    moved = moved[fitting]
    slopes = (kept.T @ kept + step.sign * moved.mT @ moved) @ points.centers  # candidates × columns × groups
    lengths = np.sum(slopes * points.centers, axis=1, keepdims=True)
    to_costs = np.concatenate([-2 * slopes, lengths + moves.offsets[:, 0]], axis=1).transpose(2, 0, 1)
    terms = np.concatenate([kept, moved.reshape(-1, p)])
    to_terms, at_centers = terms.astype(np.float32), terms @ points.centers
    widest = (lengths + lengths.mT - 2 * points.centers.T @ slopes).max(axis=(0, 1))  # D² to another mean
    most_offset = float(moves.offsets.max())
    sizes, rounding = float(2 * column_squares(points.centers).max()) + most_offset, 4 * EPSILON * (p + 4) ** 0.5
    growth = (counts / (counts - 1)) ** 2 - 1 if moves.left_out else np.zeros(k)  # of a row's D² from its own group
    pull = (1 + growth) / (df - 1)  # a row's leverage for each unit of that D²
    constants = np.array([growth, pull, widest * pull / 2, rounding * (1 + growth)])
    is_vast = _is_vast(moves)

    def margins(block: Block) -> tuple[np.ndarray, np.ndarray]:
        if len(block.runs) == 1:
            j = block.runs[0][0]
            least = block.values_of(np.delete(to_costs, j, axis=0) - to_costs[j]).min(axis=0)
        else:
            costs = block.values_of(to_costs)
            own = take_own(costs, block.runs)
            least = np.subtract(costs.min(axis=0), own, out=own)
        growth, pull, lowering, rounding = block.by_row(constants)
        slack = rounding * (block.squares + sizes)
        if moves.left_out:
            if is_vast:
                farthest = 2 * block.squares + sizes  # no subset gives a larger D² than all columns do
                lowering += growth / 2
            else:
                values = to_terms @ block.points[:-1] - block.by_row(at_centers)
                residuals = values[len(kept) :].reshape(*moved.shape[:2], -1)
                distances = step.squares_after(column_squares(values[: len(kept)]), residuals)
                farthest = distances.max(axis=0)
                least -= np.multiply(distances, growth, out=distances)
            half = lowering * farthest  # the margin is lower by between 0 and twice this
            least -= half
            slack += half + (most_offset * pull) * (farthest + 1)
            slack[farthest * pull >= MOST_LEVERAGE] = np.inf
        return least, slack

    return margins


def pooled_margins(moves: Moves, fitting: np.ndarray, carried: Carried) -> Margins:
    """For a pooled rule on many columns: `left_out_pooled` less `left_out_own`, times the remainder, as a D²."""
    step, means, k, distances_of = moves.step, moves.means, len(moves.priors), carried.move_to(moves, fitting)
    df, counts, offsets = float(moves.df[0]), moves.roots.counts, moves.offsets[:, 0]
    shifts = means.residuals[fitting].astype(np.float32)  # candidates × their columns × groups
    gaps = shifts - shifts.transpose(2, 0, 1)[..., None]  # rivals × candidates × their columns × own groups
    biases = (offsets[:, None] - offsets) * df / (df - moves.left_out)
    largest = float(means.apart.max() + step.candidates.shape[1] * np.square(gaps).max() + offsets.max())
    np.fill_diagonal(biases, np.inf)  # no group is its own rival
    apart = step.squares_after((means.apart + biases).astype(np.float32)[:, None], gaps, overwrite=False)
    gaps *= 2 * step.sign
    stretch = counts / (counts - 1) if moves.left_out else np.ones(k)
    constants = np.array([stretch / df, stretch**2 - 1])  # as in `linear_margins`

    def margins(block: Block) -> tuple[np.ndarray, np.ndarray]:
        squared, (residuals,), sizes = distances_of(block)
        rivals = np.arange(k) != block.runs[0][0] if len(block.runs) == 1 else slice(None)
        before = np.concatenate([squared[j, run] for j, run in block.runs])
        deviations, slopes = residuals - block.by_row(shifts), block.by_row(gaps)[rivals]
        # Twice the inner product of the row's deviation with own mean − rival's mean.
        toward = slopes[:, :, 0] * deviations[:, 0]
        for column in range(1, deviations.shape[1]):
            toward += slopes[:, :, column] * deviations[:, column]
        toward += (squared[rivals] - before - block.by_row(means.apart)[rivals])[:, None]
        own = step.squares_after(before, deviations)
        farthest = own.max(axis=0)
        sizes = sizes + farthest + (squared.max(axis=0) + largest)
        if not moves.left_out:
            toward += block.by_row(apart)[rivals]
            return toward.min(axis=0), carried.rounding * sizes
        pull, growth = block.by_row(constants)
        term = toward * (pull / 4)
        term += 1
        toward *= term
        left = own * -pull
        left += 1
        toward += np.multiply(left, block.by_row(apart)[rivals], out=term)
        own *= growth
        slack = carried.rounding * sizes * (1 + growth + pull * sizes)
        slack[farthest * pull >= MOST_LEVERAGE] = np.inf
        return np.subtract(toward.min(axis=0), own, out=own), slack

    return margins


def separate_margins(moves: Moves, fitting: np.ndarray, carried: Carried) -> Margins:
    """For a rule in which each group has its own covariance matrix."""
    step, distances_of, is_vast = moves.step, carried.move_to(moves, fitting), _is_vast(moves)
    offsets = moves.offsets[:, fitting, None].astype(np.float32)
    largest = offsets.max()

    def margins(block: Block) -> tuple[np.ndarray, np.ndarray]:
        squared, residuals, sizes = distances_of(block)
        costs = step.squares_after(squared[:, None], residuals, overwrite=not carried.keeps_residuals)
        own = take_own(costs, block.runs)
        farthest = own.max(axis=0)
        slack = carried.rounding * (sizes + farthest + largest)
        if moves.left_out:
            rows = block.by_row(moves.roots.counts)
            pull = rows / (rows - 1) ** 2  # a row's leverage for each unit of its D²
            if is_vast:
                slack += ((farthest + 2) ** 2 + step.size) / (rows - 2)
            else:
                own = left_out_separate(moves.rule, own / (rows - 1), 1 - pull * own, rows, step.size)
            leverage = pull * (np.abs(farthest) + slack)  # removing a gross value can leave only rounding
            slack /= (1 - leverage) ** 2  # leaving out magnifies errors
            slack[leverage >= MOST_LEVERAGE] = np.inf
        for j, run in block.runs:
            own[:, run] += offsets[j]
        costs += offsets
        return np.subtract(costs.min(axis=0), own, out=own), slack

    return margins


def _is_vast(moves: Moves) -> bool:
    return moves.roots.counts.min() >= VAST_GROUP * moves.roots.means.shape[1]
