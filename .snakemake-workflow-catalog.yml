# How the Snakemake workflow catalog describes this workflow.
usage:
  mandatory-flags:
    desc: mvflow must be installed beside Snakemake (`pip install .` in a clone). No flag is required. The default config runs the bundled examples.
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
