"""What a job asks a cluster for."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from tests.workflow.commands import mvflow


def asked_mb(terminal, rule):
    return int(re.search(rf"rule {rule}:.*?mem_mb=(\d+)", terminal, re.S)[1])


def peak_mb(folder, stage):
    [log] = folder.glob(f"results/.mvflow/logs/mvflow/*/{stage}.log")
    return int(re.search(r"peak of (\d+) MB", log.read_text())[1])


def test_memory_follows_the_shape_of_a_packed_table_and_not_its_size(tmp_path):
    counts = np.random.default_rng(1).integers(0, 3, (600_000, 20))
    pd.DataFrame(counts).add_prefix("x").to_parquet(tmp_path / "counts.parquet")
    assert (tmp_path / "counts.parquet").stat().st_size < counts.nbytes / 20
    terminal = mvflow("run", "counts.parquet", "clean", "--verbose", cwd=tmp_path)
    assert peak_mb(tmp_path, "clean") < asked_mb(terminal, "run_clean") < 4 * peak_mb(tmp_path, "clean")


def test_a_retry_asks_for_more(fresh):
    (fresh / "bad.yaml").write_text(json.dumps({"analyses": {"a": {"data": "birds.csv", "group": "bill_len"}}}))
    terminal = mvflow("run", "bad.yaml", "clean", "--verbose", "--", "--retries=1", cwd=fresh, status=1)
    first, second = dict.fromkeys(re.findall(r"mem_mb=(\d+)", terminal))
    assert int(second) == pytest.approx(2 * int(first), abs=1)
