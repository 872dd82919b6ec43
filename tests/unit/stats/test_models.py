import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mvflow
from mvflow.stats.covariance.outliers import outliers
from tests.unit.stats.samples import ROBUST_RULES, RULES, grouped

X, GROUPS = grouped(1, (40, 50), p=3)
NEW = grouped(2, (60,), p=3)[0]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def reloaded(model, path):
    mvflow.save_model(model, path)
    return mvflow.load_model(path)


@pytest.mark.parametrize("rule", RULES + ROBUST_RULES + ["rda", "robust_rda"])
@pytest.mark.parametrize("columns", [["a", "b", "c"], ["b"]], ids="".join)
def test_a_loaded_model_classifies_as_the_saved_one(rule, columns, path):
    settings = {"priors": {"g0": 0.8, "g1": 0.2}, "positive": "g0", "transforms": {"b": "log"}}
    model = mvflow.fit_model(np.exp(X[columns]), GROUPS, rule, **settings)
    loaded = reloaded(model, path)
    pd.testing.assert_frame_equal(loaded.classify(np.exp(NEW)), model.classify(np.exp(NEW)), rtol=1e-10)
    assert loaded.variables == columns
    assert repr(loaded.rule) == repr(model.rule)
    for name, table in model.rule.tables().items():
        pd.testing.assert_frame_equal(loaded.rule.tables()[name], table, rtol=1e-10)


@pytest.mark.parametrize("rule", ["lda", "qda"])
def test_an_ill_conditioned_model_keeps_its_digits(rule, path):
    x = X.assign(c=X["a"] + X["b"] + 1e-4 * X["c"])
    fit = mvflow.discriminant(x, GROUPS, rule)
    assert_allclose(reloaded(fit, path).rule.posterior(x), fit.posterior(x), atol=1e-10)


@pytest.mark.parametrize("labels", [(1, 10), (False, True), (0.5, 2.0), ("007", "温度 <b>")], ids=str)
def test_labels_keep_their_type(labels, path):
    fit = mvflow.discriminant(X, np.array(labels)[(GROUPS == "g1").astype(int)])
    pd.testing.assert_series_equal(reloaded(fit, path).rule.predict(NEW), fit.predict(NEW))


def test_a_rule_fitted_to_an_array_still_takes_columns_by_position(path):
    fit = mvflow.discriminant(X.to_numpy(), GROUPS)
    assert_array_equal(reloaded(fit, path).rule.predict(NEW), fit.predict(NEW))


def test_classify_transforms_new_rows_and_flags_those_outside_every_region():
    x, groups = grouped(4, (40, 50), p=3)
    assert not outliers(x, groups).flagged.any()
    model = mvflow.fit_model(x.assign(a=10 ** x["a"]), groups, "qda", transforms={"a": "log10"}, alpha=0.2)
    found = model.classify(NEW.assign(a=10 ** NEW["a"]))
    regions = [mvflow.prediction_region(rows, "jackknife", 0.2) for _, rows in x.groupby(groups)]
    outside = ~(regions[0].contains(NEW) | regions[1].contains(NEW))
    assert_allclose(found.filter(like="posterior"), mvflow.discriminant(x, groups, "qda").posterior(NEW))
    assert found["outside_all_regions"].tolist() == outside.tolist()
    assert 0 < outside.sum() < len(NEW)
    assert model.chance_outside == 0.2


def test_incomplete_rows_stay_in_place_and_are_marked():
    model = mvflow.fit_model(X, GROUPS)
    new = NEW[:4].assign(b=NEW["b"].drop([0, 2])).set_axis(["p", "p", "q", "p"])
    found = model.classify(new)
    assert found.index.equals(new.index)
    assert found["incomplete"].tolist() == [True, False, True, False]
    assert found.iloc[::2, :-1].isna().all(axis=None)
    assert found["predicted"][1::2].tolist() == model.rule.predict(new[1::2]).tolist()
    assert model.classify(new[::2])["incomplete"].all()


