"""The script of every rule."""

import sys
from importlib.util import module_from_spec, spec_from_file_location

# Load the mvflow that planned the job. Adding its folder to sys.path would put the host's NumPy before a
# conda environment's.
spec = spec_from_file_location("mvflow", snakemake.params.job["library"])  # noqa: F821
sys.modules["mvflow"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["mvflow"])

from mvflow.runs.job import main  # noqa: E402

sys.exit(main(snakemake))  # noqa: F821
