# What the tests and benchmarks need from conda-forge, on top of r.yaml.
channels:
  - conda-forge
dependencies:
  - libblas=3.11.0=*openblas
  - r-data.table=1.18.6.1
  - r-haven=2.5.5
  - r-mclust=6.1.3
  - r-mlbench=2.1_8
  - r-proc=1.19.1
  - r-psych=2.6.1
