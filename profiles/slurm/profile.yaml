# Sends each job to Slurm. Needs snakemake-executor-plugin-slurm and a file system that the nodes share.
executor: slurm
jobs: 100
latency-wait: 60
retries: 1 # the second attempt asks for twice the memory and time
scheduler: greedy
keep-going: true
rerun-incomplete: true
nolock: true # mvflow locks the results folder itself
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
