"""The figures at awkward sizes, and that they draw the numbers that they are given."""

import numpy as np
import pandas as pd
import pytest

import mvflow
from mvflow.plots import estimate, region, selection
from mvflow.plots.canvas import save_svg
from mvflow.plots.confusion import confusion_plot
from mvflow.plots.coverage import coverage_plot
from mvflow.plots.densities import density_plot
from mvflow.plots.points import thin
from mvflow.plots.rule import response_plot
from mvflow.plots.style import GUIDE, REGION_STYLES, shorten_all, text_width
from tests.report.reports import texts

pytestmark = pytest.mark.filterwarnings("error")

LABELS = ["<script>", "$x$", "{x}", "_a", "温度", "a & b", "नमस्ते"]


def every_figure(rows, labels, variables):
    random, k = np.random.default_rng(0), len(labels)
    groups = pd.Series(pd.Categorical.from_codes(np.arange(rows) % k, labels))
    axes = [f"PC{i + 1}" for i in range(min(len(variables), 3))]
    scores = pd.DataFrame(random.normal(size=(rows, len(axes))), columns=axes)
    loadings = pd.DataFrame(random.uniform(-1, 1, (len(variables), len(axes))), variables, axes)
    distance = scores["PC1"].abs()
    distances = pd.DataFrame({"classical": distance, "robust": distance**2, "outlier": distance > 1.5})
    circle = np.zeros(len(axes[:2])), np.eye(len(axes[:2])), 2.0
    coverage = pd.DataFrame({"coverage": 0.9, "low": 0.8, "high": 0.95}, list(REGION_STYLES))
    grid = pd.Index(np.linspace(0, k, 200), name=variables[0])
    curves = pd.DataFrame({label: np.exp(-((grid - j) ** 2)) for j, label in enumerate(labels)}, grid)
    slices = pd.DataFrame({"low": [-3, 0], "high": [0, 3], "observed": [0.1, 0.9]})
    path = pd.DataFrame({"size": [1, 2], "criterion": [0.2, 0.1], "std_error": 0.01, "chosen": [False, True]})
    x = pd.DataFrame(random.normal(size=(rows, len(variables))), columns=variables)
    first = x.iloc[:, :3]
    components, error = mvflow.pca(x, groups=groups), mvflow.error_rate(first, groups)
    relation = mvflow.cca(first, scores, groups=groups)
    return {
        "dd": estimate.dd_plot(dict(list(distances.groupby(groups))), {labels[0]: {"parametric": 2.0}}),
        "ellipses": region.ellipse_plot(scores.iloc[:, :2], groups, {g: {"classical": circle} for g in labels}),
        "coverage": coverage_plot(dict.fromkeys(labels, coverage), 0.1),
        **{kind: components.plot(kind) for kind in ("scree", "loadings", "scores", "outlier_map")},
        **{kind: relation.plot(kind) for kind in ("pairs", "structure")},
        **{kind: error.plot(kind) for kind in ("errors", "roc")},
        **({"biplot": components.plot("biplot")} if len(variables) > 1 else {}),
        "axes": mvflow.discriminant(first, groups).plot(),
        "outliers": mvflow.outliers(first, groups).plot(),
        "means": mvflow.compare_groups(x, groups).plot(),
        "confusion": confusion_plot({"LDA": pd.DataFrame(rows * np.eye(k, dtype=int) + 1, labels, labels)}),
        "densities": density_plot(curves),
        "response": response_plot(scores["PC1"], groups == labels[0], slices, (labels[1], labels[0])),
        "paths": selection.paths_plot({"LDA, forward": path}, {"LDA, forward": 0.15}),
        "frequency": selection.frequency_plot({"LDA, forward": loadings["PC1"].abs()}),
    }


def long_names(count):
    return [
        f"A long name that goes on and on, number {i}, and then goes on for a good while more" for i in range(count)
    ]


def lines(axes, **look):
    return [line for line in axes.lines if all(getattr(line, f"get_{key}")() == want for key, want in look.items())]


def test_labels_stay_text_and_files_repeat(tmp_path):
    for run in "first", "second":
        for name, figure in every_figure(140, LABELS, LABELS).items():
            save_svg(figure, tmp_path / f"{run}_{name}.svg")
    for first in tmp_path.glob("first_*"):
        assert first.read_bytes() == (tmp_path / first.name.replace("first", "second")).read_bytes()
    for name in "dd", "ellipses", "coverage", "loadings", "scores", "axes", "confusion", "densities", "frequency":
        assert set(LABELS) <= set(texts(tmp_path / f"first_{name}.svg")), name


@pytest.mark.parametrize(
    ("rows", "groups", "variables"), [(300_000, 2, 3), (20_000, 26, 60), (1200, 200, 200), (30, 2, 20_000), (6, 2, 1)]
)
def test_figures_stay_small_at_any_size(rows, groups, variables, tmp_path):
    for name, figure in every_figure(rows, long_names(groups), long_names(variables)).items():
        save_svg(figure, tmp_path / f"{name}.svg")
        assert figure.get_figheight() < 13, name
        assert "nan" not in texts(tmp_path / f"{name}.svg")
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 5_000_000


def test_control_characters_do_not_break_the_file(tmp_path):
    save_svg(mvflow.pca(pd.DataFrame({"a\x01b\nc": [1.0, 2.0]})).plot("loadings"), tmp_path / "a.svg")
    assert "a b c" in texts(tmp_path / "a.svg")


