"""Time mvflow beside its peers. Run it as `python envs/bootstrap.py run python -m benchmarks [SUITE ...]`."""

import argparse
import os
import platform
import sys

from benchmarks import features, library, runs

SUITES = {
    "library": library.main,
    "small": runs.small,
    "satellite": runs.satellite,
    "large": runs.large,
    "features": features.main,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suites", nargs="*", choices=SUITES, metavar="SUITE", help=f"{', '.join(SUITES)}; all by default")
print(f"{platform.platform()}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}")
agreed = []
for name in parser.parse_args().suites or SUITES:
    print(f"\n## {name}\n")
    agreed.append(SUITES[name]())
sys.exit(None if all(agreed) else "Some answers differ from a peer's.")
