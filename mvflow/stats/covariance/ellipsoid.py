"""A centre and covariance matrix as users see them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mvflow.stats.core.data import Data, new_rows
from mvflow.stats.core.scatter import Scatter


@dataclass(frozen=True, eq=False, repr=False)
class Ellipsoid:
    """A centre and a covariance matrix, labelled by variable."""

    variables: pd.Index
    scatter: Scatter

    @cached_property
    def center(self) -> pd.Series:
        return pd.Series(self.scatter.center, self.variables, name="center")

    @cached_property
    def covariance(self) -> pd.DataFrame:
        return pd.DataFrame(self.scatter.covariance, self.variables, self.variables)

    @cached_property
    def correlation(self) -> pd.DataFrame:
        sd = np.sqrt(self.scatter.covariance.diagonal())
        return self.covariance / np.outer(sd, sd)

    def distance(self, new: Data) -> pd.Series:
        """Find how far new rows lie from the centre.

        Parameters
        ----------
        new : data frame or 2-D array

        Returns
        -------
        pandas.Series
            Each row's Mahalanobis distance, not squared.

        Examples
        --------
        >>> import mvflow
        >>> x, species = mvflow.example("penguins")
        >>> gentoo = mvflow.estimate(x[species == "Gentoo"])
        >>> bool(gentoo.distance(x[species == "Adelie"]).min() > 4)
        True
        """
        table = new_rows(new, self.variables)
        return pd.Series(np.sqrt(self.scatter.squared_distances(table.x)), table.index, name="distance")

    def shown(self) -> dict[str, pd.DataFrame]:
        spread = pd.DataFrame({"center": self.center, "sd": np.sqrt(self.scatter.covariance.diagonal())})
        return {"Centre and spread": spread, "Correlations": self.correlation}
