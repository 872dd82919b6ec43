"""Whole runs, through `mvflow` and `snakemake`."""

import json
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import csv

import mvflow
from benchmarks.measure import duration, header, line, measure
from benchmarks.shapes import SHAPES
from benchmarks.tables import grouped
from mvflow.stats.core.sample import as_sample
from mvflow.stats.validation.folds import Scheme
from tests.datasets import load_xy

ROOT = Path(__file__).resolve().parents[1]
CORES = str(len(os.sched_getaffinity(0)))


def small() -> bool:
    def snakemake(results: str) -> None:
        call("snakemake", "-s", mvflow.SNAKEFILE, "-c", CORES, "-d", results, "--configfile", "one.yaml")

    with scratch(*grouped(200, 6, 2)) as folder:
        blocks = {"x": ["v0", "v1", "v2"], "y": ["v3", "v4", "v5"]}
        analysis = {"data": str(folder / "table.csv"), "group": "group", "cca": blocks}
        Path("one.yaml").write_text(json.dumps({"analyses": {"a": analysis}}))
        Path("many.yaml").write_text(json.dumps({"analyses": {f"a{i}": analysis for i in range(100)}}))
        model = "done/a/discriminant/models/lda.json"
        mvflow_run("one.yaml", "done")  # so that the rows with nothing to do find their results
        snakemake("finished")
        _header("run")
        for name, goal, enough, run in [
            ("`mvflow run`, 200 × 6, every stage", 6, 10, lambda: mvflow_run("one.yaml", mkdtemp(dir=folder))),
            ("the same with nothing to do", 2, 3, lambda: mvflow_run("one.yaml", "done")),
            ("`snakemake`, 200 × 6, every stage", 9, 10, lambda: snakemake(mkdtemp(dir=folder))),
            ("the same with nothing to do", 2, 3, lambda: snakemake("finished")),
            ("`mvflow predict`, 200 rows", None, 0, lambda: call("mvflow", "predict", model, "table.csv")),
            ("100 such analyses in one config", 200, 0, lambda: mvflow_run("many.yaml", "many")),
            ("the same with nothing to do", None, 0, lambda: mvflow_run("many.yaml", "many")),
        ]:
            line(name, *_against_goal(measure(run, enough).seconds, goal))
    return True


def shapes(only: Sequence[str] = ()) -> bool:
    """The default run on tables of under 5 MB: all, or those whose names hold one of the texts `only`."""
    _header("table", "CSV", "results")
    for name, make in SHAPES.items():
        if only and not any(text in name for text in only):
            continue
        x, g, settings = make()
        with scratch(x, g) as folder:
            analysis = {"data": str(folder / "table.csv"), "group": "group", **settings}
            Path("one.yaml").write_text(json.dumps({"analyses": {"a": analysis}}))
            seconds = measure(lambda: mvflow_run("one.yaml", "out"), enough=0).seconds
            sizes = _megabytes([Path("table.csv")]), _megabytes(Path("out").rglob("*"))
        line(name, f"{sizes[0]:.1f} MB", f"{sizes[1]:.0f} MB", *_against_goal(seconds, 60))
    return True


def satellite() -> bool:
    x, g = load_xy("satellite")
    with scratch(x, g):
        folds = pd.DataFrame(0, x.index, ["kfold", "holdout"])
        for scheme in folds:
            for fold, split in enumerate(Scheme(scheme).splits(as_sample(x, g)), start=1):
                folds.loc[split.test.rows, scheme] = fold
        folds.to_csv("folds.csv", index=False)
        ours = measure(lambda: mvflow_run("table.csv", "out", "--group", "group"), enough=0).seconds
        script = "Rscript", ROOT / "benchmarks" / "analysis.R", ROOT, "table.csv", "folds.csv", "r.csv"
        # R forks a worker for each core, so more BLAS threads would only slow it.
        theirs = measure(lambda: call("env", "OPENBLAS_NUM_THREADS=1", *script), enough=0).seconds
        summary = json.loads(Path("out/table/summary.json").read_text())
        gaps = []
        for name, rate in pd.read_csv("r.csv").itertuples(index=False):
            what, rule = name.split(".")
            nested = what in ("forward", "backward")
            mine = summary["selection"][rule][what]["nested"] if nested else summary["discriminant"][rule][what]
            gaps.append(abs(rate - mine))
    header("`mvflow run`", "R script", "ratio", "goal", f"largest difference in {len(gaps)} error rates")
    line(duration(ours), duration(theirs), f"{theirs / ours:.0f}×", "20×", f"{max(gaps):.1g}")
    return max(gaps) < 1e-9


def large() -> bool:
    totals, jobs = {}, {}
    for rows in (200, 100_000, 1_000_000):
        with scratch(*grouped(rows, 20, 4)):
            totals[rows] = measure(lambda: mvflow_run("table.csv", "out", "--group", "group"), enough=0).seconds
            logs = sorted(Path("out").rglob("table/*.log"), key=lambda log: log.stat().st_mtime)
            jobs[rows] = {log.stem: _seconds_and_peak(log) for log in logs}
    header("job", *(f"{rows:,} × 20" for rows in totals), "peak ÷ the 160 MB matrix (goal 5×)")
    for stage in jobs[1_000_000]:
        costs = [jobs[rows][stage] for rows in totals]
        matrices = max(costs[-1][1] - costs[0][1], 0) * 2**20 / 160e6
        cells = [f"{duration(seconds)}, {peak:.0f} MB" for seconds, peak in costs]
        line(stage, *cells, f"{matrices:.1f}× MISSED" if matrices > 5 else f"{matrices:.1f}×")
    line("whole run", *map(duration, totals.values()), "")
    print()
    _header("run")
    line("1,000,000 × 20, 4 groups", *_against_goal(totals[1_000_000], 100))
    return True


def _seconds_and_peak(log: Path) -> tuple[float, float]:
    seconds, peak = re.findall(r"finished in (\S+) s, with a peak of (\d+) MB", log.read_text())[-1]
    return float(seconds), float(peak)


@cache
def _start_up() -> float:
    """S, the unit of every goal, since it grows with a machine's slowness as a run does."""
    return measure(lambda: call("snakemake", "--version"), enough=5).seconds


def _header(*titles: str) -> None:
    print(f"S, the time of `snakemake --version`, is {duration(_start_up())}.\n")
    header(*titles, "time", "in S", "goal")


def _against_goal(seconds: float, goal: float | None) -> tuple[str, str, str]:
    ratio = seconds / _start_up()
    verdict = "" if goal is None else f"{goal} MISSED" if ratio > goal else f"{goal}"
    return duration(seconds), f"{ratio:.1f}", verdict


def _megabytes(paths: Iterable[Path]) -> float:
    return sum(path.stat().st_size for path in paths) / 1e6


@contextmanager
def scratch(x: pd.DataFrame, g: pd.Series) -> Iterator[Path]:
    """Work in a new folder that holds the table as table.csv."""
    with TemporaryDirectory() as folder, chdir(folder):
        csv.write_csv(pyarrow.Table.from_pandas(np.round(x, 6).assign(group=g)), "table.csv")
        yield Path(folder)


def mvflow_run(source: str, out: str, *options: str) -> None:
    call("mvflow", "run", source, "--out", out, *options)


def call(*command: object) -> None:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
