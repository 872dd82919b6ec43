"""The bundled examples' results do not change unnoticed. After a deliberate change, pass --force-regen."""

import json
import subprocess
import sys

import pandas as pd
import pytest

from tests.datasets import ROOT, load_xy
from tests.parity.snapshots import stored_answers

EXAMPLES = ["banknote", "penguins"]


@pytest.fixture(scope="module")
def summaries(tmp_path_factory):
    out = tmp_path_factory.mktemp("examples")
    command = [sys.executable, "-m", "mvflow", "run", ROOT / "config" / "config.yaml", "--out", out]
    done = subprocess.run(command, cwd=out, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {name: json.loads((out / name / "summary.json").read_bytes()) for name in EXAMPLES}


def leaves(value, path=""):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(child, f"{path}/{key}")
    else:
        yield path, value


@pytest.mark.parametrize("name", EXAMPLES)
def test_summary(summaries, name, data_regression, dataframe_regression):
    # Versions, advice and the wording of findings and notes are free to change.
    notes = [note["subject"] for note in summaries[name]["notes"] if note["kind"] == "unavailable"]
    values = dict(leaves(summaries[name] | {"provenance": {}, "findings": [], "notes": notes}))
    numbers = {path: value for path, value in values.items() if isinstance(value, float)}
    data_regression.check({path: values[path] for path in values.keys() - numbers.keys()}, basename=name)
    table = pd.DataFrame(sorted(numbers.items()), columns=["path", "value"])
    dataframe_regression.check(table, basename=name, default_tolerance={"rtol": 1e-10, "atol": 1e-12})


@pytest.mark.parametrize("name", EXAMPLES)
def test_summary_has_r_answers(summaries, name):
    summary = summaries[name]
    for label, estimator in [("classical", "classical"), ("robust", "rmvn")]:
        sdev = stored_answers(name, f"pca {estimator} correlation")["sdev"]
        assert summary["pca"][label]["sdev"] == pytest.approx(sdev, rel=1e-10)
        half = len(sdev) // 2
        correlations = stored_answers(name, f"cca {estimator} {half}+{half}")["correlations"]
        assert summary["cca"][label]["correlations"] == pytest.approx(correlations, abs=1e-10)
    actual = pd.factorize(load_xy(name)[1], sort=True)[0] + 1
    for rule in ("lda", "qda"):
        in_r = stored_answers(name, f"{rule} equal")
        assert summary["discriminant"][rule]["apparent"] == pytest.approx((in_r["classes"] != actual).mean())
        assert summary["discriminant"][rule]["loo"] == pytest.approx((in_r["loo_classes"] != actual).mean())
