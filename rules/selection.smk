rule selection:
    input:
        plan.targets("selection"),


rule run_selection:
    """Selects variables and estimates the nested error."""
    input:
        unpack(plan.new_data),
        clean="<results>/{analysis}/clean/stage.json",
        robust="<results>/{analysis}/robust/stage.json",
        discriminant="<results>/{analysis}/discriminant/stage.json",
    output:
        "<results>/{analysis}/selection/stage.json",
    log:
        "<logs>/mvflow/{analysis}/selection.log",
    benchmark:
        "<logs>/mvflow/{analysis}/selection.benchmark.tsv"
    priority: 2
    conda:
        "../envs/mvflow.yaml"
    threads: plan.threads(all_from_mb=0.5)  # the longest stage, and its folds run in parallel
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("selection"),
    script:
        "job.py"
