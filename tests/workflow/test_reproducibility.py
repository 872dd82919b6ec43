import hashlib
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.workflow.commands import PENGUINS, differing, flattened, mvflow, summary

FORMAT_1 = Path(__file__).parent / "format1"
# The first release flagged outliers by the robust distance, and its folds depended on the groups' names.
BY_THE_SCREEN = ("flagged", "share", "expected_share")
BY_THE_FOLDS = ("kfold", "nested", "nested_weighted")


def test_an_analysis_stores_its_provenance(reference):
    recorded = flattened(summary(reference / "birds")["provenance"])
    assert hashlib.sha256(PENGUINS.read_bytes()).hexdigest() in recorded.values()
    assert recorded["seed",] == 1
    assert {np.__version__, pd.__version__} <= set(recorded.values())


def test_the_stored_config_gives_the_same_bytes_in_another_folder_on_one_core(reference, tmp_path):
    mvflow("run", reference / "birds/config.yaml", "--out", "deeper/again", "--cores=1", cwd=tmp_path)
    assert differing(tmp_path / "deeper/again", reference) == ["birds/config.yaml"]  # its path to the table


def test_jobs_that_share_a_worker_leave_nothing_to_each_other(fresh, reference):
    config = (fresh / "config.yaml").read_text()
    (fresh / "config.yaml").write_text(config + "  islands:\n    data: birds.csv\n    group: island\n")
    mvflow("run", "config.yaml", "--cores=1", cwd=fresh)
    assert differing(fresh / "results/birds", reference / "birds") == ["report.html"]  # its link to the index
    logs = list((fresh / "results/.mvflow/logs").rglob("*.log"))
    assert {log.read_text().count("finished in") for log in logs} == {1}


def test_more_threads_give_the_same_classes_subsets_and_supports(tmp_path):
    random = np.random.default_rng(5)
    groups = random.integers(3, size=45_000)
    table = pd.DataFrame(random.standard_t(5, (len(groups), 12)) + np.outer(groups, np.linspace(0, 1, 12)))
    table.add_prefix("x").assign(group=groups).to_parquet(tmp_path / "tall.parquet")
    settings = ["selection.rules=lda", "selection.directions=forward", "selection.nested=false"]
    settings += ["discriminant.rules=[lda, robust_qda]", "discriminant.schemes=loo"]
    for cores in (1, 3):
        options = [f"--out={cores}", f"--cores={cores}", "--group=group", *(f"--set={s}" for s in settings)]
        terminal = mvflow("run", "tall.parquet", "robust", "selection", "--verbose", *options, cwd=tmp_path)
        assert ("threads: 3" in terminal) == (cores == 3)
    names = [path.relative_to(tmp_path / "1") for path in (tmp_path / "1").rglob("*.csv")]
    assert {"distances.csv", "predictions.csv", "paths.csv"} <= {name.name for name in names}
    for name in names:  # text, flags and counts must be equal
        if (tmp_path / "1" / name).read_bytes() == (tmp_path / "3" / name).read_bytes():  # also an empty table
            continue
        one, three = (pd.read_csv(tmp_path / cores / name) for cores in "13")
        pd.testing.assert_frame_equal(one, three, rtol=1e-10, atol=1e-12)


def test_a_config_of_format_1_still_gives_its_summary(tmp_path):
    shutil.copy(FORMAT_1 / "config.yaml", tmp_path)
    shutil.copy(PENGUINS, tmp_path)
    mvflow("run", "config.yaml", cwd=tmp_path)
    stored, now = summary(FORMAT_1), flattened(summary(tmp_path / "results/penguins"))
    # Wording and versions may change, and keys may be added.
    kept = flattened({key: value for key, value in stored.items() if key not in ("notes", "provenance")})
    for path, value in kept.items():
        if path[-1] in BY_THE_SCREEN or path[-1] in BY_THE_FOLDS:
            assert type(now[path]) is type(value), path
            continue
        assert now[path] == (pytest.approx(value, rel=1e-8) if isinstance(value, float) else value), path


def test_a_model_of_format_1_still_classifies(tmp_path):
    mvflow("predict", FORMAT_1 / "lda.json", PENGUINS, "--out", "classes.csv", cwd=tmp_path)
    found = pd.read_csv(tmp_path / "classes.csv")

    # LDA with equal priors, written out, on the variables and the transform of the stored config.
    table = pd.read_csv(PENGUINS)
    x = table.select_dtypes("number").assign(body_mass=np.log(table["body_mass"])).dropna()
    means = x.groupby(table["species"]).mean()
    within = x - x.groupby(table["species"]).transform("mean")
    inverse = np.linalg.inv(within.T @ within / (len(x) - len(means)))
    density = pd.DataFrame(
        {name: np.exp(-((x - m) @ inverse * (x - m).to_numpy()).sum(axis=1) / 2) for name, m in means.iterrows()}
    )
    assert found["incomplete"].tolist() == (~table.index.isin(x.index)).tolist()
    assert found.loc[x.index, "predicted"].tolist() == density.idxmax(axis=1).tolist()
    posterior = found.loc[x.index].filter(like="posterior_")
    np.testing.assert_allclose(posterior, density.div(density.sum(axis=1), axis=0), atol=1e-10)
