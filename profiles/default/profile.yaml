# Snakemake reads these options by itself when it runs this Snakefile.
scheduler: greedy # follows the rules' priorities without starting a solver for each job
keep-going: true # one failed analysis does not stop the others
rerun-incomplete: true
nolock: true # mvflow locks the results folder itself, with a lock that a killed run cannot leave behind
