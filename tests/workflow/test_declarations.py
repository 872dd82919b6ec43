"""What the stages declare without importing their work."""

import pytest

from mvflow.stages.discriminant.rule_tables import tables_of
from mvflow.stats.catalogs import RULES


@pytest.mark.parametrize("rule", RULES.names)
def test_a_rules_tables_are_declared(rule):
    fitted = RULES.kind(rule).fitted
    assert tables_of(rule) == (fitted.table_names, fitted.row_table_names)
