"""Leave-one-out verdicts of a pooled rule among many groups, most of which are no rival to a given row.

Leaving a row out stretches its distance to another group by a factor between 1 and 1 ÷ its remainder. So the group
that is nearest before the move settles most verdicts, and few of the others need the closed form.
"""

from typing import NamedTuple

import numpy as np

from mvflow.stats.core.blocks import column_squares, spans
from mvflow.stats.discriminant.gaussian import SAFE_REMAINDER, left_out_own, left_out_pooled, remainder
from mvflow.stats.selection.moves import SAFE_DISTANCE, Moves, Verdicts

# Otherwise it is quicker to go group by group, and work out every distance.
MANY_GROUPS, FEW_VERDICTS = 12, 5000
GROUPS_PER_ROUND = 40  # a look at one rival of each row costs about as much as one at this many together


class _Pairs(NamedTuple):
    """Candidates and rows whose verdicts are still open."""

    c: np.ndarray
    i: np.ndarray
    place: np.ndarray  # of the row, along the candidate's residual
    bar: np.ndarray  # a rival may win with a cost below this, while the row is still in the fit
    sure: np.ndarray  # and does win with one below this

    def only(self, which: np.ndarray | slice) -> _Pairs:
        return _Pairs(*(values[which] for values in self))


class Rivals:
    """For moves of one column each. Arrays are candidates × rows, or rows × groups."""

    def __init__(self, moves: Moves) -> None:
        self.moves, means, unit = moves, moves.means, np.sqrt(moves.df[0])
        self.centers, self.apart = means.whitened / unit, means.apart / unit**2
        self.shifts = means.residuals[:, 0] / unit  # candidates × groups
        self.squares = column_squares(self.centers)
        self.offsets = moves.offsets[:, 0] / (moves.df[0] - 1)
        # Takes a whitened row, followed by its squared length and a 1, to its costs before the move.
        self.to_costs = np.vstack([-2 * self.centers, np.ones(len(self.apart)), self.squares + self.offsets])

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
        # A rival is a threat only if its cost before the move is below this.
        reach = bar if step.adding else bar + (np.abs(places) + np.abs(self.shifts).max(axis=1, keepdims=True)) ** 2
        unsettled = np.flatnonzero(~wrong & (least < reach))
        c, i = np.divmod(unsettled, len(rows))
        pairs = _Pairs(c, i, *(values.take(unsettled) for values in (places, bar, bar * left)))
        beaten, threats = self._threats(pairs, costs)
        wrong[beaten[0], beaten[1]] = True

        c, i, rival = threats
        j = groups[i]
        gap = self.shifts[c, j] - self.shifts[c, rival]
        apart = self.apart[j, rival] + self.offsets[rival]
        toward = (costs[i, rival] - before[i] - apart) / 2 + step.sign * residuals[c, i] * gap
        wins = left_out_pooled(own[c, i], left[c, i], toward, apart + step.sign * gap**2, counts[i]) < bar[c, i]
        wrong[c[wins], i[wins]] = True
        too_far = self.moves.df[0] * np.maximum(before, self.squares.max()) > SAFE_DISTANCE
        return Verdicts(wrong, too_far | (left < SAFE_REMAINDER))

    def _threats(self, pairs: _Pairs, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The candidates and rows that a rival surely wins, and the candidates, rows and rivals where one may.

        When adding among very many groups, a row's nearest rivals come first, one by one, since they settle most pairs.
        """
        step, k = self.moves.step, costs.shape[1]
        beaten, threats = [np.empty((2, 0), int)], [np.empty((3, 0), int)]
        is_open = np.bincount(pairs.i, minlength=len(costs)) > 0
        costs, slots = costs[is_open], is_open.cumsum() - 1  # a copy, from which each round strikes a rival
        for _ in range(k // GROUPS_PER_ROUND if step.adding else 0):
            nearest = np.arange(len(costs)), costs.argmin(axis=1)
            slot = slots.take(pairs.i)
            rival, cost = nearest[1].take(slot), costs[nearest].take(slot)
            costs[nearest] = np.inf
            after = cost + (pairs.place - self.shifts.take(pairs.c * k + rival)) ** 2
            is_beaten = after < pairs.sure
            sure, unsure = np.flatnonzero(is_beaten), np.flatnonzero(~is_beaten & (after < pairs.bar))
            beaten.append(np.array([pairs.c[sure], pairs.i[sure]]))
            threats.append(np.array([pairs.c[unsure], pairs.i[unsure], rival[unsure]]))
            pairs = pairs.only(np.flatnonzero(~is_beaten & (cost < pairs.bar)))
        for span in spans(len(pairs.c), 2 * k):
            c, i, place, bar, sure = pairs.only(span)
            changes = self.shifts.take(c, axis=0)
            changes -= place[:, None]
            after = step.squares_after(costs.take(slots.take(i), axis=0), changes[:, None])
            least = after[np.arange(len(c)), after.argmin(axis=1)]
            unsure = np.flatnonzero((least >= sure) & (least < bar))
            pair, rival = np.nonzero(after[unsure] < bar[unsure, None])
            beaten.append(np.array([c[least < sure], i[least < sure]]))
            threats.append(np.array([c[unsure[pair]], i[unsure[pair]], rival]))
        return np.concatenate(beaten, axis=1), np.concatenate(threats, axis=1)
