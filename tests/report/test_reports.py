"""Whole reports, from a real run."""

import json
import re
import subprocess
import sys
from urllib.parse import quote

import pandas as pd
import pytest
import yaml

from mvflow.report import page as page_module
from mvflow.report.findings import headlines
from mvflow.stages.report import run as report
from mvflow.stages.results import Results
from tests.report.browser import faults
from tests.report.reports import ANALYSES, GROUPS, ODD, VARIABLES, page, plain, section, table, texts
from tests.workflow.commands import summary

SQUARE = '<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100"/>'


@pytest.mark.parametrize("path", [*(f"{name}/report.html" for name in ANALYSES), "index.html"])
def test_page_is_sound_in_a_browser(results, path, tmp_path):
    assert faults(results / path, tmp_path) == {}


def test_browser_check_finds_each_kind_of_fault(tmp_path):
    bad = tmp_path / "bad.html"
    bad.write_text(
        '<div style="width: 500px">x</div><img src="gone.png" alt="gone"><a href="gone.csv">x</a>'
        '<a href="#gone">x</a><script>undefinedName</script>'
        '<div class="scroll" style="overflow: auto"><table style="width: 900px"><tr><th>a<td>b</table></div>'
        f'<img src="data:image/svg+xml,{quote(SQUARE)}" width="50">'
    )
    assert set(faults(bad, tmp_path)) == {
        "wide",
        "requests",
        "images",
        "anchors",
        "links",
        "console",
        "tables",
        "small",
    }


def test_findings_come_first_and_match_the_summary(results):
    html, found = page(results, "banknote"), headlines(summary(results / "banknote"))
    assert re.findall(r'<section id="(\w+)"', html)[0] == "findings"
    assert all(sentence in section(html, "findings") for sentence in found)
    assert re.match(r"Robust RDA on .* misclassifies [\d.]+% \(95% interval", found[0])
    assert found[1].startswith("Forward selection for LDA keeps 2 of 6 variables: Diagonal (chosen in 100% of folds)")
    assert all(sentence in plain((results / "index.html").read_text(encoding="utf-8")) for sentence in found)
    # The second cluster of counterfeits, and cancor's correlation once the groups' means are taken out.
    for fact in "15 of them lie together within 'counterfeit'", "0.298 (classical":
        assert fact in " ".join(found)


def test_the_page_is_short_and_leads_back(results):
    html = page(results, "banknote")
    assert len(re.findall(r"<details[^>]* open>", html)) <= 10 < html.count("<details") / 3
    assert html.count('href="#findings"') > html.count("<section") - 2
    assert 'href="../index.html"' in html


def test_terms_are_explained_in_the_findings_that_use_them(results):
    explained = re.findall("<dfn>(.*?)</dfn>", page(results, "banknote").partition("</section>")[0])
    assert {"Robust", "RDA", "Cross-validation", "Nested error", "MANOVA", "Parallel analysis"} <= set(explained)


def test_every_figure_is_on_the_page_and_in_a_file(results):
    expected = {
        "discriminant": ["roc", "confusion", "axes", "errors", "densities", "response"],
        "selection": ["paths", "frequency"],
        "robust": ["distances"],
        "compare": ["means"],
        "pca": ["biplot", "scree", "loadings", "scores"],
        "cca": ["pairs", "structure"],
        "regions": ["dd", "coverage", "ellipses"],
    }
    shown = re.findall(r'<a href="([^"]+)"><img src="data:image/svg', page(results, "banknote"))
    assert shown == [f"{stage}/{name}.svg" for stage, names in expected.items() for name in names]
    assert 'href="coverage/coverage.svg"><img' in page(results, "ungrouped")


def test_dd_plot_labels_the_second_cluster_of_counterfeits(results):
    farthest = pd.read_csv(results / "banknote/robust/outliers.csv").nlargest(6, "robust_distance")
    assert set(farthest["group"]) == {"counterfeit"}
    assert set(farthest["row"].astype(str)) <= set(texts(results / "banknote/regions/dd.svg"))


def test_importance_is_as_in_r(results):
    over, _, first, *_ = table(page(results, "banknote"), "Importance of the components")
    assert over == ["", "Classical", "Robust", ""]
    assert first[:5] == ["PC1", "2.9456", "1.7163", "49.1%", "49.1%"]  # summary(prcomp(x, scale. = TRUE))


def test_kinds_of_error_are_set_apart(results):
    html = page(results, "banknote")
    over, titles, *rows = table(html, "The rules compared")
    assert over[1] == "10-fold"
    assert titles == ["Rule", "Error", "AUC", "Leave-one-out", "Holdout", "Apparent"]
    errors = pd.read_csv(results / "banknote/discriminant/errors.csv").set_index(["rule", "scheme"])["rate"]
    robust_qda = dict(zip(titles, next(row for row in rows if row[0] == "Robust QDA"), strict=True))
    for scheme, title in {"kfold": "Error", "holdout": "Holdout", "apparent": "Apparent"}.items():
        assert robust_qda[title].startswith(f"{errors['robust_qda', scheme]:.1%}")
    assert robust_qda["Leave-one-out"] == "–"
    assert rows[1][0] == "LDA" and rows[1][3] == "0.5%"  # the one error of MASS::lda
    assert 'class="optimistic">Apparent' in html


