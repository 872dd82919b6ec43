# What the rules need under `--sdm conda`. mvflow itself and Snakemake come from the host.
channels:
  - conda-forge
dependencies:
  - python=3.15.1
  - pip=26.2.1
  - pip:
      - chardet==7.9.0
      - clevercsv==0.8.5
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - narwhals==2.31.0
      - numpy==2.6.0
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pyreadstat==1.3.9
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - rdata==1.1.0
      - scipy==1.18.1
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
