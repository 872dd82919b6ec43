"""Between Snakemake and the stages: planning the jobs, running one, and minding the results folder."""
