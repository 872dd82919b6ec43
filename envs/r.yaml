# What the parity rule needs. A conda file cannot include another, so the pins shared with mvflow.yaml are
# repeated here. If they ever differ, bootstrap.py cannot build the test environment.
channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - pip=26.2.1
  - r-base=4.5.3
  - r-logistf=1.26.1
  - r-mass=7.3_66
  - r-robustbase=0.99_7
  - r-rrcov=1.7_7
  - rpy2=3.6.8
  - pip:
      - narwhals==2.31.0
      - numpy==2.4.6
      - pandas==3.1.2
      - pyarrow==27.0.0
      - scipy==1.17.1
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
