rule index:
    """Writes a page that links to every analysis's report."""
    input:
        plan.reports,
    output:
        "<results>/index.html",
    log:
        "<logs>/mvflow/index.log",
    benchmark:
        "<logs>/mvflow/index.benchmark.tsv"
    conda:
        "../envs/mvflow.yaml"
    threads: 1
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("index"),
    script:
        "job.py"
