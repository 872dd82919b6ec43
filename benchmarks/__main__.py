"""Measure mvflow beside its peers. Run it as `python envs/bootstrap.py run python -m benchmarks [NAME ...]`."""

import argparse
import os
import platform
import sys
from pathlib import Path

from benchmarks import features, runs
from benchmarks.accuracy import suite as accuracy
from benchmarks.accuracy.tables import DEFAULT_LIST
from benchmarks.library import suite as library

# Each returns whether mvflow's answers agree with its peers', or meet their accuracy targets.
SUITES = {
    "library": lambda: library.main(scale=options.scale),
    "small": runs.small,
    "shapes": lambda: runs.shapes(options.only),
    "satellite": runs.satellite,
    "large": runs.large,
    "features": lambda: features.main(options.only, options.scale),
    "accuracy": lambda: accuracy.main(options.tables),
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument(
    "names",
    nargs="*",
    choices=[*SUITES, *library.ROWS],
    metavar="NAME",
    help=f"a suite ({', '.join(SUITES)}) or a row of library ({', '.join(library.ROWS)}); every suite by default",
)
parser.add_argument("--scale", type=float, default=1, help="multiplies the size of library's and features' big tables")
parser.add_argument("--only", nargs="+", default=[], metavar="TEXT", help="time only features or shapes so named")
parser.add_argument("--tables", type=Path, default=DEFAULT_LIST, metavar="CSV", help="the list of tables for accuracy")
options = parser.parse_args()

print(f"{platform.platform()}, {len(os.sched_getaffinity(0))} cores, Python {platform.python_version()}")
agreed = []
if rows := [name for name in options.names if name in library.ROWS]:
    agreed.append(library.main(rows, options.scale))
for name in options.names or SUITES:
    if name in SUITES:
        print(f"\n## {name}\n")
        agreed.append(SUITES[name]())
sys.exit(None if all(agreed) else "Some answers differ from a peer's, or miss an accuracy target.")
