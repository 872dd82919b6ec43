"""Whether the groups differ."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvflow.errors import UnavailableError
from mvflow.phrases import counted, quoted
from mvflow.stats.core.data import Data
from mvflow.stats.core.group_squares import group_squares
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Labels, Sample, as_sample
from mvflow.stats.group_tests.effects import Effects, group_effects
from mvflow.stats.group_tests.tables import axes_table, box_m, f_table, manova_table

LEVEL = 0.05
UNEQUAL_SIZES = 1.5  # the largest group over the smallest; past this, unequal spreads distort the tests of means


@dataclass(frozen=True, eq=False, repr=False)
class GroupComparison(Result):
    """Classical tests of whether the groups differ. A part that cannot exist is None, and `unavailable` says why.

    Attributes
    ----------
    manova : pandas.DataFrame or None
        The rows `wilks`, `pillai`, `hotelling` and `roy`, with `statistic`, `f`, `df1`, `df2` and `p_value`.
    p_value : float or None
        Pillai's, which depends least on equal covariance matrices.
    axes : pandas.DataFrame or None
        Each discriminant axis's `eigenvalue`, `proportion` and canonical `correlation`, and Wilks' test that neither
        it nor a later one separates the groups.
    box_m : pandas.Series or None
        The test of equal covariance matrices: `statistic`, `chi2`, `df` and `p_value`.
    by_variable : pandas.DataFrame
        Each variable's `mean_<group>`, `f`, `df1`, `df2` and `p_value`. `p_holm` and `p_fdr` allow for the number of
        variables, by Holm's method and by Benjamini and Hochberg's.
    means, sds : pandas.DataFrame
        Groups × variables.
    counts : pandas.Series
    unavailable : dict
        The cause, for each of `manova`, `axes` and `box_m` that is None.
    cautions : tuple of str
        How blocks were treated, which variables the joint tests leave out, and which assumptions are in doubt.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> mvflow.compare_groups(x, species).by_variable["f"].idxmax()
    'flipper_len'
    """

    figures = "compare_groups"

    manova: pd.DataFrame | None
    axes: pd.DataFrame | None
    box_m: pd.Series | None
    by_variable: pd.DataFrame
    means: pd.DataFrame
    sds: pd.DataFrame
    counts: pd.Series
    unavailable: dict[str, str]
    cautions: tuple[str, ...]

    @property
    def p_value(self) -> float | None:
        return None if self.manova is None else float(self.manova["p_value"]["pillai"])

    def headline(self) -> str:
        differing = int(np.sum(self.by_variable["p_holm"] < LEVEL))
        singly = f"they differ in {differing:,} of {counted(len(self.by_variable), 'variable')} (Holm's p < {LEVEL})"
        if self.p_value is None:
            return f"The groups' means have no joint test; one at a time, {singly}"
        verdict = "The groups' means differ" if self.p_value < LEVEL else "No difference is found in the groups' means"
        p_value = "p < 1e-300" if self.p_value < 1e-300 else f"p = {self.p_value:.2g}"
        return f"{verdict} (Pillai's test, {p_value}); one at a time, {singly}"

    def remarks(self) -> list[str]:
        titles = {"manova": "MANOVA", "box_m": "Box's M"}
        absent = [
            f"{title} is unavailable. {self.unavailable[part]}"
            for part, title in titles.items()
            if part in self.unavailable
        ]
        return [*self.cautions, *absent]

    def shown(self) -> dict[str, pd.DataFrame]:
        tables = {"MANOVA": self.manova, "By variable": self.by_variable, "Axes": self.axes, "Box's M": self.box_m}
        return {title: pd.DataFrame(table) for title, table in tables.items() if table is not None}


def compare_groups(x: Data, groups: Labels, *, blocks: Labels | None = None) -> GroupComparison:
    """Test whether the groups differ, in all variables together and in each.

    Parameters
    ----------
    x : data frame or 2-D array
        A row for each case.
    groups : labels or str
        Each row's group, or the name of the column of `x` that has it.
    blocks : labels or str, optional
        Rows that share a block, such as a patient, are tested as their mean. If most blocks have rows in several
        groups, the groups are compared within the blocks.

    Returns
    -------
    GroupComparison

    References
    ----------
    Holm (1979), Scandinavian Journal of Statistics 6, 65–70.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> round(float(mvflow.compare_groups(x, species).manova.loc["wilks", "statistic"]), 4)
    0.0188
    """
    return compare(as_sample(x, groups, blocks))


def compare(sample: Sample) -> GroupComparison:
    if len(sample.groups) < 2:
        raise UnavailableError(f"Every row is in group '{sample.groups[0]}', so there are no groups to compare.")
    effects = group_effects(sample)
    if effects.error_df < 1:
        unit = "rows" if sample.blocks is None else "blocks"
        raise UnavailableError(f"There are too few {unit} to tell how much they vary within a group. Add {unit}.")
    joint = _without_constants(sample, effects)
    manova = axes = equal_spread = None
    unavailable = {}
    try:
        axes = axes_table(joint)
        manova = manova_table(axes, joint)
    except UnavailableError as error:
        unavailable = dict.fromkeys(["manova", "axes"], str(error))
    try:
        equal_spread = box_m(_independent(joint))
    except UnavailableError as error:
        unavailable["box_m"] = str(error)
    names = sample.table.names.rename("variable")
    means, squares = (pd.DataFrame(values, sample.groups, names) for values in group_squares(sample))
    counts = pd.Series(sample.counts, sample.groups, name="rows")
    by_variable = pd.concat([means.T.add_prefix("mean_"), f_table(effects).set_axis(names)], axis=1)
    sds = squares.div(counts - 1, axis=0) ** 0.5
    remarks = (*joint.remarks, *_cautions(equal_spread, joint))
    return GroupComparison(manova, axes, equal_spread, by_variable, means, sds, counts, unavailable, remarks)


def _without_constants(sample: Sample, effects: Effects) -> Effects:
    """A variable such as a visit's number may vary in the table, and yet not in what is tested."""
    varies = (effects.error_squares > 0) | effects.between.any(axis=0)
    if varies.all() or not varies.any():
        return effects
    where = "in the table" if sample.blocks is None else "in what the tests compare"
    remark = f"The joint tests leave out {quoted(sample.table.names[~varies])}, with no variation {where}."
    joint = group_effects(sample.columns(np.flatnonzero(varies).tolist()))
    return joint._replace(remarks=(*joint.remarks, remark))


def _independent(effects: Effects) -> Sample:
    if effects.independent is None:
        raise UnavailableError("The groups share blocks, so their covariance matrices are not independent.")
    return effects.independent


def _cautions(equal_spread: pd.Series | None, effects: Effects) -> list[str]:
    if equal_spread is None or equal_spread["p_value"] >= LEVEL:
        return []
    tested = _independent(effects)
    if tested.counts.min() < 3 * len(tested.table.names):
        return ["Box's M rejects too readily when a group has under three rows for each variable, as one has here."]
    if tested.counts.max() > UNEQUAL_SIZES * tested.counts.min():
        return [
            "The groups differ in size and, by Box's M, in spread. The tests of their means assume one spread, so "
            "read a borderline p-value with caution."
        ]
    return []
