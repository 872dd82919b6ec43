rule regions:
    input:
        plan.targets("regions"),


rule run_regions:
    """Fits prediction regions and measures their coverage on held-out rows."""
    input:
        clean="<results>/{analysis}/clean/stage.json",
        robust="<results>/{analysis}/robust/stage.json",
    output:
        "<results>/{analysis}/regions/stage.json",
    log:
        "<logs>/mvflow/{analysis}/regions.log",
    benchmark:
        "<logs>/mvflow/{analysis}/regions.benchmark.tsv"
    conda:
        "../envs/mvflow.yaml"
    threads: plan.threads()
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("regions"),
    script:
        "job.py"