def test_long_names_stay_distinct_when_cut():
    cut = shorten_all([*long_names(60), "short"], 1.0)
    assert len(set(cut)) == 61
    assert cut[-1] == "short"
    assert max(map(text_width, cut)) <= 1.0


@pytest.mark.parametrize("seed", range(5))
def test_thinning_keeps_the_extremes(seed):
    points = np.random.default_rng(seed).standard_t(3, (50_000, 2)) * [1, 1e6]
    kept = thin(points, 640)
    assert len(kept) == len(set(kept)) == 640
    order = np.argsort(points, axis=0)
    assert {*order[:10].ravel(), *order[-10:].ravel()} <= set(kept)
    central = np.abs(points[kept, 0]) < np.quantile(np.abs(points[:, 0]), 0.9)
    assert central.mean() > 0.5  # the bulk is still most of it


def test_dd_plot_draws_each_cutoff_on_its_own_axis_and_names_what_it_lacks():
    table = pd.DataFrame(
        {"classical": [1, 2, 3.0], "robust": [1, 2, 9.0], "outlier": [False, False, True]}, list("abc")
    )
    cutoffs = {"u": {"nonparametric": 2.5, "semiparametric": 4.0, "parametric": 3.5, "classical": 7.0}}
    figure = estimate.dd_plot({"u": table, "v": table.assign(robust=np.nan)}, cutoffs)
    (axes,) = figure.axes
    for kind, axis in ("nonparametric", 0), ("semiparametric", 1), ("parametric", 1):
        (line,) = lines(axes, color=REGION_STYLES[kind]["color"])
        assert set(line.get_xydata()[:, axis]) == {cutoffs["u"][kind]}
    assert lines(axes, marker="^")[0].get_xydata().tolist() == [[3, 9]]
    assert [text.get_text() for text in axes.texts] == ["c"]
    assert "Unavailable for 'v'." in [text.get_text() for text in figure.texts]


def test_ellipse_is_at_the_cutoff():
    center, covariance = np.array([1.0, -2.0]), np.array([[4, -1.5], [-1.5, 1]])
    rows = pd.DataFrame({"a": [0, 1, 2.0], "b": [0, -2, -1.0]})
    (axes,) = region.ellipse_plot(rows, None, {"": {"classical": (center, covariance, 2.5)}}).axes
    outline = lines(axes, color=REGION_STYLES["classical"]["color"])[0].get_xydata() - center
    np.testing.assert_allclose(np.sum(outline @ np.linalg.inv(covariance) * outline, axis=1), 2.5**2)


def test_a_gross_outlier_is_marked_at_the_edge_and_does_not_flatten_the_rest():
    x = np.random.default_rng(0).normal(size=(100, 2)) * [1, 0.5]
    x[0, 0] = 1e15
    fit = mvflow.pca(x, "rmvn", scale=False)
    (axes,) = fit.plot("scores").axes
    assert axes.get_xlim()[1] < 5
    assert lines(axes, marker="x")[0].get_xydata().tolist() == [
        [axes.get_xlim()[1], np.clip(fit.scores.iloc[0, 1], *axes.get_ylim())]
    ]


def test_boundaries_are_where_the_densities_cross():
    grid = pd.Index(np.linspace(-5, 5, 1000), name="x")
    curves = pd.DataFrame({"narrow": np.exp(-(grid**2) / 2), "wide": np.exp(-(grid**2) / 8) / 2}, grid)
    (axes,) = density_plot(curves).axes
    boundaries = lines(axes, color=GUIDE["color"])[0].get_xdata()[::3]
    np.testing.assert_allclose(boundaries, np.sqrt(8 * np.log(2) / 3) * np.array([-1, 1]), atol=0.01)  # one grid step
    assert [text.get_text() for text in axes.texts] == ["wide", "narrow", "wide"]


def test_confusion_has_actual_groups_down_and_predicted_across():
    (axes,) = confusion_plot({"": pd.DataFrame([[5, 3], [0, 7]], list("uv"), list("uv"))}).axes
    cells = {text.get_text(): text.get_position() for text in axes.texts if text.get_text().isdigit()}
    assert cells == {"5": (0, 0), "3": (1, 0), "7": (1, 1)}
    assert axes.yaxis_inverted()


def test_path_marks_the_chosen_subset_and_its_nested_error():
    path = pd.DataFrame(
        {
            "size": [3, 2, 1],
            "criterion": [0.1, 0.12, 0.4],
            "std_error": [0.03, 0.04, 0.05],
            "chosen": [False, True, False],
        }
    )
    (axes,) = selection.paths_plot({"a": path}, {"a": 0.2}).axes
    assert lines(axes, color=selection.CHOSEN["color"])[0].get_xydata().tolist() == [[2, 0.12]]
    assert lines(axes, marker="D")[0].get_xydata().tolist() == [[2, 0.2]]
    assert lines(axes, color=selection.WITHIN["color"])[0].get_ydata()[0] == pytest.approx(0.13)


def test_thinning_keeps_an_isolated_row_that_is_not_extreme_and_leaves_no_false_gap():
    points = np.random.default_rng(0).normal(size=(200_000, 2))
    points[:100_000, 0] += 30
    points[7] = 15, 0
    kept = thin(points, 1000)
    assert 7 in kept
    radius = np.hypot(*points[kept[kept >= 100_000]].T)
    assert np.histogram(radius, np.arange(0, 4.5, 0.5))[0].min() > 5
