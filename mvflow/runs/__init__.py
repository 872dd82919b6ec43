"""What Snakemake is told about each analysis: the files, params and resources of its rules."""
