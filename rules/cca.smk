rule cca:
    input:
        plan.targets("cca"),


rule run_cca:
    """Finds classical and robust canonical correlations."""
    input:
        clean="<results>/{analysis}/clean/stage.json",
        robust="<results>/{analysis}/robust/stage.json",
    output:
        "<results>/{analysis}/cca/stage.json",
    log:
        "<logs>/mvflow/{analysis}/cca.log",
    benchmark:
        "<logs>/mvflow/{analysis}/cca.benchmark.tsv"
    conda:
        "../envs/mvflow.yaml"
    threads: plan.threads()
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("cca"),
    script:
        "job.py"
