import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean

from mvflow import InputError
from mvflow.tables.cleaning.compositions import find_compositions
from mvflow.tables.transforms import apply_transforms, raw_columns, transformed_name

PARTS = ["sand", "silt", "clay"]


def soil(seed=1, rows=60):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame((100 * random.dirichlet([5, 4, 3], rows)).round(1), columns=PARTS)
    frame.insert(1, "ph", random.normal(6.5, 0.3, rows).round(2))
    return frame


def test_log1p_takes_the_zeros_that_log_refuses(run, table):
    table.loc[2, "mass"] = 0
    with pytest.raises(InputError, match="to log1p"):
        run(table, transforms={"mass": "log"})
    assert run(table, transforms={"mass": "log1p"}).numeric.x["mass"].tolist() == pytest.approx(
        np.log(table["mass"] + 1)
    )


def test_log_ratios(run):
    frame = soil()
    centred = run(frame, transforms=dict.fromkeys(PARTS, "clr")).numeric.x
    assert np.allclose(centred[PARTS], np.log(frame[PARTS].div(gmean(frame[PARTS], axis=1), axis=0)))
    additive = run(frame, transforms=dict.fromkeys(PARTS, "alr")).numeric.x
    assert additive.columns.tolist() == ["sand", "ph", "silt"]
    assert np.allclose(additive["silt"], np.log(frame["silt"] / frame["clay"]))
    with pytest.raises(InputError, match="two or more parts"):
        run(frame, transforms={"sand": "clr"})


@pytest.mark.parametrize("ratio", ["clr", "alr"])
def test_a_log_ratio_does_not_depend_on_a_rows_total(ratio):
    frame, transforms = soil()[PARTS], dict.fromkeys(PARTS, ratio)
    scaled = frame.mul(np.random.default_rng(2).lognormal(size=len(frame)), axis=0)
    assert np.allclose(apply_transforms(scaled, transforms), apply_transforms(frame, transforms))


def test_what_a_transformed_variable_is_called_and_needs():
    transforms = {"bili": "log", "a": "clr", "b": "clr"} | dict.fromkeys(PARTS, "alr")
    names = [transformed_name(name, transforms) for name in ("bili", "a", "sand", "ph")]
    assert names == ["log(bili)", "clr(a)", "log(sand/clay)", "ph"]
    assert raw_columns(["silt", "ph"], transforms) == ["silt", "ph", "sand", "clay"]


def test_a_value_in_a_dropped_row_stops_no_transform(run, table):
    table.loc[2, "mass"] = None
    assert len(run(table, transforms={"Größe": "log"}).numeric.x) == 7


@pytest.mark.parametrize("seed", range(10))
def test_parts_that_sum_to_a_constant_are_found_among_other_variables(seed):
    random = np.random.default_rng(seed)
    others = pd.DataFrame(random.lognormal(size=(60, 4)), columns=list("abcd")).eval("total = a + b")
    assert not find_compositions(others.join(pd.get_dummies(random.integers(3, size=60), dtype=float)))
    frame = soil(seed).join(others)
    [found] = find_compositions(frame[random.permutation(frame.columns)])
    assert (set(found.parts), found.total) == (set(PARTS), 100)


def test_a_wide_composition():
    [found] = find_compositions(pd.DataFrame(np.random.default_rng(1).dirichlet(np.ones(500), 20)))
    assert (len(found.parts), found.total) == (500, 1)
