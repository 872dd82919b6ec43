rule clean:
    input:
        plan.targets("clean"),


rule run_clean:
    """Reads the table, gives each column a role and drops incomplete rows."""
    input:
        unpack(plan.table),
    output:
        "<results>/{analysis}/clean/stage.json",
    log:
        "<logs>/mvflow/{analysis}/clean.log",
    benchmark:
        "<logs>/mvflow/{analysis}/clean.benchmark.tsv"
    conda:
        "../envs/mvflow.yaml"
    threads: plan.threads()
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("clean"),
    script:
        "job.py"
