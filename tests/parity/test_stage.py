"""The parity target on a user's table."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import mvflow
from mvflow.parity import checks, r
from mvflow.stages.parity import run as parity
from mvflow.stages.results import Results
from mvflow.stats.covariance.estimators import mcd
from mvflow.tables.source import Source
from mvflow.tables.store import TABLE_FILE, CleanTable, save_clean
from tests.datasets import EXAMPLES, from_r, load_xy, require_r
from tests.parity.cases import mismatches

DEFAULTS = {"estimator": "rmvn", "alpha": 0.1, "scale": True, "x": [], "y": [], "priors": "equal", "variables": None}


@pytest.fixture
def run_stage(tmp_path):
    def run(table, groups, **settings):
        labels = None if groups is None else groups.astype("category").rename("group")
        levels = {name: list(column.cat.categories) for name, column in table.select_dtypes("category").items()}
        save_clean(CleanTable(table, labels, None, table[:0], {}, Source(categories=levels)), tmp_path / TABLE_FILE)
        out = Results("parity", tmp_path)
        parity.run({"clean": tmp_path}, DEFAULTS | settings, out)
        return out, pd.read_csv(tmp_path / "differences.csv", index_col="fit")

    return run


def test_target_writes_each_difference_and_tolerance(tmp_path):
    require_r()
    command = [sys.executable, "-m", "mvflow", "run", EXAMPLES / "banknote.csv", "parity", "--group", "Status"]
    settings = ["--set", "cca.x=[length, left]", "--set", "cca.y=[Top, Bottom, Diagonal]"]
    done = subprocess.run([*command, *settings], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    folder = tmp_path / "results" / "banknote" / "parity"
    table = pd.read_csv(folder / "differences.csv")
    assert set(table["verdict"]) == {"agrees"}
    assert (table["largest_difference"] <= table["tolerance"]).all()
    assert (table["values_compared"] > 0).all()
    expected = {"classical pca", "rmvn cca", "lda", "qda", "logistic", "rmvn estimate of counterfeit"}
    assert expected <= set(table["fit"])
    assert json.loads((folder / "stage.json").read_bytes())["summary"]["parity"]["quantities"] == len(table)


def test_r_is_given_the_analysis_settings(run_stage, monkeypatch):
    require_r()
    calls = {}

    def record(function, **arguments):
        calls[function] = arguments
        return r.fit_in_r(function, **arguments)

    monkeypatch.setattr("mvflow.parity.checks.fit_in_r", record)
    priors = {"Gentoo": 0.5, "Adelie": 0.2, "Chinstrap": 0.3}
    x, groups = load_xy("penguins")
    run_stage(x, groups, scale=False, priors=priors, variables=["BILL_LEN", "body_mass"], estimator="fch", alpha=0.2)
    assert (calls["prcomp"]["scale"], calls["region"]["alpha"], calls["estimator"]["estimator"]["name"]) == (
        False,
        0.2,
        "fch",
    )
    assert calls["lda"]["priors"].tolist() == [0.2, 0.3, 0.5]
    assert np.array_equal(calls["qda"]["x"], x[["bill_len", "body_mass"]])


@pytest.mark.parametrize(
    ("estimator", "compared", "not_compared"),
    [
        ("auto", {"rmvn estimate of Gentoo", "rmvn qda"}, []),
        ({"name": "mcd", "fraction": 0.75}, {"mcd estimate of Gentoo", "mcd pca", "mcd cca", "mcd qda"}, []),
        ("ogk", {"ogk estimate of Gentoo", "parametric region of Adelie", "ogk lda"}, []),
        ("mrcd", {"mrcd estimate of Gentoo", "qda"}, ["other mrcd fits"]),
        ("screened", {"classical estimate of Gentoo", "jackknife region of Adelie", "qda"}, ["screened estimate"]),
    ],
)
def test_each_estimator_is_compared_as_far_as_r_has_it(run_stage, estimator, compared, not_compared):
    out, table = run_stage(*load_xy("penguins"), estimator=estimator, x=["bill_len"], y=["bill_dep", "body_mass"])
    assert compared <= set(table.index[table["verdict"] == "agrees"])
    assert out.summary["parity"]["not_compared"] == not_compared


def test_says_that_the_screened_estimator_has_no_peer(run_stage):
    out, table = run_stage(*load_xy("fgl"), estimator="auto")
    assert table.loc["screened estimate", "verdict"] == "not compared"
    assert "R has nothing to compare it with" in out.section.findings[-1]


def test_r_is_given_our_start_where_its_own_search_ends_elsewhere(run_stage, monkeypatch):
    x, groups = load_xy("penguins")
    # Rounding sends R elsewhere on some tied tables. A search with one poor start does so on any machine.
    monkeypatch.setattr(mcd, "starting_subsets", lambda z, scale, size: [np.arange(z.shape[1]) < size])
    out, table = run_stage(x, groups, estimator="mcd")
    assert "mvflow's starts" in "".join(note["message"] for note in out.notes)
    assert table.index[table["verdict"] != "agrees"].tolist() == ["other mcd fits"]


def test_categories_and_rows_with_gaps_are_left_out_and_named(run_stage):
    x, groups = load_xy("penguins")
    x.iloc[:3, 0] = np.nan
    x["site"] = pd.Categorical(np.resize(["north", "south"], len(x)))
    out, table = run_stage(x, groups, variables=["site", "bill_len", "body_mass"])
    assert set(table["verdict"]) == {"agrees"}
    assert table.loc["lda"].set_index("quantity").loc["scores", "values_compared"] == 2 * (len(x) - 3)
    messages = " ".join(note["message"] for note in out.notes)
    assert "categories: 'site'" in messages and "3 rows with gaps" in messages


def test_mismatch_fails_and_leaves_the_table(run_stage, monkeypatch, tmp_path):
    require_r()
    right = mvflow.pca
    monkeypatch.setattr(mvflow, "pca", lambda x, estimator, scale, groups: right(x * 1.001, estimator, scale, groups))
    with pytest.raises(mvflow.MvflowError, match="classical pca: center"):
        run_stage(*load_xy("penguins"))
    table = pd.read_csv(tmp_path / "differences.csv", index_col=["fit", "quantity"])
    assert table.loc[("classical pca", "center"), "largest_difference"] == pytest.approx(0.001)
    assert table.loc[("classical pca", "center"), "verdict"] == "differs"


def test_says_where_r_refuses(run_stage):
    x, groups = load_xy("iris")
    out, table = run_stage(x * 1e-8, groups)
    assert table.loc["lda", "verdict"] == "R refuses"
    assert set(table.drop("lda")["verdict"]) == {"agrees"}
    assert "constant within groups" in out.notes[-1]["message"]
    assert out.summary["parity"]["not_compared"] == ["lda"]


def test_says_where_both_refuse(run_stage):
    _, table = run_stage(*load_xy("fgl"))
    assert table.loc["qda", "verdict"] == "both refuse"
    assert "too small for 'qda'" in table.loc["qda", "reason"]
    assert set(table.loc["lda", "verdict"]) == {"agrees"}


def test_names_that_are_r_code_stay_text_and_ids_may_repeat(run_stage):
    x, groups = load_xy("iris")
    x.columns = ["stop('ran')", "`", "温度", "a ~ b"]
    ids = pd.Index(["same"] * len(x), name="id")
    _, table = run_stage(x.set_axis(ids), groups.replace("setosa", "'); stop('ran").set_axis(ids))
    assert set(table["verdict"]) == {"agrees"}


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda x, noise: x + 1e8, id="offset"),
        pytest.param(lambda x, noise: x * [1e6, 1e-3, 1, 1], id="mixed units"),
        pytest.param(lambda x, noise: x - x.mean(), id="centred"),
        pytest.param(lambda x, noise: x.assign(z=x.iloc[:, 0] + x.iloc[:, 1]), id="redundant"),
        pytest.param(lambda x, noise: x.assign(z=x.iloc[:, 0] + x.iloc[:, 1] + noise / 1e4), id="nearly redundant"),
        pytest.param(lambda x, noise: x.drop(3).reindex(x.index, fill_value=9999), id="missing code"),
        pytest.param(lambda x, noise: x.drop(3).reindex(x.index, fill_value=99999999), id="gross outlier"),
    ],
)
def test_awkward_table_agrees(run_stage, change):
    x, groups = load_xy("iris")
    _, table = run_stage(change(x, np.random.default_rng(1).normal(size=len(x))), groups)
    assert set(table.loc[["classical pca", "rmvn qda"], "verdict"]) == {"agrees"}


def test_firth_fit_with_two_maxima_is_compared_at_the_higher(run_stage):
    cars = from_r("MASS", "Cars93").dropna()
    x, origin = cars.select_dtypes("number"), cars["Origin"]
    from_zero = checks.logistic(x, origin, separated=True)
    assert "estimate" in mismatches(from_zero, from_zero.in_mvflow(), from_zero.in_r())
    assert set(run_stage(x, origin)[1].loc["logistic", "verdict"]) == {"agrees"}


def test_wide_table_without_groups_gets_pca(run_stage):
    require_r()
    _, table = run_stage(pd.DataFrame(np.random.default_rng(1).normal(size=(12, 300))).add_prefix("v"), None)
    assert set(table.loc["classical pca", "verdict"]) == {"agrees"}
    assert set(table.drop("classical pca")["verdict"]) == {"mvflow refuses"}


def test_without_r_says_how_to_get_it(run_stage, monkeypatch):
    monkeypatch.setitem(sys.modules, "rpy2", None)
    r.session.cache_clear()
    with pytest.raises(mvflow.MvflowError, match=r"needs R.*--sdm conda.*bootstrap"):
        run_stage(*load_xy("penguins"))
