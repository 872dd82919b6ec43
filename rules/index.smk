from mvflow.runs.rules import Rules
from mvflow.stages.index import STAGE as INDEX

index_rules = Rules(plan, INDEX)


rule index:
    """Writes a page that links to every analysis's report."""
    input:
        unpack(index_rules.inputs),
    output:
        index_rules.output("index.html"),
        receipt=str(index_rules.pattern.receipt_file),
    log:
        "<logs>/mvflow/index.log",
    benchmark:
        "<logs>/mvflow/index.benchmark.tsv"
    conda:
        "../envs/mvflow.yaml"
    threads: 1
    resources:
        mem_mb=600,
        runtime=60,
    params:
        *index_rules.params(),
        command=index_rules.command,
    shell:
        "{params.command:q} {log:q} >&2 2>{log:q}"
