rule discriminant:
    input:
        plan.targets("discriminant"),


rule run_discriminant:
    """Fits classification rules, estimates their errors and classifies new rows."""
    input:
        unpack(plan.new_data),
        clean="<results>/{analysis}/clean/stage.json",
        robust="<results>/{analysis}/robust/stage.json",
    output:
        "<results>/{analysis}/discriminant/stage.json",
    log:
        "<logs>/mvflow/{analysis}/discriminant.log",
    benchmark:
        "<logs>/mvflow/{analysis}/discriminant.benchmark.tsv"
    priority: 3
    conda:
        "../envs/mvflow.yaml"
    threads: plan.threads()
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("discriminant"),
    script:
        "job.py"
