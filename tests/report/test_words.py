"""What sections are made of, and how numbers and lists are written."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from mvflow.citations import Citation
from mvflow.phrases import listed
from mvflow.report.findings import headlines
from mvflow.report.index import write_index
from mvflow.report.notes import by_cause, unavailable_by_stage
from mvflow.report.page import Glossary
from mvflow.report.parts import SHOWN_ROWS, Paragraph, Picture, Table, numbers, text
from mvflow.report.section import NextStep, Section
from mvflow.words import aligned, fixed, p_value, percent
from tests.datasets import ROOT


def test_a_summary_of_the_first_release_still_has_findings(tmp_path):
    stored = ROOT / "tests" / "workflow" / "format1"
    summary = json.loads((stored / "summary.json").read_bytes())
    found = headlines(summary)
    assert found[0].startswith(f"{summary['rows']['used']} of {summary['rows']['read']} rows were used")
    assert f"The 10-fold error of lda is {summary['discriminant']['lda']['kfold']:.1%}." in found
    write_index([stored], tmp_path / "index.html")
    assert all(sentence in (tmp_path / "index.html").read_text(encoding="utf-8") for sentence in found)


def test_a_section_comes_back_whole_from_json():
    table = Table("T", "Read it.", [text("Row", "ab"), numbers("x", [1.5, np.nan])], ["t.csv"], bands=["u", "v"])
    parts = [table, Picture("p", "P", "Look.", folded=True), Paragraph("Files:", ["t.csv"])]
    section = Section("S", True, ["Found."], parts, next_step=NextStep("more", "seed: 2"))
    section.methods.append(f"We did it {section.cite(Citation('A, 2000', 'A (2000). B.'))}.")
    stored = json.loads(json.dumps(asdict(section)))
    assert json.loads(json.dumps(asdict(Section.from_json(stored)))) == stored
    assert [[cell.text for cell in row] for row in Section.from_json(stored).parts[0].rows] == [
        ["a", "1.500"],
        ["b", "–"],
    ]


def test_a_long_table_is_cut_and_says_so():
    table = Table("T", "", [text("Row", range(10**9)), numbers("x", range(10**9))])
    assert (len(table.rows), table.partial) == (SHOWN_ROWS, True)


def test_a_term_is_explained_once_where_it_is_first_seen():
    glossary = Glossary({"score": "a value", "loading": "a weight"})
    assert glossary.first_in("Scoreboards") == {}
    assert glossary.first_in("Scores", folded=True) == glossary.first_in("The score") == {"score": "a value"}
    assert glossary.first_in("Scores and loadings") == {"loading": "a weight"}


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
        (percent(0.9999), "99.99%"),
        (percent(np.nan), "–"),
        (fixed(-1e-9), "0.000"),
        (fixed(np.inf), "∞"),
        (fixed(-1e15), "−1.00e+15"),
        (p_value(1e-30), "<0.0001"),
        (p_value(0), "<0.0001"),
        (p_value(0.03125001), "0.0313"),
        (aligned([-389.806, 2.26423, 2.83356, None]), ["−389.806", "2.264", "2.834", "–"]),
        (listed("abcde", 3), "a, b, c and 2 more"),
    ],
)
def test_writing(written, expected):
    assert written == expected


def test_a_column_keeps_two_digits_of_every_number_at_any_scale():
    random = np.random.default_rng(1)
    for _ in range(200):
        values = random.normal(size=5) * 10.0 ** (random.integers(-12, 12) + random.integers(-3, 3, 5))
        shown = [float(cell.replace("−", "-")) for cell in aligned(values.tolist())]
        np.testing.assert_allclose(shown, values, rtol=0.05)
