"""Between Snakemake and the stages. `plan` gives the rules their files and params, and `job` runs one stage."""
