# Robust multivariate analysis of tables: snakemake --cores 2 [STAGE] [--configfile FILE]

from mvflow.runs.plan import Plan, default_config
from mvflow.runs.resources import memory_mb, minutes

# Snakemake merges configs, so the examples are loaded only when no analysis is given.
if "analyses" not in config:

    configfile: default_config()


plan = Plan(workflow, config)


report: "rules/captions/workflow.rst"


wildcard_constraints:
    analysis=plan.pattern,


rule all:
    input:
        plan.everything,


include: "rules/clean.smk"
include: "rules/robust.smk"
include: "rules/regions.smk"
include: "rules/pca.smk"
include: "rules/cca.smk"
include: "rules/discriminant.smk"
include: "rules/selection.smk"
include: "rules/coverage.smk"
include: "rules/parity.smk"
include: "rules/report.smk"
include: "rules/index.smk"


onsuccess:
    plan.print_outcome()
