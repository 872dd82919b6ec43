# Robust multivariate analysis of tables: snakemake --cores 2 [STAGE] [--configfile FILE]

from mvflow.config_paths import default_config
from mvflow.runs.plan import Plan

# Snakemake merges configs, so the examples are loaded only when no analysis is given.
if "analyses" not in config:

    configfile: default_config()


plan = Plan(workflow, config)


report: "rules/captions/workflow.rst"


rule all:
    input:
        plan.pages(),


include: "rules/stages.smk"


onsuccess:
    plan.print_outcome()
