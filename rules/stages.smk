# Two rules for each stage in mvflow/stages/: `pca` is the target for all analyses, and `run_pca` does the work for one.

from mvflow.runs.plan import ALL_STAGES
from mvflow.runs.resources import memory_mb, minutes

CAPTIONS = {"report.html": "report", "summary.json": "summary", "config.yaml": "config"}


def result(stage, name):
    """One output, with its place in Snakemake's report if it has one."""
    path = plan.result("{analysis}", stage.name, name)
    if stage.name == "report" and name in CAPTIONS:
        return report(path, caption=f"captions/{CAPTIONS[name]}.rst", category="{analysis}")
    if name.endswith(".svg"):
        return report(path, caption="captions/figure.rst", category="{analysis}", subcategory=stage.name)
    return path


for stage in ALL_STAGES.values():

    rule:
        name:
            stage.name
        input:
            plan.targets(stage),

    # A rule has one list of outputs. Analyses that ask for other files get `run_pca_2`, and so on.
    for variant in plan.variants(stage):

        rule:
            name:
                variant.rule
            input:
                unpack(plan.inputs(stage.name)),
            output:
                [result(stage, name) for name in variant.outputs],
                receipt=touch(plan.receipt("{analysis}", stage.name)),
            log:
                f"<logs>/mvflow/{{analysis}}/{stage.name}.log",
            benchmark:
                f"<logs>/mvflow/{{analysis}}/{stage.name}.benchmark.tsv"
            wildcard_constraints:
                analysis=variant.pattern,
            priority: stage.priority
            conda:
                f"../envs/{stage.environment}.yaml"
            threads: plan.threads(stage)
            resources:
                mem_mb=memory_mb,
                runtime=minutes,
            params:
                *plan.params(stage.name),
                command=plan.command(stage.name),
            shell:
                "{params.command:q} {log:q}"
