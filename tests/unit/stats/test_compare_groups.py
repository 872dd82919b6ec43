import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import f_oneway, ttest_rel

import mvflow
from tests.unit.stats.samples import grouped


def test_means_and_spreads_are_each_groups():
    x, groups = grouped(0)
    found = mvflow.compare_groups(x, groups)
    assert_allclose(found.means, x.groupby(groups).mean())
    assert_allclose(found.sds, x.groupby(groups).std())
    assert_allclose(found.by_variable["mean_g1"], x[groups == "g1"].mean())
    assert found.unavailable == {}
    assert "means differ" in found.headline()


def test_no_test_depends_on_units_or_column_order():
    x, groups = grouped(1)
    plain, other = (mvflow.compare_groups(v, groups) for v in (x, (x * [1e-6, 1, 1e6, 3] + 10).iloc[:, ::-1]))
    for part in ("manova", "axes", "box_m"):
        assert_allclose(getattr(other, part), getattr(plain, part), rtol=1e-6)


def test_with_one_variable_all_four_tests_are_the_analysis_of_variance():
    x, groups = grouped(2, p=1)
    expected = f_oneway(*(rows["a"] for _, rows in x.groupby(groups)))
    assert_allclose(mvflow.compare_groups(x, groups).manova[["f", "p_value"]], [expected] * 4)


def test_a_wide_table_has_each_variables_test_and_a_cause_for_the_rest():
    x = np.random.default_rng(0).normal(size=(20, 5000))
    x[:10, 7] += 5
    found = mvflow.compare_groups(x, np.repeat(["a", "b"], 10))
    assert (found.manova, found.axes, found.box_m, found.p_value) == (None,) * 4
    assert set(found.unavailable) == {"manova", "axes", "box_m"}
    assert np.flatnonzero(found.by_variable["p_holm"] < 0.05).tolist() == [7]
    assert "1 of 5,000 variables" in found.headline()


@pytest.mark.parametrize("smallest", [1, 4])
def test_a_tiny_group_costs_only_boxs_m(smallest):
    found = mvflow.compare_groups(*grouped(3, (30, 30, smallest)))
    assert list(found.unavailable) == ["box_m"]
    assert "group 'g2'" in repr(found)
    assert found.manova.notna().all(axis=None)


def test_a_constant_has_no_test_and_a_copy_of_the_label_a_certain_one():
    x, groups = grouped(4)
    found = mvflow.compare_groups(x.assign(same=0.1, copy=groups.str[1].astype(int) * 0.1), groups)
    assert found.by_variable.loc["same", ["f", "p_value", "p_holm"]].isna().all()
    assert found.by_variable.loc["copy", "p_holm"] == 0
    assert "'copy'" in found.unavailable["manova"]


def test_blocks_within_groups_are_tested_as_their_means():
    x, groups = grouped(5)
    blocks = groups + (x.index % 9).astype(str)
    expected = mvflow.compare_groups(x.groupby(blocks).mean(), groups.groupby(blocks).first())
    found = mvflow.compare_groups(x, groups, blocks=blocks)
    assert_allclose(found.manova, expected.manova)
    assert_allclose(found.box_m, expected.box_m)
    assert "27 blocks" in found.remarks()[0]


def test_one_block_that_spans_groups_is_left_out_and_named():
    x, groups = grouped(5)
    blocks = (groups + (x.index % 9).astype(str)).mask(x.index < 6, "mixed")
    found = mvflow.compare_groups(x, groups, blocks=blocks)
    assert_allclose(found.manova, mvflow.compare_groups(x[6:], groups[6:], blocks=blocks[6:]).manova)
    assert "leave out 1 block " in found.remarks()[1]


def test_paired_rows_get_the_paired_t_test():
    random = np.random.default_rng(0)
    before = random.normal(0, 10, 12)
    after, age = before + random.normal(1, 1, 12), random.uniform(20, 80, 12)
    x = pd.DataFrame({"level": np.append(before, after), "age": np.tile(age, 2)})
    found = mvflow.compare_groups(x, np.repeat(["before", "after"], 12), blocks=np.tile(np.arange(12), 2))
    assert_allclose(found.by_variable["p_value"], [ttest_rel(before, after).pvalue, np.nan])
    assert found.p_value == pytest.approx(ttest_rel(before, after).pvalue)
    assert "leave out 'age'" in found.remarks()[1]


def test_a_variable_with_one_mean_in_every_block_stays_out_of_the_joint_tests():
    x, _ = grouped(5, (40, 40))
    subject = np.arange(80) // 4
    found = mvflow.compare_groups(x.assign(visit=np.arange(80) % 4 * 0.1), subject % 2, blocks=subject)
    expected = mvflow.compare_groups(x, subject % 2, blocks=subject)
    assert_allclose(found.manova, expected.manova)
    assert_allclose(found.box_m, expected.box_m)
    assert "leave out 'visit'" in found.remarks()[1]


def test_repeated_measures_of_alike_groups_are_rarely_called_different():
    random, subject = np.random.default_rng(0), np.repeat(np.arange(20), 5)
    tables = [random.normal(size=(20, 3))[subject] + random.normal(0, 0.3, (100, 3)) for _ in range(100)]
    assert np.mean([mvflow.compare_groups(x, subject % 2, blocks=subject).p_value < 0.05 for x in tables]) < 0.1


@pytest.mark.parametrize(
    ("groups", "blocks", "cause"),
    [("aaaa", None, "no groups to compare"), ("abcd", None, "too few rows"), ("aabb", [1, 1, 2, 2], "too few blocks")],
)
def test_a_table_with_nothing_to_compare_is_refused(groups, blocks, cause):
    with pytest.raises(mvflow.UnavailableError, match=cause):
        mvflow.compare_groups(np.array([1.0, 2, 4, 8]), list(groups), blocks=blocks)
