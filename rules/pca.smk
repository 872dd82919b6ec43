rule pca:
    input:
        plan.targets("pca"),


rule run_pca:
    """Finds classical and robust principal components."""
    input:
        clean="<results>/{analysis}/clean/stage.json",
        robust="<results>/{analysis}/robust/stage.json",
    output:
        "<results>/{analysis}/pca/stage.json",
    log:
        "<logs>/mvflow/{analysis}/pca.log",
    benchmark:
        "<logs>/mvflow/{analysis}/pca.benchmark.tsv"
    conda:
        "../envs/mvflow.yaml"
    threads: plan.threads()
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("pca"),
    script:
        "job.py"
