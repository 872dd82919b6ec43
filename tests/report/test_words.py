"""The findings, and how numbers and lists are written."""

import numpy as np
import pytest

from mvflow.phrases import listed
from mvflow.report.findings import headlines
from mvflow.report.notes import by_cause, unavailable_by_stage
from mvflow.words import aligned, fixed, p_value, percent

TABLE = {"rows": {"read": 100, "used": 100}, "variables": list("abcdefgh"), "groups": {"u": 80, "v": 20}}


def rule(priors, baseline, **weighted):
    return {"folds": 10, "priors": priors, "baseline": baseline, "weighted": weighted}


def search(selected, nested, weighted):
    return {"selected": list(selected), "nested": nested, "nested_weighted": weighted, "baseline": 0.5}


def test_lost_rows_come_with_the_columns_that_would_restore_them():
    rows = {"read": 768, "used": 392, "dropped": 375, "unlabelled": 1, "restore": {"exclude": ["a", "b"], "rows": 332}}
    assert headlines(TABLE | {"rows": rows}) == [
        "392 of 768 rows were used, with 8 variables and 2 groups; 375 were dropped as incomplete and 1 was without "
        "a group.",
        "Excluding a and b would restore 332 rows.",
    ]


def test_each_rate_stands_beside_its_own_baseline():
    found = {
        "discriminant": {"lda": {"apparent": 0.01, "kfold": 0.1}, "logistic": {"kfold": 0.08}},
        "rules": {"lda": rule("equal", 0.5, kfold=0.15), "logistic": rule("sample proportions", 0.2, kfold=0.08)},
    }
    assert headlines(TABLE | found)[1] == (
        "10-fold cross-validated error, with equal priors: LDA 10.0%, logistic 8.0% (sample proportions), against a "
        "baseline of 20.0%. Weighted by the priors: LDA 15.0%, against 50.0%."
    )


def test_a_rule_that_does_not_beat_the_baseline_is_called_so():
    found = {
        "discriminant": {"lda": {"kfold": 0.25}, "qda": {"kfold": 0.1}},
        "rules": {"lda": rule("proportional", 0.2, kfold=0.25), "qda": rule("proportional", 0.2, kfold=0.1)},
    }
    assert headlines(TABLE | found)[1].endswith("20.0%. Always choosing the largest group errs no more often than LDA.")


def test_an_apparent_error_is_never_listed_with_cross_validated_ones():
    found = {
        "discriminant": {"lda": {"kfold": 0.1}, "qda": {"apparent": 0.0}},
        "rules": {"lda": rule("proportional", 0.2, kfold=0.1), "qda": rule("proportional", 0.2, apparent=0.0)},
    }
    _, validated, apparent = headlines(TABLE | found)
    assert validated.startswith("10-fold cross-validated") and "QDA" not in validated
    assert apparent.startswith("Apparent error (optimistic") and "QDA 0.0%" in apparent


def test_searches_that_agree_share_a_sentence():
    same, other = search("ab", 0.1, 0.105), search("abcdefg", 0.19, 0.19)
    searches = {"lda": {"forward": same, "backward": same | {"selected": ["b", "a"]}}, "qda": {"forward": other}}
    assert headlines(TABLE | {"selection": searches})[1:] == [
        "Forward and backward selection for LDA keeps a and b; nested error 10.0%.",
        "Forward selection for QDA keeps 7 variables (a, b, c, d, e and 2 more); nested error 19.0%.",
    ]
    searches = {"lda": {"forward": same}, "qda": {"forward": search("ab", 0.3, 0.6)}}
    assert headlines(TABLE | {"selection": searches})[1:] == [
        "Selection keeps a and b. Nested error: 10.0% for LDA forward; 30.0% (weighted 60.0%, not below the baseline "
        "of 50.0%) for QDA forward."
    ]


def test_one_cause_is_given_once():
    notes = [
        {"stage": "discriminant", "kind": "unavailable", "subject": name, "cause": "Too few."}
        for name in ("QDA", "robust QDA")
    ]
    notes.append({"stage": "pca", "kind": "advice", "message": "Take care."})
    assert by_cause(notes) == {"Too few.": ["QDA", "robust QDA"]}
    assert unavailable_by_stage(notes) == {"discriminant": "QDA and robust QDA"}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (percent(0), "0.0%"),
        (percent(3e-6), "0.0003%"),
        (percent("0.9999"), "99.99%"),
        (percent(""), "–"),
        (fixed(-1e-9), "0.000"),
        (fixed("inf"), "∞"),
        (fixed(-1e15), "−1.00e+15"),
        (p_value("1e-30"), "<0.0001"),
        (p_value("0"), "<0.0001"),
        (p_value("0.03125001"), "0.0313"),
        (aligned(["-389.806", "2.26423", "2.83356", ""]), ["−389.806", "2.264", "2.834", "–"]),
        (listed("abcde", 3), "a, b, c and 2 more"),
    ],
)
def test_writing(written, expected):
    assert written == expected


def test_a_column_keeps_two_digits_of_every_number_at_any_scale():
    random = np.random.default_rng(1)
    for _ in range(200):
        values = random.normal(size=5) * 10.0 ** (random.integers(-12, 12) + random.integers(-3, 3, 5))
        shown = [float(text.replace("−", "-")) for text in aligned(values.tolist())]
        np.testing.assert_allclose(shown, values, rtol=0.05)
