"""The script of every rule."""

import sys
from importlib.util import module_from_spec, spec_from_file_location

job = snakemake.params.job | {"log": snakemake.log[0]}  # noqa: F821

# Load the mvflow that planned the job. Adding its folder to sys.path would put the host's NumPy before a
# conda environment's.
spec = spec_from_file_location("mvflow", job["library"])
sys.modules["mvflow"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["mvflow"])

if job["server"] and snakemake.threads == 1:  # noqa: F821
    from mvflow.runs.server import submit

    sys.exit(submit(job))
else:
    from mvflow.runs.job import main

    sys.exit(main(job))
