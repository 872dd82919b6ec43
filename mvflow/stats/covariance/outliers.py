"""The outliers of a table, with their reasons."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mvflow.phrases import counted, quoted
from mvflow.stats.core.data import Data
from mvflow.stats.core.result import Result
from mvflow.stats.core.sample import Labels, Sample, as_sample
from mvflow.stats.covariance.screen.explain import in_cluster, responsible
from mvflow.stats.covariance.screen.groups import screen_groups
from mvflow.stats.covariance.screen.rows import LEAST_ROWS


@dataclass(frozen=True, eq=False, repr=False)
class Outliers(Result):
    """The rows that the outlier screen flags, and why.

    `plot()` draws each row's distance beside its group's cut-off.

    Attributes
    ----------
    flagged : pandas.Series
        Whether each row is an outlier of its group.
    distances : pandas.Series
        Each row's distance from the bulk of its group, not squared.
    cutoffs : pandas.Series
        For each row, its group's cut-off. A row is flagged when its distance is larger.
    groups : pandas.Series
        Each row's group.
    reasons : pandas.Series
        For each flagged row, a list of the variables most responsible, the worst first and at most five.
    clustered : pandas.Series
        Whether each row is flagged together with a tenth or more of its group, all on one side of the rest. Such rows
        are more likely a second population than errors.
    by_group : pandas.DataFrame
        Each group's `rows`, how many are `flagged`, their `share`, how many are `clustered`, and the `cutoff`.
    table : pandas.DataFrame
        The flagged rows, the furthest past its cut-off first.

    Examples
    --------
    >>> import mvflow
    >>> x, status = mvflow.example("banknote")
    >>> int(mvflow.outliers(x, status).by_group.loc["counterfeit", "flagged"])
    15
    """

    figures = "outliers"

    flagged: pd.Series
    distances: pd.Series
    groups: pd.Series
    reasons: pd.Series
    clustered: pd.Series
    by_group: pd.DataFrame

    @property
    def cutoffs(self) -> pd.Series:
        return pd.Series(self.by_group["cutoff"].to_numpy()[self.groups.cat.codes], self.groups.index, name="cutoff")

    @property
    def table(self) -> pd.DataFrame:
        columns = [self.groups, self.distances, self.cutoffs, self.clustered]
        table = pd.DataFrame({column.name: column.array[self.flagged.to_numpy()] for column in columns})
        table = table.assign(reasons=self.reasons.to_numpy()).set_axis(self.reasons.index)
        return table.iloc[np.argsort(-(table["distance"] / table["cutoff"]).to_numpy(), kind="stable")]

    def headline(self) -> str:
        count, rows = int(self.flagged.sum()), len(self.flagged)
        return f"{counted(count, 'outlier')} among {counted(rows, 'row')} ({count / rows:.1%})"

    def remarks(self) -> list[str]:
        grouped = len(self.by_group) > 1
        remarks = []
        for group, count in self.by_group["clustered"].items():
            if count:
                where = f" of group '{group}'" if grouped else ""
                remarks.append(
                    f"{count:,} flagged rows{where} lie together, on one side of the rest. They look like a cluster "
                    "of their own, and not like separate errors."
                )
        small = self.by_group.index[self.by_group["rows"] < LEAST_ROWS]
        if len(small):
            where = f" in {quoted(small)}" if grouped else ""
            remarks.append(f"With under {LEAST_ROWS} rows{where}, only a very gross value can be found.")
        return remarks

    def shown(self) -> dict[str, pd.DataFrame]:
        if not self.flagged.any():
            return {"By group": self.by_group}
        return {"Flagged rows": self.table, "By group": self.by_group}


def outliers(x: Data, groups: Labels | None = None) -> Outliers:
    """Find the rows that do not belong with the rest of their group, and the variables that make them so.

    A row is flagged for a gross value in one variable, or for a large Mahalanobis distance from the bulk of its group.
    The screen allows for the group's size and for skewness, and does not depend on units. It takes tied values, small
    groups, and more variables than rows. It is mvflow's own combination of published ideas.

    Parameters
    ----------
    x : data frame or 2-D array
        A row for each case, with numbers only.
    groups : array-like or str, optional
        A label for each row, or the name of the column of `x` that has them. Each group is screened on its own.

    Returns
    -------
    Outliers

    References
    ----------
    Raymaekers, J. and Rousseeuw, P. J. (2024). Transforming variables to central normality. Machine Learning 113,
    4953–4975.

    Examples
    --------
    >>> import mvflow
    >>> x, species = mvflow.example("penguins")
    >>> x.loc[x.index[0], "bill_len"] = 391  # for 39.1
    >>> found = mvflow.outliers(x, species)
    >>> bool(found.flagged.iloc[0]), found.reasons.iloc[0]
    (True, ['bill_len'])
    """
    return outliers_of(as_sample(x, groups))


def outliers_of(sample: Sample) -> Outliers:
    """The outliers of a sample that holds all of its table's rows."""
    table = sample.table
    distances = np.empty(len(table.x))
    flagged, clustered = np.zeros(len(table.x), bool), np.zeros(len(table.x), bool)
    reasons: dict[int, list] = {}
    summaries = []
    names = table.names.to_numpy(object)
    for rows, screen in zip(sample.members, screen_groups(sample), strict=True):
        distances[rows] = screen.distances
        found = rows[screen.flagged]
        flagged[found] = True
        clustered[found] = in_cluster(screen.boundary, table.x[found], len(rows))
        for row, variables in zip(found, responsible(screen.boundary, table.x[found]), strict=True):
            reasons[row] = names[variables].tolist()
        summaries.append(
            (len(rows), len(found), len(found) / len(rows), clustered[found].sum(), screen.boundary.cutoff)
        )
    return Outliers(
        flagged=pd.Series(flagged, table.index, name="outlier"),
        distances=pd.Series(distances, table.index, name="distance"),
        groups=pd.Series(pd.Categorical.from_codes(sample.codes, sample.groups), table.index, name="group"),
        reasons=pd.Series([reasons[row] for row in sorted(reasons)], table.index[flagged], object, name="reasons"),
        clustered=pd.Series(clustered, table.index, name="clustered"),
        by_group=pd.DataFrame(summaries, sample.groups, ["rows", "flagged", "share", "clustered", "cutoff"]),
    )
