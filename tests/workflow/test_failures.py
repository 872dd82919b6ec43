"""What the terminal says when a run, or one method, cannot go on."""

import gzip
from pathlib import Path

import pytest

from mvflow.stages.results import Results
from mvflow.stats.core.diagnosis import check_size, within
from mvflow.terminal.notes import note_lines
from tests.workflow.commands import contents, last_line, mvflow, snakemake, stages_run, summary


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "There is no file absent.csv"),
        (["birds.csv", "--group", "specie"], "Did you mean 'species'?"),
        (["config.yaml", "--set", "selection.force=bil_len"], "'selection.force' of analysis 'birds'"),
        (["config.yaml", "--set", "transforms.bodymass=log"], "Did you mean 'body_mass'?"),
        (["config.yaml", "--set", "missing.bodymass=0"], "Did you mean 'body_mass'?"),
        (["config.yaml", "--set", "pca.scal=true"], "Did you mean 'scale'?"),
        (["config.yaml", "--set", "scale"], "KEY=VALUE"),
        (["config.yaml", "--new-data", "absent.csv"], "'new_data' of analysis 'birds': There is no file"),
        (["config.yaml", "pcaa"], "Did you mean 'pca'?"),
        (["birds.csv", "selection"], "it needs a 'group' column"),
        (["birds.csv", "--out", "config.yaml"], "--out takes a folder"),
    ],
)
def test_a_mistake_stops_the_run_before_any_job(fresh, arguments, cause):
    before = contents(fresh)
    terminal = mvflow("run", *arguments, cwd=fresh, status=1)
    assert cause in last_line(terminal)
    assert len(terminal.splitlines()) == 1
    assert contents(fresh) == before


@pytest.mark.parametrize(
    ("setting", "cause"),
    [("gruop: species", "Did you mean 'group'?"), ("regions: {ellipse: [bill_len, bil_dep]}", "'bill_dep'?")],
)
def test_a_mistake_in_any_analysis_stops_snakemake_before_any_job(fresh, setting, cause):
    (fresh / "packed.csv.gz").write_bytes(gzip.compress((fresh / "birds.csv").read_bytes()))
    with (fresh / "config.yaml").open("a") as file:
        file.write(f"  second:\n    data: packed.csv.gz\n    {setting}\n")
    terminal = snakemake("--configfile=config.yaml", cwd=fresh, status=1)
    assert cause in last_line(terminal)
    assert stages_run(terminal) == set()


def test_a_bad_cell_is_the_last_thing_on_the_terminal_and_other_analyses_finish(fresh):
    (fresh / "bad.csv").write_text((fresh / "birds.csv").read_text().replace("39.5", "39..5", 1))
    with (fresh / "config.yaml").open("a") as file:
        file.write("  bad: {data: bad.csv}\n")
    for terminal in (
        mvflow("run", "config.yaml", "clean", cwd=fresh, status=1),
        snakemake("clean", "--configfile=config.yaml", cwd=fresh, status=1),
    ):
        assert all(part in last_line(terminal) for part in ("bad", "row 2", "bill_len", "39..5"))
    assert (fresh / "results/birds/clean/stage.json").exists()
    assert contents(fresh / "results/bad") == {}

    (fresh / "bad.csv").write_text((fresh / "birds.csv").read_text())
    assert "Error" not in mvflow("run", "config.yaml", "clean", cwd=fresh)


def test_a_method_that_cannot_apply_is_named_and_the_rest_runs(fresh):
    header, *rows = (fresh / "birds.csv").read_text().splitlines()
    rings = [f"{row},{5 if 'Gentoo' in row else i % 7}" for i, row in enumerate(rows)]
    (fresh / "rings.csv").write_text("\n".join([f"{header},rings", *rings]))
    terminal = mvflow("run", "rings.csv", "--group", "Species", "--set", "selection=false", cwd=fresh)
    found = summary(fresh / "results/rings")
    assert "lda" in found["discriminant"]
    assert "qda" not in found["discriminant"]
    assert any(all(word in line for word in ("QDA", "Gentoo", "rings", "exclude")) for line in terminal.splitlines())
    assert last_line(terminal).endswith("results/rings/report.html")


def test_small_groups_share_a_line_that_names_them_all():
    out = Results("robust", Path())
    for group, rows in {"a": 3, "b": 4, "c": 5}.items():
        with out.attempt("the robust fit"), within(f"In group '{group}'", group):
            check_size(rows, variables=9, spare=1)
    out.unavailable("the classical fit", "In group 'd': 'x' is constant. Leave out 'x'.")
    small, constant = note_lines(out.notes)
    assert small.startswith("Unavailable: the robust fit. The sample size is too small in 'a', 'b' and 'c'. Use fewer")
    assert constant == "Unavailable: the classical fit. In group 'd': 'x' is constant. Leave out 'x'."


def test_an_analysis_with_no_result_at_all_fails(tmp_path):
    (tmp_path / "tiny.csv").write_text("a,g\nu,x\nv,x\nu,y\nv,y\nu,x\nv,y\n")
    terminal = mvflow(
        "run", "tiny.csv", "--group=g", "--categories=a", "--set=discriminant=false", cwd=tmp_path, status=1
    )
    assert "only categories" in terminal[terminal.index("Nothing could be computed") :]
    assert not (tmp_path / "results/tiny/report.html").exists()
