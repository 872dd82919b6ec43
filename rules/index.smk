rule index:
    """Writes a page that links to every analysis's report."""
    input:
        unpack(plan.inputs("index")),
    output:
        plan.result("", "index", "index.html"),
        receipt=touch(plan.receipt("", "index")),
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
        *plan.params("index"),
        command=plan.command("index"),
    shell:
        "{params.command:q} {log:q}"