def test_a_row_is_not_called_outside_while_a_group_has_no_region():
    x, groups = grouped(3, (60, 5), p=3)
    flags = mvflow.fit_model(x, groups).classify(x)["outside_all_regions"]
    inside = mvflow.prediction_region(x[groups == "g0"], "jackknife").contains(x)
    assert flags.isna().tolist() == (~inside).tolist()
    assert not flags.any()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda model: json.dumps(model)[:-40], "damaged"),
        (lambda model: "[1, 2]", "not a model"),
        (lambda model: json.dumps(model | {"fit": {}}), "damaged"),
        (lambda model: json.dumps(model | {"format": 99}), "Upgrade"),
        (lambda model: json.dumps(model | {"rule": "svm"}), "no rule 'svm'"),
        (lambda model: json.dumps(model | {"variables": ["a", "b"]}), "damaged"),
        (lambda model: json.dumps(model | {"variables": ["a"]}), "damaged"),
        (lambda model: json.dumps(model | {"priors": [-0.5, 1.5]}), "damaged"),
        (lambda model: json.dumps(model | {"priors": [float("nan"), 0.5]}), "damaged"),
        (lambda model: json.dumps(model | {"groups": ["g0"]}), "damaged"),
    ],
)
def test_a_file_that_is_no_model_is_refused(spoil, cause, path):
    mvflow.save_model(mvflow.discriminant(X, GROUPS), path)
    path.write_text(spoil(json.loads(path.read_text())))
    with pytest.raises(mvflow.InputError, match=cause):
        mvflow.load_model(path)


@pytest.mark.parametrize(
    "place",
    [
        ("fit", "scatters", 0, "whitener", 0),
        ("fit", "scatters", 1, "covariance", 0),
        ("monitor", "regions", 0, "metric", "novelty"),
    ],
)
def test_a_model_that_has_lost_a_part_is_refused(place, path):
    mvflow.save_model(mvflow.fit_model(X, GROUPS, "qda"), path)
    part = content = json.loads(path.read_text())
    for key in place[:-1]:
        part = part[key]
    del part[place[-1]]
    path.write_text(json.dumps(content))
    with pytest.raises(mvflow.InputError, match="damaged"):
        mvflow.load_model(path)


NEW_RULE = """
from dataclasses import dataclass

import numpy as np

from mvflow.stats.core.sample import Sample
from mvflow.stats.discriminant.base import FittedRule, Rule, Setup


@dataclass(frozen=True, eq=False, repr=False)
class CentroidFit(FittedRule):
    centers: np.ndarray

    def costs(self, block: np.ndarray) -> np.ndarray:
        return np.array([((block - center) ** 2).sum(axis=1) for center in self.centers])


@dataclass(frozen=True)
class Centroid(Rule):
    name = label = "centroid"
    description = "the nearest mean, by Euclidean distance"
    prior_source = "none"
    fitted = CentroidFit

    def _fit(self, setup: Setup, sample: Sample) -> CentroidFit:
        return CentroidFit(setup, np.array([group.mean for group in sample.moments]))
"""

USE_NEW_RULE = """
import json, pandas as pd, mvflow
table = pd.read_csv("table.csv")
mvflow.save_model(mvflow.fit_model(table, "group", "centroid"), "model.json")
print(json.dumps({
    "predicted": mvflow.load_model("model.json").classify(table)["predicted"].tolist(),
    "left out": mvflow.error_rate(table, "group", "centroid", "loo").predicted.tolist(),
    "selected": mvflow.select(table, "group", "centroid", "backward").selected,
    "frequency": mvflow.nested_error(table, "group", "centroid", folds=3).frequency["c"],
}))
"""


