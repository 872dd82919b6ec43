"""What Snakemake is told about each analysis: the files, params and resources of its rules."""

CALLER = "mvflow_run"  # the key under which `mvflow run` adds to a config
