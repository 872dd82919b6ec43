# Two rules for each stage in mvflow/stages/: `pca` is the target for all analyses, and `run_pca` does the work for one.
# The index, which links to every analysis's report, is one job and so one rule.

from mvflow.runs.resources import memory_mb, minutes
from mvflow.runs.rules import Rules
from mvflow.stages.catalog import STAGES
from mvflow.stages.index import STAGE as INDEX
from mvflow.stages.report import STAGE as REPORT

CAPTIONS = {"report.html": "report", "summary.json": "summary", "config.yaml": "config"}


def result(stage, path, name):
    """One output, with its place in Snakemake's report if it has one."""
    if stage.name == "report" and name in CAPTIONS:
        return report(path, caption=f"captions/{CAPTIONS[name]}.rst", category="{analysis}")
    if name.endswith(".svg"):
        return report(path, caption="captions/figure.rst", category="{analysis}", subcategory=stage.name)
    return path


for stage in [*STAGES.values(), REPORT]:

    rule:
        name:
            stage.name
        input:
            Rules(plan, stage).targets,


for stage in [*STAGES.values(), REPORT, INDEX]:
    stage_rules = Rules(plan, stage)

    # A rule has one list of outputs. Analyses that ask for other files get `run_pca_2`, and so on.
    for rule_name, names, folders in stage_rules.variants():

        rule:
            name:
                rule_name
            input:
                unpack(stage_rules.inputs),
            output:
                [result(stage, stage_rules.output(name), name) for name in names],
                marker=touch(stage_rules.pattern.marker),
            log:
                f"{stage_rules.log}.log",
            benchmark:
                f"{stage_rules.log}.benchmark.tsv"
            wildcard_constraints:
                analysis=folders,
            priority: stage.priority
            conda:
                f"../envs/{stage.environment}.yaml"
            threads: stage_rules.threads
            resources:
                mem_mb=memory_mb,
                runtime=minutes,
            params:
                *stage_rules.params(),
                command=stage_rules.command,
            shell:
                "{params.command:q} {log:q} >&2 2>{log:q}"
