rule parity:
    input:
        plan.targets("parity"),


rule run_parity:
    """Fits the cleaned table in R, and fails on a mismatch."""
    input:
        clean="<results>/{analysis}/clean/stage.json",
    output:
        "<results>/{analysis}/parity/stage.json",
    log:
        "<logs>/mvflow/{analysis}/parity.log",
    benchmark:
        "<logs>/mvflow/{analysis}/parity.benchmark.tsv"
    conda:
        "../envs/r.yaml"
    threads: plan.threads()
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("parity"),
    script:
        "job.py"
