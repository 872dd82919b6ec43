rule coverage:
    input:
        plan.targets("coverage"),


rule run_coverage:
    """Simulates how often each kind of region holds a future row."""
    input:
        clean="<results>/{analysis}/clean/stage.json",
    output:
        "<results>/{analysis}/coverage/stage.json",
    log:
        "<logs>/mvflow/{analysis}/coverage.log",
    benchmark:
        "<logs>/mvflow/{analysis}/coverage.benchmark.tsv"
    conda:
        "../envs/mvflow.yaml"
    threads: plan.threads()
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("coverage"),
    script:
        "job.py"