def test_one_new_module_gives_a_rule_its_validation_selection_and_file(tmp_path):
    package = shutil.copytree(Path(mvflow.__file__).parent, tmp_path / "mvflow")
    (package / "stats/discriminant/rules/centroid.py").write_text(NEW_RULE)
    x = X.assign(c=X["c"] + 50 * (GROUPS == "g1"))
    x.assign(group=GROUPS).to_csv(tmp_path / "table.csv", index=False)
    output = subprocess.check_output(
        [sys.executable, "-c", USE_NEW_RULE], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)}
    )
    expected = {"predicted": GROUPS.tolist(), "left out": GROUPS.tolist(), "selected": ["c"], "frequency": 1}
    assert json.loads(output) == expected


def test_an_id_named_like_a_result_gets_a_name_of_its_own():
    found = mvflow.fit_model(X, GROUPS).classify(NEW.rename_axis("predicted"))
    assert list(found.reset_index())[:2] == ["predicted_id", "predicted"]


def test_a_placeholder_gives_the_cause(path):
    path.write_text(json.dumps({"format": 2, "unavailable": "Too few rows."}))
    with pytest.raises(mvflow.UnavailableError, match=r"holds no model. Too few rows"):
        mvflow.load_model(path)


def test_a_failed_write_leaves_the_old_model(path, monkeypatch):
    def fill_disk(file, text, encoding):
        file.write_bytes(text[:10].encode())
        raise OSError("No space left on device")

    path.write_text("old")
    monkeypatch.setattr(Path, "write_text", fill_disk)
    with pytest.raises(OSError, match="No space"):
        mvflow.save_model(mvflow.discriminant(X, GROUPS), path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("ratio", ["clr", "alr"])
def test_a_log_ratio_takes_every_part_from_new_rows(ratio, path):
    model = reloaded(mvflow.fit_model(np.exp(X), GROUPS, transforms=dict.fromkeys("abc", ratio)), path)
    expected = mvflow.discriminant(X[["a", "b"]].sub(X["c"], axis=0), GROUPS)
    assert model.variables == ["a", "b"]
    assert_allclose(
        model.classify(7 * np.exp(NEW)).filter(like="posterior"),
        expected.posterior(NEW[["a", "b"]].sub(NEW["c"], axis=0)),
    )


@pytest.mark.parametrize("rule", ["lda", "robust_rda"])
def test_a_model_keeps_its_categories_and_fills_gaps(rule, path, tmp_path):
    x = X.assign(site=pd.Categorical(np.where(X["a"] > X["a"].median(), "01", "west")), b=X["b"].drop([3, 8]))
    fit = mvflow.discriminant(x, GROUPS, rule, gaps="impute")
    model = reloaded(mvflow.fit_model(x, GROUPS, rule, gaps="impute"), path)
    new = x[:5].astype({"site": object})
    new.loc[1, "site"], new.loc[4] = "east", None
    new.to_csv(tmp_path / "new.csv", index_label="id")
    notes = []
    found = model.classify_file(tmp_path / "new.csv", say=notes.append)
    with pytest.warns(UserWarning, match="'east'"):
        assert_allclose(found.filter(like="posterior")[:4], fit.posterior(new[:4]))
    assert any("'east'" in note for note in notes)
    assert found["unseen_level"].tolist() == [False, True, False, False, pd.NA]
    assert found["imputed"].tolist() == [0, 0, 0, 1, pd.NA]
    assert found["incomplete"].tolist() == [False] * 4 + [True]
    assert model.monitor.variables.tolist() == ["a", "b", "c"]


def test_a_model_of_categories_alone_classifies_but_has_no_regions(path):
    x = pd.DataFrame({"side": pd.Categorical(np.where(X["a"] > X["a"].median(), "high", "low"))})
    found = reloaded(mvflow.fit_model(x, GROUPS, "robust_rda"), path).classify(x)
    assert found["predicted"].groupby(x["side"]).nunique().tolist() == [1, 1]
    assert found["outside_all_regions"].isna().all()
