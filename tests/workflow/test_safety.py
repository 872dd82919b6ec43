"""The user's files, killed runs and runs at the same time."""

import os
import signal
import time

import pytest

from mvflow.runs.ledger import Ledger
from tests.workflow.commands import (
    ONLY_PCA,
    ROOT,
    contents,
    differing,
    finish,
    last_line,
    mvflow,
    snakemake,
    stages_run,
    start,
    summary,
)

COMMANDS = {
    "mvflow": ["mvflow", "run", "config.yaml"],
    "snakemake": ["snakemake", f"--snakefile={ROOT / 'Snakefile'}", "--cores=2", "--configfile=config.yaml"],
}


def put(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("mvflow", "birds/config.yaml"),
        ("mvflow", "birds/pca"),
        ("mvflow", "birds/clean/columns.csv"),
        ("snakemake", "birds/report.html"),
        ("snakemake", "birds/robust/stage.json"),
    ],
)
def test_a_users_file_in_the_place_of_a_result_stops_the_run(fresh, command, name):
    put(fresh / "results" / name)
    terminal = finish(start(*COMMANDS[command], cwd=fresh), status=1)
    assert f"did not write {fresh / 'results' / name}" in last_line(terminal)
    assert contents(fresh / "results") == {name: b"mine"}


def test_a_users_index_page_is_not_replaced(fresh):
    put(fresh / "results/index.html")
    terminal = mvflow("run", ROOT / "config/config.yaml", cwd=fresh, status=1)
    assert "index.html" in last_line(terminal)
    assert contents(fresh / "results") == {"index.html": b"mine"}


def test_results_can_go_among_the_users_files(fresh):
    for name in (
        "index.html",
        "logs/birds/clean.log",
        "birds/notes.txt",
        "birds/pca/mine.csv",
        "birds/cca/x.csv",
    ):
        put(fresh / name)
    before = contents(fresh)
    mvflow("run", "config.yaml", "--out", ".", *ONLY_PCA, cwd=fresh)
    assert before.items() < contents(fresh).items()


def test_a_result_cannot_be_the_table_of_its_own_analysis(finished, reference):
    terminal = mvflow("run", "config.yaml", "--new-data", "results/birds/robust/centers.csv", cwd=finished, status=1)
    assert "would be replaced" in last_line(terminal)
    assert differing(finished / "results", reference) == []


@pytest.mark.parametrize(("command", "kill"), [("mvflow", os.kill), ("snakemake", os.killpg)])
def test_the_same_command_finishes_a_killed_run(fresh, reference, command, kill):
    """`os.kill` leaves the jobs running."""
    process = start(*COMMANDS[command], cwd=fresh, start_new_session=True)
    while not any(fresh.glob("results/birds/.mvflow/discriminant.draft/*")):
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.005)
    kill(process.pid, signal.SIGKILL)
    process.wait()
    assert not (fresh / "results/birds/report.html").exists()

    rerun = stages_run(finish(start(*COMMANDS[command], cwd=fresh)))
    process.communicate()
    assert "report" in rerun
    assert "clean" not in rerun
    assert differing(fresh / "results", reference) == []


def test_an_interrupted_run_says_so(fresh):
    def heed_interrupts():  # a test run in the background ignores them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = start(*COMMANDS["mvflow"], cwd=fresh, start_new_session=True, preexec_fn=heed_interrupts)
    while not (fresh / "results/birds/.mvflow/robust.draft").exists():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGINT)
    assert last_line(finish(process, status=130)).startswith("Stopped.")


def test_a_job_killed_while_its_files_are_moved_into_place_is_unfinished(tmp_path):
    ledger = Ledger(tmp_path, "pca")
    ledger.start_draft()
    put(ledger.draft / "first.csv")
    with pytest.raises(FileNotFoundError):
        ledger.publish(["first.csv", "second.csv"], [], recipe="r", signatures={})
    found = Ledger(tmp_path, "pca")
    assert not found.is_current("r", {})
    found.clear()
    assert contents(tmp_path) == {}


def test_two_runs_at_once_take_turns(fresh, reference):
    first = start("mvflow", "run", "config.yaml", "--exclude", "bill_len", *ONLY_PCA, cwd=fresh)
    assert "clean" in first.stdout.readline()
    second = snakemake("--configfile=config.yaml", cwd=fresh)
    assert "report.html" in finish(first)
    assert "Waiting for another run" in second
    assert "bill_len" in summary(fresh / "results/birds")["variables"]
    assert differing(fresh / "results", reference) == []
