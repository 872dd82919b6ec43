"""The shrinkage under which the rule does best on rows that it has not seen."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product, starmap

import numpy as np

from mvflow.stats.core.blocks import in_threads, spans, take_rows
from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.regularised.left_out import Trial, unseen_costs
from mvflow.stats.discriminant.regularised.shrinkage import Shrinkage
from mvflow.stats.discriminant.regularised.spread import Spread
from mvflow.stats.validation.outcomes import posteriors

BLOCK_FOLDS = 5
# More rows than this, or than this many rows × groups, would hardly change the choice.
MOST_ROWS, MOST_COSTS = 4_000, 80_000
MARGIN_WIDTH = 0.25  # of the step that smooths an error, as a share of the typical margin
EQUAL_LOSS = 1e-9  # so that rounding never decides
FURTHEST = 1e30  # pooled standard deviations; a held-out outlier's costs must not overflow

Losses = dict[Shrinkage, float]


def tuned(sample: Sample, used: Sample, spread: Spread, options: list[Shrinkage], exhaustive: bool) -> Shrinkage:
    """The option with the least loss on the sample's rows, left out one at a time or else with their blocks.

    `spread` is that of the `used` rows, which may be fewer. A row's loss is bounded, so the others cannot sway the
    choice by their size.
    """
    trials = [trial for trial in _trials(sample, used, spread) if len(trial.codes)] if len(options) > 1 else []
    if not trials:
        return options[0]
    score = partial(_losses, trials, sample.priors)
    best = _best(score(options) if exhaustive else _downhill(score, options))
    return next(option for option in options if option in best)


def _best(losses: Losses) -> list[Shrinkage]:
    least = min(losses.values())
    return [option for option, loss in losses.items() if loss <= least + EQUAL_LOSS]


def _downhill(score: Callable[[list[Shrinkage]], Losses], options: list[Shrinkage]) -> Losses:
    """The losses along two walks over the diagonals. Each ends at a diagonal whose neighbours are worse.

    The loss can have two valleys. So one walk starts from the diagonal that is best when the groups share one
    covariance matrix, which is cheap to find, and one from the largest, which suits groups that differ in shape.
    """
    ladder = np.unique([option.diagonal for option in options])
    losses = score([option for option in options if option.own == 0])
    steps = np.isin(ladder, [_best(losses)[0].diagonal, ladder[-1]])
    least = np.full(len(ladder), np.inf)  # at each diagonal that has been tried
    while steps.any():
        losses |= score([option for option in options if option.diagonal in ladder[steps]])
        least[steps] = [min(losses[option] for option in options if option.diagonal == d) for d in ladder[steps]]
        tried, beside = np.isfinite(least), np.r_[np.inf, least, np.inf]
        lowest = np.r_[False, tried & (least <= np.minimum(beside[:-2], beside[2:]) + EQUAL_LOSS), False]
        steps = (lowest[:-2] | lowest[2:]) & ~tried
    return losses


def _losses(trials: list[Trial], priors: np.ndarray, options: list[Shrinkage]) -> Losses:
    codes = np.concatenate([trial.codes for trial in trials])
    weights, cells = priors[codes] / np.bincount(codes)[codes], sum(trial.deviations.size for trial in trials)

    def of_grid(grid: tuple[tuple[float, ...], list[float]]) -> Losses:
        owns, diagonals = grid
        costs = np.concatenate([unseen_costs(trial, np.array(diagonals), np.array(owns)) for trial in trials], axis=-1)
        costs = costs.reshape(len(costs), -1, len(codes)) - 2 * np.log(priors)[:, None, None]
        return dict(zip(starmap(Shrinkage, product(diagonals, owns)), _row_losses(costs, codes) @ weights, strict=True))

    parts = in_threads(of_grid, list(_grids(options, cells)), cells * len(priors))
    return {option: loss for part in parts for option, loss in part.items()}


def _grids(options: list[Shrinkage], cells: int) -> Iterator[tuple[tuple[float, ...], list[float]]]:
    """The options as grids of owns × diagonals, each small enough to score at once."""
    diagonals_of = defaultdict(list)
    for diagonal in dict.fromkeys(option.diagonal for option in options):
        diagonals_of[tuple(option.own for option in options if option.diagonal == diagonal)].append(diagonal)
    for owns, diagonals in diagonals_of.items():
        for span in spans(len(diagonals), max(cells, 1), least=1):
            yield owns, diagonals[span]


def _row_losses(costs: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The Brier score plus a smoothed error. The second still ranks the options when every posterior is 0 or 1.

    `costs` are groups × options × rows, and the losses options × rows.
    """
    own = np.s_[codes, :, np.arange(len(codes))]
    chances = posteriors(costs)
    chances[own] -= 1
    brier = np.einsum("joi,joi->oi", chances, chances)
    rivals = costs.copy()
    rivals[own] = np.inf
    margins = rivals.min(axis=0) - costs[own].T
    width = MARGIN_WIDTH * np.median(np.abs(margins), axis=1, keepdims=True) + 1e-6
    return brier + (1 - np.tanh(margins / width / 2)) / 2


def _trials(sample: Sample, used: Sample, spread: Spread) -> Iterator[Trial]:
    per_group = max(min(MOST_ROWS, MOST_COSTS // len(sample.groups)) // len(sample.groups), 1)
    rows = np.concatenate([_evenly(members, per_group) for members in sample.members])
    rows = rows[used.counts[sample.codes[rows]] > 1]
    if sample.blocks is None:
        yield _trial(sample, used, spread, rows)
        return
    fold_of = _block_folds(sample, sample.blocks)
    for fold in range(BLOCK_FOLDS):
        held = fold_of == fold
        for members, fitted_members in zip(sample.members, used.members, strict=True):
            if held[fitted_members].all():  # the group's only block must stay, and so cannot be scored
                held[members] = False
        rest = used.only([members[~held[members]] for members in used.members])
        yield _trial(sample, rest, Spread.of(rest), rows[held[rows]])


def _trial(sample: Sample, fitted: Sample, spread: Spread, rows: np.ndarray) -> Trial:
    codes = sample.codes[rows]
    deviations = (take_rows(sample.table.x, rows) - spread.means[codes]) @ spread.axes
    return Trial(spread, np.clip(deviations, -FURTHEST, FURTHEST), codes, fitted.codes[rows] >= 0)


def _evenly(rows: np.ndarray, most: int) -> np.ndarray:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // most]


def _block_folds(sample: Sample, blocks: np.ndarray) -> np.ndarray:
    """A fold for each row of the table. Blocks are dealt out group by group, in an order that names do not affect."""
    rows = np.concatenate(sorted(sample.members, key=lambda members: members[0]))
    found, first = np.unique(blocks[rows], return_index=True)
    fold_of_block = np.zeros(blocks.max() + 1, int)
    fold_of_block[found[np.argsort(first)]] = np.arange(len(found)) % BLOCK_FOLDS
    return fold_of_block[blocks]
