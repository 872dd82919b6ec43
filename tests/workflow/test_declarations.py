"""What the stages declare without importing their work."""

import subprocess
import sys

import pytest

from mvflow.stages.discriminant.rule_tables import tables_of
from mvflow.stats.catalogs import RULES


@pytest.mark.parametrize("rule", RULES.names)
def test_a_rules_tables_are_declared(rule):
    fitted = RULES.kind(rule).fitted
    assert tables_of(rule) == (fitted.table_names, fitted.row_table_names)


def test_the_parity_job_imports_nothing_that_its_conda_environment_lacks():
    code = "import sys, mvflow.jobs.job, mvflow.stages.parity.run; print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "mvflow.jobs.job" in imported
    assert not {"jinja2", "matplotlib", "snakemake", "yaml"} & set(imported)
