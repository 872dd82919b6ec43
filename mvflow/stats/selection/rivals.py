"""Leave-one-out verdicts of a pooled rule among many groups, most of which are no rival to a given row.

Leaving a row out stretches its distance to another group by a factor between 1 and 1 ÷ its remainder. So the group
that is nearest before the move settles most verdicts, and few of the others need the closed form.
"""

import numpy as np

from mvflow.stats.core.blocks import column_squares, spans
from mvflow.stats.discriminant.gaussian import SAFE_REMAINDER, left_out_own, left_out_pooled, remainder
from mvflow.stats.selection.moves import SAFE_DISTANCE, Moves, Verdicts

# Otherwise it is quicker to go group by group, and work out every distance.
MANY_GROUPS, FEW_VERDICTS = 12, 5000


class Rivals:
    """For moves of one column each. Arrays are candidates × rows, or rows × groups."""

    def __init__(self, moves: Moves) -> None:
        self.moves, means = moves, moves.roots.means
        (self.centers,), (residuals,) = moves.step.coordinates(means.T, means.mean(axis=0)[None])
        self.shifts = residuals[:, 0]  # candidates × groups
        self.squares = column_squares(self.centers)
        self.apart = self.squares[:, None] + self.squares - 2 * self.centers.T @ self.centers
        self.offsets = moves.offsets[:, 0] / (moves.df[0] - 1)
        # Takes a whitened row, followed by its squared length and a 1, to its costs before the move.
        self.to_costs = np.vstack([-2 * self.centers, np.ones(len(means)), self.squares + self.offsets])

    @staticmethod
    def serves(moves: Moves, rows: int) -> bool:
        k, candidates = len(moves.priors), moves.step.candidates
        pays = k >= MANY_GROUPS or rows * len(candidates) < FEW_VERDICTS
        return moves.left_out and candidates.shape[1] == 1 and pays

    def verdicts(self, groups: np.ndarray, points: np.ndarray) -> Verdicts:
        """On some rows, given as columns, of these groups."""
        step, roots = self.moves.step, self.moves.roots
        origin, counts = np.zeros((1, len(points))), roots.counts[groups]
        (whitened,), (residuals,) = step.coordinates(points - roots.means[groups].T, origin)
        residuals, before = residuals[:, 0], column_squares(whitened)
        own = before + step.sign * residuals**2
        left = remainder(own, counts)
        bar = left_out_own(own, left, counts) + self.offsets[groups]  # a rival wins with a cost below this

        positions, rows = whitened + self.centers.take(groups, axis=1), np.arange(len(groups))
        costs = np.vstack([positions, column_squares(positions), np.ones(len(rows))]).T @ self.to_costs
        costs[rows, groups] = np.inf
        places = residuals + self.shifts.take(groups, axis=1)
        nearest = costs.argmin(axis=1)
        least = costs[rows, nearest]
        wrong = least + step.sign * (places - self.shifts.take(nearest, axis=1)) ** 2 < bar * left
        if not step.adding:
            least = least - (np.abs(places) + np.abs(self.shifts).max(axis=1, keepdims=True)) ** 2

        c, i, rival = self._threats(~wrong & (least < bar), costs, places, bar)
        j = groups[i]
        gap = self.shifts[c, j] - self.shifts[c, rival]
        apart = self.apart[j, rival] + self.offsets[rival]
        toward = (costs[i, rival] - before[i] - apart) / 2 + step.sign * residuals[c, i] * gap
        wins = left_out_pooled(own[c, i], left[c, i], toward, apart + step.sign * gap**2, counts[i]) < bar[c, i]
        wrong[c[wins], i[wins]] = True
        too_far = self.moves.df[0] * np.maximum(before, self.squares.max()) > SAFE_DISTANCE
        return Verdicts(wrong, too_far | (left < SAFE_REMAINDER))

    def _threats(self, unsettled: np.ndarray, costs: np.ndarray, places: np.ndarray, bar: np.ndarray) -> np.ndarray:
        """The candidates, rows and rivals whose cost is below the bar while the row is still in the fit."""
        candidates, rows = np.nonzero(unsettled)
        k, found = costs.shape[1], []
        for span in spans(len(rows), 4 * k):
            c, i = candidates[span], rows[span]
            changes = self.shifts.take(c, axis=0)
            changes -= places[c, i][:, None]
            after = self.moves.step.squares_after(costs.take(i, axis=0), changes[:, None])
            pair, rival = np.divmod(np.flatnonzero(after < bar[c, i][:, None]), k)
            found.append([c[pair], i[pair], rival])
        return np.concatenate(found, axis=1)
