"""Between Snakemake and the stages. `plan` and `rules` serve the Snakefile, and `job` runs one stage."""
