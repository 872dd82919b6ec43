# What the parity rule needs. A conda file cannot include another, so the pins shared with mvflow.yaml are
# repeated here. If they ever differ, bootstrap.py cannot build the test environment.
channels:
  - conda-forge
dependencies:
  - python=3.15.1
  - pip=26.2.1
  - r-base=4.5.3 # conda-forge has these packages for no later R
  - r-logistf=1.26.1
  - r-mass=7.3_66
  - r-robustbase=0.99_7
  - r-rrcov=1.7_7
  - pip:
      - narwhals==2.31.0
      - numpy==2.6.0
      - pandas==3.1.2
      - pyarrow==27.0.0
      - rpy2==3.6.9
      - scipy==1.18.1
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
