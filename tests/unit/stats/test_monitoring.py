import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import mvflow
from tests.unit.stats.samples import frame, grouped


def correlated(random, n, p):
    return random.normal(size=(n, p)) + random.normal(size=(n, 1))


def tied(random, n, p):
    """With a constant variable, a nearly constant one, and a copy."""
    x = correlated(random, n, p - 3).round()
    return np.column_stack([x, np.full(n, 0.1), random.random(n) < 0.03, x[:, 0]])


def skewed(random, n, p):
    return np.exp(0.6 * correlated(random, n, p))


def flags(model, new):
    return model.classify(new)["outside_all_regions"]


@pytest.mark.parametrize(
    ("draw", "n", "p"),
    [(correlated, 200, 5), (correlated, 12, 8), (correlated, 30, 300), (tied, 60, 8), (skewed, 150, 6)],
)
def test_faults_in_the_training_rows_hide_no_new_ones_and_false_alarms_stay_near_alpha(draw, n, p):
    random, false_alarms, caught = np.random.default_rng(1), [], []
    for _ in range(30):
        x, new = draw(random, n, p), draw(random, 100, p)
        fault = 40 * new.std(axis=0) * (np.arange(p) == 1)
        x[: n // 10] += fault
        model = mvflow.fit_model(x)
        false_alarms.append(flags(model, new).mean())
        caught.append(flags(model, new + fault).mean())
    assert 0.05 < np.mean(false_alarms) < 0.14
    assert np.mean(caught) > 0.95


def test_with_groups_faults_14_sd_out_are_caught_though_the_training_rows_had_them_too():
    random, groups = np.random.default_rng(2), np.arange(400) % 2
    x, new = (random.normal(size=(400, 4)) + 3 * groups[:, None] for _ in range(2))
    fault = np.array([14, 0, 0, 0])
    x[:60] += fault
    model = mvflow.fit_model(x, groups)
    assert flags(model, new + fault).all()
    assert 0.05 < flags(model, new).mean() < 0.15
    assert model.regions["set_aside"].min() >= 30


def test_the_distance_is_that_from_the_rows_that_the_screen_keeps():
    x = grouped(3, (80,), p=3)[0]
    x.loc[:4, "b"] += 50
    model, rows = mvflow.fit_model(x), x[~mvflow.outliers(x).flagged]
    gaps = (x - rows.mean()).to_numpy()
    found = model.classify(x)
    assert list(found) == ["distance", "outside_all_regions", "reason", "incomplete"]
    assert_allclose(found["distance"] ** 2, (gaps @ np.linalg.inv(rows.cov()) * gaps).sum(axis=1))
    assert found["outside_all_regions"].tolist() == (found["distance"] > model.cutoff).tolist()
    assert found["reason"][:5].tolist() == ["b"] * 5
    assert found["reason"].notna().tolist() == found["outside_all_regions"].tolist()


def test_the_reason_is_the_variable_that_breaks_a_correlation_and_not_the_largest():
    random = np.random.default_rng(4)
    x = frame(random.normal(size=(200, 1)) + random.normal(0, 0.1, (200, 4)))
    assert mvflow.fit_model(x).classify(np.array([[2, 2, 0, 2.0]]))["reason"].tolist() == ["c"]


def test_a_change_in_a_constant_variable_is_unusual_and_shrinkage_is_named():
    x = grouped(5, (50,), p=3)[0].assign(d=0.1)
    model = mvflow.fit_model(x)
    assert model.classify(x.assign(d=0.2))["reason"].eq("d").all()
    assert "shrunk" in repr(model)
    assert model.regions["ridge"].item() > 0


@pytest.mark.parametrize("p", [3, 60])
def test_units_and_column_order_do_not_matter(p):
    x, new = grouped(6, (40,), p)[0], grouped(7, (20,), p)[0]
    units = 10.0 ** np.random.default_rng(0).integers(-6, 7, p)
    other = mvflow.fit_model(((x + 20) * units).iloc[:, ::-1]).classify((new + 20) * units)
    pd.testing.assert_frame_equal(other, mvflow.fit_model(x).classify(new), rtol=1e-7)


@pytest.mark.parametrize("p", [8, 100])
def test_replicates_are_left_out_together(p):
    random, blocks, false_alarms = np.random.default_rng(8), np.repeat(np.arange(20), 5), []
    for _ in range(15):
        x = random.normal(size=(20, p))[blocks] + random.normal(0, 0.1, (100, p))
        new = random.normal(size=(200, p))
        false_alarms.append([flags(mvflow.fit_model(x, blocks=given), new).mean() for given in (None, blocks)])
    ignored, respected = np.mean(false_alarms, axis=0)
    assert ignored > 0.4
    assert respected < 0.2


@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_tiny_group_gives_no_verdict_on_a_near_row_but_does_on_a_far_one(size):
    x, groups = grouped(9, (60, size), p=3, apart=20)
    model, rows = mvflow.fit_model(x, groups, "rda"), x[groups == "g1"]
    assert flags(model, rows).isna().all()
    assert flags(model, rows + 100).tolist() == [True] * size
    assert "too few rows in 'g1'" in repr(model)


def test_an_alpha_too_small_for_the_rows_still_gives_verdicts():
    x = grouped(10, (40,), p=3)[0]
    strict, usual = mvflow.fit_model(x, alpha=0.001), mvflow.fit_model(x)
    assert strict.cutoff > usual.cutoff
    assert flags(strict, x).notna().all()


@pytest.mark.parametrize("p", [3, 2000])
def test_a_model_without_groups_is_saved_whole_and_smaller_than_its_table(p, tmp_path):
    x, path = np.exp(grouped(11, (120,), p)[0]), tmp_path / "model.json"
    model = mvflow.fit_model(x, transforms={x.columns[0]: "log"})
    mvflow.save_model(model, path)
    new = x[:9].mask(np.eye(9, p, 1, dtype=bool))
    pd.testing.assert_frame_equal(mvflow.load_model(path).classify(new), model.classify(new))
    assert model.classify(new)["distance"].isna().tolist() == new.isna().any(axis=1).tolist()
    assert path.stat().st_size < x.to_numpy().nbytes


@pytest.mark.parametrize(
    "spoil",
    [
        lambda model: model.update(monitor=None),
        lambda model: model.update(transforms={"a": "cube"}),
        lambda model: model.update(transforms=["a"]),
        lambda model: model["source"].update(units=3),
        lambda model: model["monitor"]["variables"].pop(),
        lambda model: model["monitor"].update(alpha=2),
        lambda model: model["monitor"].update(regions=[None]),
        lambda model: model["monitor"]["regions"][0].update(cutoff=-1),
        lambda model: model["monitor"]["regions"][0].update(cutoff=float("inf")),
        lambda model: model["monitor"]["regions"][0]["metric"].update(center=[0]),
        lambda model: model["monitor"]["regions"][0]["metric"].update(scales={"shape": [3], "float64": "AAAA"}),
        lambda model: model["monitor"]["regions"][0]["metric"]["shape"].update(variances=[1, 1, -1]),
    ],
)
def test_a_damaged_model_without_groups_is_refused(spoil, tmp_path):
    path = tmp_path / "model.json"
    mvflow.save_model(mvflow.fit_model(grouped(12, (40,), p=3)[0]), path)
    content = json.loads(path.read_text())
    spoil(content)
    path.write_text(json.dumps(content))
    with pytest.raises(mvflow.InputError, match="damaged"):
        mvflow.load_model(path)


@pytest.mark.parametrize("option", [{"rule": "qda"}, {"estimator": "rmvn"}, {"gaps": "impute"}])
def test_what_needs_groups_is_refused_without_them(option):
    with pytest.raises(mvflow.InputError, match="`groups`"):
        mvflow.fit_model(grouped(13)[0], **option)


@pytest.mark.parametrize("p", [4, 200])
def test_small_groups_set_their_cutoff_together(p):
    random, groups = np.random.default_rng(14), np.repeat(np.arange(8), [4, 5, 5, 6, 6, 7, 8, 8])
    false_alarms = []
    for _ in range(60):
        x, new = (correlated(random, len(groups), p) + 50 * groups[:, None] for _ in range(2))
        model = mvflow.fit_model(x, groups, {"name": "rda", "a": 0, "gamma": 1})
        false_alarms += flags(model, new).tolist()
        assert flags(model, new + 60 * (np.arange(p) == 0)).tolist() == [True] * len(new)
    assert 0.05 < np.mean(false_alarms) < 0.12
