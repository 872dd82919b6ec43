"""The findings give one answer, score a test set, and offer only steps that work."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway
from sklearn.metrics import roc_auc_score

import mvflow
from tests.datasets import load
from tests.report.reports import analyse, followed, section, study, unavailable

RULES_ONLY = {"regions": False, "pca": False, "compare": False}


def test_the_answer_is_the_first_rule_over_repeated_folds_even_where_another_errs_less(tmp_path):
    table = study(apart=0.8)
    summary, _ = analyse(tmp_path, table, group="group", discriminant={"rules": ["lda", "ddiscr"]}, **RULES_ONLY)
    answer, rates = summary["answer"], summary["discriminant"]
    expected = mvflow.error_rate(table, "group", "lda", repeats=10)
    assert rates["ddiscr"]["kfold"] < rates["lda"]["kfold"]
    assert (answer["rule"], answer["variables"]) == ("lda", table.columns[:-1].tolist())
    assert [answer["rate"], answer["low"], answer["high"]] == pytest.approx([expected.rate, *expected.interval])
    assert rates["ddiscr"]["kfold"] == mvflow.error_rate(table, "group", "ddiscr", "kfold").rate
    assert f"{answer['rate']:.1%}" in summary["findings"][0]
    assert "ddiscr" not in summary["findings"][0]


def test_the_smaller_model_is_the_first_search_with_each_variables_share_of_the_folds(tmp_path):
    table = study(apart=0.8)
    summary, _ = analyse(tmp_path, table, group="group", **RULES_ONLY)
    assert summary["answer"]["rule"] == "robust_rda"
    nested = mvflow.nested_error(table, "group")
    assert f"nested error of {nested.rate:.1%}" in summary["findings"][1]
    for name in mvflow.select(table, "group").selected:
        assert re.search(rf"{name} \((chosen in )?{nested.frequency[name]:.0%}", summary["findings"][1])


def test_noise_gets_no_claim_to_classify_or_to_differ(tmp_path):
    table = pd.DataFrame(np.random.default_rng(2).normal(size=(80, 4)), columns=list("abcd")).assign(g=["u", "v"] * 40)
    summary, _ = analyse(tmp_path, table, group="g", regions=False, pca=False)
    assert "not shown to do better than guessing" in summary["findings"][0]
    assert "not shown to be better than guessing" in summary["findings"][1]
    assert any(finding.startswith("No difference is found") for finding in summary["findings"])


def test_every_rule_has_the_same_weights(tmp_path):
    summary, _ = analyse(tmp_path, study(apart=0.6), group="group", selection=False, **RULES_ONLY)
    by_group = pd.read_csv(tmp_path / "discriminant" / "errors_by_group.csv").query("scheme == 'kfold'")
    for rule, rates in by_group.groupby("rule")["rate"]:
        assert summary["rules"][rule]["weighted"]["kfold"] == pytest.approx(rates.mean())
    assert summary["rules"]["logistic"]["baseline"] == 0.5


def test_the_groups_are_compared(tmp_path):
    table = study(sizes=(30, 30, 30), p=3)
    summary, html = analyse(tmp_path, table, group="group", discriminant=False, regions=False, pca=False)
    expected = f_oneway(*(rows.iloc[:, :3] for _, rows in table.groupby("group")))
    assert pd.read_csv(tmp_path / "compare" / "by_variable.csv")["f"].tolist() == pytest.approx(expected.statistic)
    assert summary["manova"]["p_value"] == pytest.approx(mvflow.compare_groups(table, "group").p_value)
    assert "Box's M" in section(html, "compare")


class TestNewRows:
    SETTINGS = RULES_ONLY | {"group": "group", "discriminant": {"rules": ["lda"]}, "selection": {"rules": ["lda"]}}

    def run(self, folder, table, new, **changes):
        new.to_csv(folder / "new.csv", index=False)
        return analyse(folder, table, new_data=str(folder / "new.csv"), **self.SETTINGS | changes)[0]

    def test_those_with_a_known_group_are_a_test_set(self, tmp_path):
        table = study(sizes=(90, 150), apart=0.8)
        train, new = table[::2], table[1::2].reset_index(drop=True)
        new.loc[0, "group"], new.loc[1, "group"], new.loc[2, "a"] = None, "stranger", np.nan
        summary = self.run(tmp_path, train, new)
        rule, scored = mvflow.discriminant(train, "group"), new[3:]
        found = summary["test"]["lda"]
        assert found["rows"] == len(scored)
        assert found["rate"] == pytest.approx((rule.predict(scored) != scored["group"]).mean())
        assert found["auc"] == pytest.approx(roc_auc_score(scored["group"] == "g1", rule.posterior(scored)["g1"]))
        assert any("'stranger'" in note["message"] for note in summary["notes"])
        assert summary["selection"]["lda"]["forward"]["test"]["rows"] >= len(scored)

    def test_without_groups_they_are_only_classified(self, tmp_path):
        summary = self.run(tmp_path, study(), study(2).drop(columns="group"))
        assert "test" not in summary
        assert "classified 120 of 120 new rows" in " ".join(summary["findings"])

    def test_the_training_rows_are_no_test_set(self, tmp_path):
        assert "no independent test" in " ".join(self.run(tmp_path, study(), study())["findings"])

    @pytest.mark.parametrize("empty_rows", [slice(None), slice(30)], ids=["an empty column", "some gaps"])
    def test_gaps_are_blamed_on_their_column_and_the_next_step_mends_them(self, empty_rows, tmp_path):
        new = study(2)
        new.iloc[empty_rows, 1] = np.nan
        summary = self.run(tmp_path, study(), new)
        assert re.search(r"classified (0|90) of 120 new rows: .* gaps in b \(", " ".join(summary["findings"]))
        assert self.run(tmp_path, study(), new, **followed(self.SETTINGS, summary))["test"]["lda"]["rows"] == 120


@pytest.mark.parametrize(
    ("table", "gained"),
    [
        (lambda: load("fgl").rename(columns={"type": "group"}), "qda"),
        (lambda: study(sizes=(40, 50, 1)), "robust_rda"),
        (lambda: study(sizes=(8, 8), p=4).join(pd.DataFrame(np.eye(16) + np.arange(16)).add_prefix("v")), "rda"),
    ],
    ids=["tied in a small group", "a group of one", "wide"],
)
def test_the_next_step_gives_a_rule_its_error(table, gained, tmp_path):
    settings = RULES_ONLY | {"group": "group", "selection": False, "discriminant": {"repeats": 1}}
    before, _ = analyse(tmp_path / "before", table(), **settings)
    after, _ = analyse(tmp_path / "after", table(), **followed(settings, before))
    assert "kfold" not in before.get("discriminant", {}).get(gained, {})
    assert "kfold" in after["discriminant"][gained]
    assert not set(unavailable(after)) >= set(unavailable(before))


def test_the_methods_name_only_what_was_computed(tmp_path):
    table = study(sizes=(40, 50, 3))
    _, html = analyse(tmp_path, table, group="group", selection={"nested": False}, **RULES_ONLY)
    methods = section(html, "methods")
    assert "linear discriminant analysis" in methods
    assert "nested" not in methods
    assert "Mahalanobis distance," not in methods.partition("Cases were classified")[2]
    assert "logistic" not in methods


@pytest.mark.parametrize("estimator", ["screened", {"name": "mcd", "fraction": 0.75}])
def test_the_methods_spell_out_the_screen_and_an_estimator_once(estimator, tmp_path):
    settings = RULES_ONLY | {"group": "group", "selection": False, "discriminant": {"repeats": 1}}
    methods = section(analyse(tmp_path, study(), robust={"estimator": estimator}, **settings)[1], "methods")
    assert methods.count("(Raymaekers and Rousseeuw, 2024)") == 1
    assert methods.count("reweighted minimum covariance determinant") == (estimator != "screened")


def test_four_rows_get_no_clean_bill_and_no_count_of_zero(tmp_path):
    summary, _ = analyse(tmp_path, study(sizes=(2, 2), apart=0), group="group", discriminant=False, regions=False)
    findings = " ".join(summary["findings"])
    assert "so few can show only a very gross one" in findings
    assert "no variable is found to differ" in findings


def test_a_wide_table_is_told_which_rules_were_left_out(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 70))).add_prefix("v").assign(group=["a", "b"] * 12)
    settings = RULES_ONLY | {"group": "group", "selection": False, "compare": True, "discriminant": {"repeats": 1}}
    summary, html = analyse(tmp_path, table, **settings)
    assert list(summary["discriminant"]) == ["robust_rda"]
    assert not unavailable(summary)
    assert "Left out: lda, qda, distance and logistic" in html
    assert "MANOVA was left out" in html


@pytest.mark.parametrize("blocks", [{}, {"block": "pair"}], ids=["rows", "blocks"])
def test_a_difference_that_one_typo_hides_is_reported(blocks, tmp_path):
    table = study(apart=0.8)[["a", "group"]]
    table.loc[3, "a"] = 1e5
    if blocks:
        table["pair"] = table["group"] + (table.index // 2).astype(str)
    summary, html = analyse(tmp_path, table, group="group", discriminant=False, regions=False, pca=False, **blocks)
    assert ("the mean of each block's cases" in section(html, "methods")) == bool(blocks)
    assert summary["manova"]["p_value"] > 0.05
    flagged = sum(group["flagged"] for group in summary["robust"]["groups"].values())
    assert f"Without {flagged} outliers, they differ (p < 0.001)" in " ".join(summary["findings"])
