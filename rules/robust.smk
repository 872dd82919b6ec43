rule robust:
    input:
        plan.targets("robust"),


rule run_robust:
    """Estimates each group's centre and covariance, and flags outliers."""
    input:
        clean="<results>/{analysis}/clean/stage.json",
    output:
        "<results>/{analysis}/robust/stage.json",
    log:
        "<logs>/mvflow/{analysis}/robust.log",
    benchmark:
        "<logs>/mvflow/{analysis}/robust.benchmark.tsv"
    conda:
        "../envs/mvflow.yaml"
    threads: plan.threads()
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("robust"),
    script:
        "job.py"