def test_an_error_that_was_not_nested_is_not_offered_as_a_result(results):
    html = page(results, ODD)
    assert "Its error was not estimated" in section(html, "findings")
    assert "The error that a search saw is too low" in section(html, "selection")


def test_unavailable_methods_are_named_first_and_explained_in_their_section(results):
    html = page(results, ODD)
    assert re.search("Unavailable.*robust LDA and robust QDA.*robust PCA", section(html, "findings"))
    assert re.findall('<code class="step">(.*?)</code>', html) == ["robust: {estimator: auto}"]
    for name in "robust", "regions", "pca":
        assert f"In group '{GROUPS[2]}': The sample size is too small" in section(html, name)
    assert section(html, "discriminant").count("The sample size is too small") == 1  # for two rules
    assert "<code>exclude</code>" in html


def test_report_says_how_to_get_what_was_not_asked_for(results):
    findings = section(page(results, "ungrouped"), "findings")
    for hint in "needs a 'group' column", "'cca.x' and 'cca.y'", "pca ('pca.enabled' is false)":
        assert hint in findings


def test_labels_are_shown_as_typed(results):
    html = page(results, ODD)
    assert not re.search("<script|<b>|<i>|<g>", html)
    shown = [name.replace("温度", "log(温度)") for name in VARIABLES]
    assert [row[0] for row in table(html, "Loadings")[2:]] == shown
    assert [row[0] for row in table(html, "Rows by group")] == ["<g>", *sorted(GROUPS)]
    assert table(html, "Dropped rows")[1][0] == "<i>0"
    assert table(html, "Predicted groups of the rows without a group")[2][0] == "<i>1"
    assert set(shown) <= set(texts(results / ODD / "pca/loadings.svg"))
    assert set(GROUPS) <= set(texts(results / ODD / "pca/scores.svg"))
    assert "<i>2" in texts(results / ODD / "regions/dd.svg")


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        (
            "banknote",
            "RMVN estimator|90% prediction|correlation matrix|170 cases|Hotelling|were equal|probability of genuine"
            "|Firth's|10-fold|30% holdout|(LDA, QDA and the distance rule only)"
            "|one standard error|nested 10-fold|seed 1",
            "missing values|logarithm|partial F|simulated",
        ),
        (
            ODD,
            f"76 cases|1 case with missing values|natural logarithm of 温度|except {GROUPS[2]}|80% prediction"
            f"|covariance matrix of all 76 cases.|parallel analysis"
            f"|0.3 for {GROUPS[1]}|5-fold|stepwise|partial F|seed 7",
            "Canonical|robust LDA|logistic|holdout|leave-one-out cross|nested|standard error",
        ),
        (
            "blocked",
            "same island|0.2 for female|forward for the logistic rule) by minimising the 3-fold error rate",
            "stratified 1% holdout",
        ),
        (
            "ungrouped",
            "1 variable on 200 cases.|median ball|5 samples of 200 cases",
            "RMVN|each group|Principal|classified",
        ),
    ],
)
def test_methods_are_true_to_the_settings(results, name, said, unsaid):
    methods = section(page(results, name), "methods").partition(" References ")[0]
    assert [words for words in said.split("|") if words not in methods] == []
    assert [words for words in unsaid.split("|") if words in methods] == []
    cited = {part for group in re.findall(r"\(([^()]*, \d{4})\)", methods) for part in group.split("; ") if "," in part}
    works = re.findall("<li>(.*?)</li>", page(results, name).partition('class="references"')[2])
    credited = {(re.match(r"\w+", work)[0], re.search(r"\((\d{4})\)", work)[1]) for work in works}
    assert credited == {(re.match(r"\w+", citation)[0], citation[-4:]) for citation in cited}


def test_provenance_has_no_place(results):
    provenance = summary(results / ODD)["provenance"]
    assert provenance["seed"] == 7
    assert provenance["input"]["name"] == "odd.csv"
    assert provenance["input"]["sha256"] in section(page(results, ODD), "provenance")
    assert {"mvflow", "python", "numpy", "pandas"} <= set(provenance["versions"])
    for name in ANALYSES:
        assert str(results.parent) not in page(results, name) + json.dumps(summary(results / name))


def test_figures_past_the_size_limit_are_linked(results, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "FIGURE_BYTES", 60_000)
    folder = results / "banknote"
    config = yaml.safe_load((folder / "config.yaml").read_bytes())["analyses"]["banknote"]
    stages = {path.parent.name: path.parent for path in folder.glob("*/stage.json")}
    about = {"name": "banknote", "config": config, "config_text": "", "has_index": False}
    report.run(stages, about, Results("report", tmp_path))
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert 0 < sum(map(len, re.findall(r'base64,([^"]*)', html))) <= 80_010
    assert html.count("<img") + html.count("too large for this page") == page(results, "banknote").count("<img")


def test_report_job_imports_nothing_heavy():
    code = "import sys, mvflow.stages.report.run; print({'numpy', 'pandas', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
