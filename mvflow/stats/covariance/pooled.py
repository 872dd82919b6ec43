"""One covariance matrix for all groups."""

from dataclasses import replace

import numpy as np

from mvflow.errors import UnavailableError
from mvflow.stats.core.blocks import take_rows
from mvflow.stats.core.diagnosis import check_size, dependencies, dependent, gross_outliers, ordinary_rows
from mvflow.stats.core.label_copies import refuse_label_copies
from mvflow.stats.core.moments import Moments
from mvflow.stats.core.sample import Sample
from mvflow.stats.core.scatter import Scatter, Singular
from mvflow.stats.covariance.base import Estimator


def check_pooled_size(sample: Sample) -> None:
    check_size(sample.counts.sum(), len(sample.table.names), spare=len(sample.groups))


def pooled(sample: Sample, estimator: Estimator) -> tuple[np.ndarray, Scatter]:
    """The groups' centres, and their covariances pooled with weights n_j − 1, about the centre of all rows."""
    centers, scatter = _of_fits(sample, estimator) if estimator.robust else _of_rows(sample)
    return centers, replace(scatter, center=sample.counts @ centers / sample.counts.sum())


def _of_rows(sample: Sample) -> tuple[np.ndarray, Scatter]:
    """This needs no group to have a covariance matrix of its own."""
    centers = np.array([group.mean for group in sample.moments])
    scatter = _factor(sample, centers, np.sum([group.products for group in sample.moments], axis=0))
    return centers, scatter.refined(sample.table.x, zip(sample.members, centers, strict=True), sample.df)


def _of_fits(sample: Sample, estimator: Estimator) -> tuple[np.ndarray, Scatter]:
    scatters = estimator.scatters(sample)
    weighted = list(zip(sample.counts - 1, scatters, strict=True))
    centers = np.array([own.center for own in scatters])
    scatter = _factor(sample, centers, np.sum([df * own.covariance for df, own in weighted], axis=0))
    if not scatter.is_ill_conditioned:
        return centers, scatter
    # Rows whose cross-products are the pooled ones.
    roots = np.vstack([np.linalg.inv(own.whitener).T * np.sqrt(df) for df, own in weighted])
    return centers, scatter.refined(roots, [(None, np.zeros(roots.shape[1]))], sample.df)


def _factor(sample: Sample, centers: np.ndarray, products: np.ndarray) -> Scatter:
    try:
        return Scatter.factor(np.abs(centers).max(axis=0), products / sample.df)  # noise is relative to the centres
    except Singular:
        raise _why_singular(sample) from None


def _why_singular(sample: Sample) -> UnavailableError:
    refuse_label_copies(sample)
    ordinary = sample.only([rows[ordinary_rows(take_rows(sample.table.x, rows))] for rows in sample.members])
    sizes = np.abs([group.mean for group in ordinary.moments]).max(axis=0)
    products = np.sum([group.products for group in ordinary.moments], axis=0)
    found = dependencies(Moments(len(ordinary.rows), sizes, products))
    if not found and len(ordinary.rows) < len(sample.rows):
        return gross_outliers(len(sample.rows) - len(ordinary.rows))
    return dependent(found, sample.table.names, " within the groups")
