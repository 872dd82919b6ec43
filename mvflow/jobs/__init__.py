"""What happens in a job's own process. Nothing here imports Snakemake, which a conda environment lacks."""
