rule report:
    input:
        plan.targets("report"),


rule run_report:
    """Writes the page, the summary and the resolved config."""
    input:
        unpack(plan.finished_stages),
    output:
        report(
            "<results>/{analysis}/report.html",
            caption="captions/report.rst",
            category="{analysis}",
        ),
        report(
            "<results>/{analysis}/summary.json",
            caption="captions/summary.rst",
            category="{analysis}",
        ),
        report(
            "<results>/{analysis}/config.yaml",
            caption="captions/config.rst",
            category="{analysis}",
        ),
    log:
        "<logs>/mvflow/{analysis}/report.log",
    benchmark:
        "<logs>/mvflow/{analysis}/report.benchmark.tsv"
    conda:
        "../envs/mvflow.yaml"
    threads: 1
    resources:
        mem_mb=memory_mb,
        runtime=minutes,
    params:
        job=plan.job("report"),
    script:
        "job.py"
