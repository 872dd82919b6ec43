"""A fitted rule with all that it takes to classify raw new rows, and its JSON file."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mvflow import __version__
from mvflow.errors import InputError, UnavailableError
from mvflow.stats.core.data import Data, as_table, new_frame
from mvflow.stats.core.sample import Labels, Sample, as_sample
from mvflow.stats.core.scatter import Scatter
from mvflow.stats.discriminant.base import Method, Rule
from mvflow.stats.discriminant.methods import make_method, rule_class
from mvflow.stats.regions import Region, group_region
from mvflow.tables.source import Source
from mvflow.tables.transforms import apply_transforms

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Model:
    rule: Rule
    regions: list[Region | None] = field(default_factory=list, repr=False)  # each group's jackknife region
    transforms: Mapping[str, str] = field(default_factory=dict)
    source: Source = field(default_factory=Source, repr=False)

    @property
    def variables(self) -> list[Any]:
        return self.rule.variables.tolist()

    @property
    def chance_outside(self) -> float | None:
        """At most this share of ordinary rows is expected to lie outside every group's region."""
        return next((region.alpha for region in self.regions if region), None)

    def classify(self, new: Data) -> pd.DataFrame:
        """Each row's class, posteriors and flags. An incomplete row stays, marked, with no class."""
        frame = apply_transforms(new_frame(new, self.rule.variables), self.transforms)
        complete = frame.notna().all(axis=1).to_numpy()
        rows = frame.set_axis(pd.RangeIndex(len(frame)))
        rows = rows if complete.all() else rows[complete]
        table = self.rule.predict(rows).to_frame()
        if self.rule.has_posterior:
            table = table.join(self.rule.posterior(rows).add_prefix("posterior_"))
        table["outside_all_regions"] = self._outside(rows)
        if not complete.all():
            table = table.astype({"predicted": object}).reindex(range(len(frame)))
        return table.assign(incomplete=~complete).set_axis(frame.index)

    def classify_file(self, path: str | Path, **options: Any) -> pd.DataFrame:
        """`classify` for a table in any format that mvflow reads. `options` are reading settings, such as `sheet`."""
        from mvflow.tables.new_rows import read_new_rows

        return self.classify(read_new_rows(path, self.variables, self.source, **options))

    def _outside(self, rows: pd.DataFrame) -> pd.Series:
        """Missing where the answer depends on a group that has no region."""
        inside = np.zeros(len(rows), bool)
        for region in filter(None, self.regions):
            inside |= region.contains(rows).to_numpy()
        unknown = ~inside & (not self.regions or None in self.regions)
        return pd.Series(pd.arrays.BooleanArray(~inside, unknown), rows.index)


def fit_model(
    x: Data,
    groups: Labels,
    rule: str = "lda",
    estimator: str = "classical",
    priors: Any = "equal",
    *,
    positive: Any = None,
    transforms: Mapping[str, str] | None = None,
    alpha: float = 0.1,
) -> Model:
    """As `discriminant`, on `x` after `transforms` (`log`, `log10` or `sqrt` by column), with jackknife regions."""
    sample = as_sample(x, groups)
    if transforms:
        raw = pd.DataFrame(sample.table.x, sample.table.index, sample.table.names)
        sample.table.positions(transforms)
        sample = Sample(as_table(apply_transforms(raw, transforms)), sample.groups, sample.members)
    fitted = make_method(sample, rule, estimator, priors, positive).fit(sample)
    return Model(fitted, jackknife_regions(sample, alpha), dict(transforms or {}))


def jackknife_regions(sample: Sample, alpha: float) -> list[Region | None]:
    regions: list[Region | None] = [None] * len(sample.groups)
    for j in range(len(regions)):
        with suppress(UnavailableError):
            regions[j] = group_region(sample, j, "jackknife", alpha)
    return regions


def save_model(model: Model | Rule, path: str | Path) -> None:
    """Write a model as JSON. A bare rule has no regions, so it cannot flag rows that lie outside them."""
    model = model if isinstance(model, Model) else Model(model)
    rule, method = model.rule, model.rule.method
    content = {
        "format": FORMAT,
        "mvflow": __version__,
        "rule": method.name,
        "estimator": method.estimator,
        "groups": method.groups.tolist(),
        "priors": method.priors,
        "positive": method.positive,
        "variables": model.variables,
        "transforms": model.transforms,
        "source": asdict(model.source),
        "fit": {f.name: getattr(rule, f.name) for f in fields(rule) if f.name not in ("method", "variables")},
        "regions": [r and {"alpha": r.alpha, "cutoff": r.cutoff, "scatter": r.scatter} for r in model.regions],
    }
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, default=to_json)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text + "\n", encoding="utf-8")


def load_model(path: str | Path) -> Model:
    """Read a model that the pipeline or `save_model` wrote."""
    try:
        content = json.loads(Path(path).read_bytes())
        if content["format"] > FORMAT:
            raise InputError(f"The model '{path}' has format {content['format']}. Upgrade mvflow to open it.")
        kind, variables = rule_class(content["rule"]), pd.Index(content["variables"])
        groups = pd.Index(content["groups"], name="group")
        method = Method(kind, content["estimator"], groups, np.array(content["priors"]), content["positive"])
        rule = kind(method, variables, **{name: from_json(value) for name, value in content["fit"].items()})
        regions = [
            r and Region(variables, from_json(r["scatter"]), "jackknife", r["alpha"], r["cutoff"])
            for r in content["regions"]
        ]
        return Model(rule, regions, content["transforms"], Source(**content["source"]))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model '{path}': {error.strerror}.") from None
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"'{path}' is not a model that mvflow saved, or it is damaged. "
            "A run stores its models in discriminant/models/ and selection/models/."
        ) from None


def to_json(value: Any) -> Any:
    if isinstance(value, Scatter):
        return vars(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def from_json(value: Any) -> Any:
    if isinstance(value, dict):
        return Scatter(**{name: from_json(part) for name, part in value.items()})
    if isinstance(value, list):
        return [from_json(item) for item in value] if isinstance(value[0], dict) else np.array(value)
    return value
