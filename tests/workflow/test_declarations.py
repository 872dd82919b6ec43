"""What the stages declare without importing their work."""

import pytest

from mvflow.stages.discriminant.rule_tables import OF_THE_FIT, OF_THE_ROWS
from mvflow.stats.catalogs import RULES


@pytest.mark.parametrize("rule", RULES.names)
def test_a_rules_tables_are_declared(rule):
    fitted = RULES.kind(rule).fitted
    assert OF_THE_FIT.get(rule, ()) == fitted.table_names
    assert OF_THE_ROWS.get(rule, ()) == fitted.row_table_names
