"""Which rules a table's shape leaves out by default."""

import numpy as np
import pytest

from mvflow.stages.discriminant.defaults import usual_rules
from mvflow.stages.results import Results
from mvflow.stats.core.sample import as_sample


@pytest.mark.parametrize(
    ("rows", "p", "expected"),
    [
        (20, 60, "robust_rda lda qda robust_lda robust_qda distance logistic"),
        (20, 61, "robust_rda"),
        (100, 61, "robust_rda lda logistic"),
        (200, 61, "robust_rda lda qda distance logistic"),
        (900, 401, "robust_rda lda qda distance"),
    ],
)
def test_each_rule_that_is_left_out_has_a_cause(rows, p, expected, tmp_path):
    out = Results("discriminant", tmp_path)
    sample = as_sample(np.random.default_rng(0).normal(size=(rows, p)), np.arange(rows) % 2)
    assert usual_rules(sample, out) == expected.split()
    assert len(out.causes) == 7 - len(expected.split())
    assert all("`discriminant.rules`" in note["message"] for note in out.notes)
