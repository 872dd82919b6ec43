"""Which categories make a covariance matrix singular, in words that name the remedy."""

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.phrases import quoted
from mvflow.stats.core.diagnosis import dependencies, describe
from mvflow.stats.core.moments import Moments
from mvflow.stats.core.sample import Sample

type Dependencies = dict[int, list[int]]  # each dependent column, with the columns that determine it


def blame_categories(ready: Sample) -> UnavailableError:
    """The cause, when a rule can be fitted to a prepared sample's measurements but not with its indicators."""
    singular = _singular_places(ready)
    if not singular:
        return UnavailableError("The rows that this rule rests on lack a level of some category. Use the rda rule.")
    names, indicators = ready.table.names, ready.table.indicators
    blamed = []
    for found in singular.values():
        for column, others in found.items():
            suspects = names[[column] if names[column] in indicators else others]
            blamed += [indicators[name] for name in suspects if name in indicators]
    place, found = next(iter(singular.items()))
    return UnavailableError(
        f"{place}, {describe(found, names)}, so a covariance matrix is singular. "
        f"Use the rda rule, or leave out {quoted(dict.fromkeys(blamed), most=20)}."
    )


def _singular_places(ready: Sample) -> dict[str, Dependencies]:
    """The pooled matrix if it is singular, or else each group's own that is singular despite enough rows."""
    sizes = np.abs([own.mean for own in ready.moments]).max(axis=0)
    pooled = Moments(len(ready.rows), sizes, np.sum([own.products for own in ready.moments], axis=0))
    if found := dependencies(pooled):
        return {"Within the groups": found}
    places = {}
    for group, own in zip(ready.groups, ready.moments, strict=True):
        if own.rows > len(ready.table.names) and (found := dependencies(own)):
            places[f"In group '{group}'"] = found
    return places
