"""Whether the parts of a model that was read from a file agree with each other."""

from dataclasses import fields

import numpy as np

from mvflow.models.encoding import parts_in
from mvflow.models.model import Model
from mvflow.stats.core.scatter import Scatter
from mvflow.stats.discriminant.base import FittedRule, Setup
from mvflow.stats.monitoring.monitor import Monitor
from mvflow.stats.monitoring.region import OrdinaryRegion
from mvflow.tables.source import Source
from mvflow.tables.transforms import FUNCTIONS


def is_sound(model: Model) -> bool:
    """Parts of the wrong type or shape may instead raise an error."""
    rule, monitor = model.rule, model.monitor
    if rule and not (_is_sound_setup(rule.setup) and _fits_its_columns(rule)):
        return False
    if monitor and not _is_sound_monitor(monitor, rule):
        return False
    transforms_exist = all(transform in FUNCTIONS for transform in model.transforms.values())
    return bool(rule or monitor) and transforms_exist and _is_sound_source(model.source)


def _is_sound_setup(setup: Setup) -> bool:
    k = len(setup.groups)
    are_shares = _are_shares(setup.priors, k) and _are_shares(setup.weights, k)
    return are_shares and setup.groups.is_unique and setup.variables.is_unique and setup.positive in range(k)


def _are_shares(shares: np.ndarray, count: int) -> bool:
    return shares.shape == (count,) and bool((shares > 0).all() and np.isclose(shares.sum(), 1))


def _fits_its_columns(rule: FittedRule) -> bool:
    """Whether a trial row gets a cost for each group.

    An array of one column would be broadcast and so pass that trial. Some array must therefore have the full width.
    """
    width = len(rule.columns)
    with np.errstate(all="ignore"):
        trial = rule.apply_steps(rule.read(np.zeros((1, len(rule.variables)))))
        costs = rule.costs(trial.x)
    values = [getattr(rule, field.name) for field in fields(rule) if field.name != "setup"]
    has_width = any(array.shape[-1:] == (width,) for array in parts_in(values, np.ndarray))
    return (
        has_width
        and all(_is_sound_scatter(scatter, width) for scatter in parts_in(values, Scatter))
        and trial.names.equals(rule.columns)
        and costs.shape == (len(rule.groups), 1)
        and not np.isnan(costs).any()
    )


def _is_sound_scatter(scatter: Scatter, width: int) -> bool:
    return scatter.center.shape == (width,) and scatter.whitener.shape == scatter.covariance.shape == (width, width)


def _is_sound_monitor(monitor: Monitor, rule: FittedRule | None) -> bool:
    if rule:
        agrees = monitor.groups.equals(rule.groups) and monitor.variables.isin(rule.columns).all()
    else:
        agrees = len(monitor.groups) == 1 and None not in monitor.regions
    are_regions = all(_is_sound_region(region, len(monitor.variables)) for region in filter(None, monitor.regions))
    one_each = len(monitor.regions) == len(monitor.groups)
    return bool(agrees) and are_regions and one_each and monitor.variables.is_unique and 0 < monitor.alpha < 1


def _is_sound_region(region: OrdinaryRegion, width: int) -> bool:
    metric, shape = region.metric, region.metric.shape
    has_width = metric.center.shape == metric.scales.shape == (width,)
    has_axes = shape.directions.shape == (width, *shape.variances.shape)
    has_spread = (shape.variances > 0).all() and (shape.rest > 0 or not shape.spare)
    return bool(has_width and has_axes and has_spread) and region.cutoff >= 0 and metric.novelty >= 0


def _is_sound_source(source: Source) -> bool:
    names = [source.id or "", source.group or "", source.decimal or "", *source.units.values(), *source.lookalikes]
    levels = [level for levels in source.categories.values() for level in levels]
    return all(isinstance(text, str) for text in [*names, *levels]) and source.layout in ("rows", "columns")
