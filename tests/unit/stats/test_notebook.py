"""Results draw and display themselves, and leave the user's Matplotlib alone."""

import subprocess
import sys
from importlib import import_module
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

import mvflow
from mvflow.plots.canvas import as_svg
from tests.unit.stats.samples import grouped

pytestmark = pytest.mark.filterwarnings("error")

HOSTILE = "<b>$x$</b>"
X, GROUPS = grouped(1, (40, 50), p=4)
X, GROUPS = X.rename(columns={"a": HOSTILE}), GROUPS.replace("g0", "<i>")
X.iloc[0] += 9

RESULTS = {
    "Estimate": lambda: mvflow.estimate(X),
    "Outliers": lambda: mvflow.outliers(X, GROUPS),
    "Region": lambda: mvflow.prediction_region(X),
    "PCA": lambda: mvflow.pca(X, "auto", groups=GROUPS),
    "CCA": lambda: mvflow.cca(X.iloc[:, :2], X.iloc[:, 2:], groups=GROUPS),
    "GroupComparison": lambda: mvflow.compare_groups(X, GROUPS),
    "FittedRule": lambda: mvflow.discriminant(X, GROUPS, "logistic"),
    "ErrorRate": lambda: mvflow.error_rate(X, GROUPS, repeats=2),
    "Selection": lambda: mvflow.select(X, GROUPS),
    "NestedError": lambda: mvflow.nested_error(X, GROUPS, folds=3),
    "Model": lambda: mvflow.fit_model(X),
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_draws_every_kind_and_displays_its_labels_as_text(name):
    result, settings = RESULTS[name](), dict(matplotlib.rcParams.copy().items())
    assert isinstance(result, getattr(mvflow, name))
    for kind in import_module(f"mvflow.plots.{result.figures}").KINDS:
        assert result.plot(kind).axes
    assert ElementTree.fromstring(result.plot()._repr_svg_()).tag.endswith("svg")
    assert dict(matplotlib.rcParams.copy().items()) == settings
    html = result._repr_html_()
    assert "<table" in html
    assert "<b>" not in html
    assert "<i>" not in html
    with pytest.raises(mvflow.InputError, match="no kind of figure 'pie'"):
        result.plot("pie")


@pytest.mark.parametrize("rule", ["lda", "robust_rda", "qda", "ddiscr2"])
def test_any_rule_draws_its_rows(rule):
    (axes,) = mvflow.discriminant(X, GROUPS, rule).plot().axes
    assert sum(len(line.get_xdata()) for line in axes.lines) == len(X)


def test_a_wide_table_draws_too():
    x, groups = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 60))), np.repeat(list("abc"), 8)
    for result in mvflow.discriminant(x, groups, "rda"), mvflow.estimate(x, "auto"), mvflow.outliers(x, groups):
        assert sum(len(line.get_xdata()) for line in result.plot().axes[0].lines) >= len(x)


def test_the_users_settings_do_not_reach_a_figure():
    plain = as_svg(mvflow.pca(X).plot())
    with matplotlib.rc_context({"font.size": 30, "axes.facecolor": "red", "xtick.labelsize": 20}):
        assert as_svg(mvflow.pca(X).plot()) == plain


def test_importing_and_drawing_change_no_setting_and_need_no_scikit_learn():
    code = """
import sys, matplotlib
before = matplotlib.rcParams.copy()
import mvflow
mvflow.pca(mvflow.example()[0]).plot()._repr_svg_()
print([key for key in before if key != "backend" and before[key] != matplotlib.rcParams[key]], "sklearn" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] False\n"
