"""The user's files, killed runs and runs at the same time."""

import errno
import os
import resource
import shutil
import signal
import time

import pytest

from mvflow import InputError
from mvflow.jobs.folder import claim
from tests.workflow.commands import (
    ONLY_PCA,
    ROOT,
    contents,
    differing,
    finish,
    last_line,
    mvflow,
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


def test_metadata_about_deleted_results_do_not_make_a_users_file_ours(finished):
    shutil.rmtree(finished / "results/birds")
    put(finished / "results/birds/config.yaml")
    assert "did not write" in mvflow("run", "config.yaml", cwd=finished, status=1)
    assert contents(finished / "results") == {"birds/config.yaml": b"mine"}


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


@pytest.mark.parametrize(("options", "stage"), [([], "robust"), (["--", "--set-threads=run_cca=2"], "cca")])
def test_an_interrupted_run_says_so(fresh, options, stage):
    def heed_interrupts():  # a test run in the background ignores them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = start(*COMMANDS["mvflow"], *options, cwd=fresh, start_new_session=True, preexec_fn=heed_interrupts)
    while not (fresh / f"results/birds/.mvflow/{stage}.draft").exists():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGINT)
    assert last_line(finish(process, status=130)).startswith("Stopped.")


def test_a_result_that_was_rewritten_at_the_same_size_is_made_again(finished, reference):
    figure = finished / "results/birds/pca/scree.svg"
    figure.write_bytes(figure.read_bytes()[::-1])
    assert stages_run(mvflow("run", "config.yaml", cwd=finished)) == {"pca", "report"}
    assert differing(finished / "results", reference) == []


def test_a_refused_run_keeps_every_result_and_is_refused_again(finished, reference):
    for _ in range(2):
        terminal = mvflow("run", "config.yaml", "--group", "bill_len", cwd=finished, status=1)
        assert "bill_len" in last_line(terminal)
        assert "Report:" not in terminal
        assert differing(finished / "results", reference) == []


def test_a_stage_that_is_refused_after_an_earlier_one_has_changed_keeps_its_results(finished, reference):
    changed = ["run", "config.yaml", "--set", "transforms.body_mass=log"]
    mvflow(*changed, "--set", "discriminant.priors={X: 1}", cwd=finished, status=1)
    for stage in ("discriminant", "selection"):
        assert differing(finished / "results/birds" / stage, reference / "birds" / stage) == []
    assert not (finished / "results/birds/report.html").exists()
    assert stages_run(mvflow(*changed, cwd=finished)) == {"discriminant", "selection", "report"}


def test_a_deleted_record_and_a_refused_run_do_not_make_results_the_users(finished, reference):
    (finished / "results/birds/clean/stage.json").unlink()
    mvflow("run", "config.yaml", "--group", "bill_len", cwd=finished, status=1)
    mvflow("run", "config.yaml", "clean", cwd=finished)
    assert differing(finished / "results/birds/clean", reference / "birds/clean") == []


def test_a_users_file_in_the_place_of_a_dropped_result_is_not_replaced(finished):
    mvflow("run", "config.yaml", "discriminant", "--set", "discriminant.rules=lda", cwd=finished)
    put(finished / "results/birds/discriminant/models/qda.json")
    assert "did not write" in mvflow("run", "config.yaml", cwd=finished, status=1)


def test_a_users_own_config_among_the_results_is_never_deleted(fresh):
    own = fresh / "birds/config.yaml"
    mvflow("init", "birds.csv", "--out", own, cwd=fresh)
    text = own.read_text()
    mvflow("run", own, "--out", ".", cwd=fresh)
    mvflow("run", "birds.csv", "pca", "--out", ".", "--set", "pca.scale=false", cwd=fresh)
    assert "did not write" in mvflow("run", "birds.csv", "--out", ".", cwd=fresh, status=1)
    assert own.read_text() == text


def test_a_table_that_is_edited_before_there_is_a_report_is_the_same_table(fresh):
    mvflow("run", "birds.csv", "clean", cwd=fresh)
    (fresh / "birds.csv").write_text((fresh / "birds.csv").read_text().replace("39.1", "39.2", 1))
    assert stages_run(mvflow("run", "config.yaml", "clean", cwd=fresh)) == {"clean"}


def test_a_stored_config_that_is_edited_and_run_stays_as_the_user_left_it(finished, reference):
    stored = finished / "results/birds/config.yaml"
    edited = stored.read_text().replace("scale: true", "scale: false") + "# my note\n"
    stored.write_text(edited)
    assert stages_run(mvflow("run", stored, cwd=finished)) == {"pca", "report"}
    assert summary(stored.parent)["pca"] != summary(reference / "birds")["pca"]
    assert "never rewrites its own config" in mvflow("run", stored, "--seed=2", cwd=finished, status=1)
    assert stored.read_text() == edited


def test_another_table_of_the_same_name_replaces_results_only_when_told_to(finished, reference):
    other = finished / "other/birds.csv"
    other.parent.mkdir()
    other.write_text((finished / "birds.csv").read_text())
    mvflow("run", other, "--dry-run", cwd=finished)  # it was only moved

    other.write_text(other.read_text().replace("39.1", "39.2", 1))
    refusal = mvflow("run", other, cwd=finished, status=1)
    assert all(part in refusal for part in ("another table, birds.csv", "--out", "--replace"))
    assert differing(finished / "results", reference) == []
    assert stages_run(mvflow("run", other, "clean", "--replace", "--dry-run", cwd=finished)) == {"clean"}
    mvflow("run", other, "--replace", "--group", "nope", cwd=finished, status=1)
    assert "another table" in mvflow("run", other, cwd=finished, status=1)

    config = finished / "config.yaml"
    assert "rename the analysis" in mvflow("run", shutil.copy(config, other.parent), cwd=finished, status=1)
    config.write_text(config.read_text().replace("birds.csv", "other/birds.csv"))
    assert stages_run(mvflow("run", config, "clean", "--dry-run", cwd=finished)) == {"clean"}


def test_a_full_disk_leaves_the_earlier_file_and_names_it(finished):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    put(finished / "classes.csv")
    before = contents(finished)
    for command in (
        ["predict", "results/birds/discriminant/models/lda.json", "birds.csv", "--force", "--out", "classes.csv"],
        ["init", "birds.csv", "--out", "new.yaml"],
    ):
        assert f"Cannot write {command[-1]}" in mvflow(*command, cwd=finished, status=1, preexec_fn=fill_disk)
    assert contents(finished) == before


@pytest.mark.parametrize(
    ("broken", "code", "message"),
    [("pathlib.Path.mkdir", errno.EROFS, "Cannot write results to"), ("fcntl.flock", errno.ENOLCK, "no `flock`")],
)
def test_a_folder_that_cannot_be_written_or_locked_gets_a_plain_message(tmp_path, monkeypatch, broken, code, message):
    def fail(*arguments, **options):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(broken, fail)
    with pytest.raises(InputError, match=message):
        claim(tmp_path / ".mvflow")


def test_two_runs_at_once_take_turns(fresh, reference):
    first = start("mvflow", "run", "config.yaml", "--exclude", "bill_len", *ONLY_PCA, cwd=fresh)
    assert "clean" in first.stdout.readline()
    first.send_signal(signal.SIGSTOP)  # or it might finish before the second has started
    second = start(*COMMANDS["snakemake"], cwd=fresh)
    has_waited = any("Waiting for another run" in line for line in second.stdout)
    first.send_signal(signal.SIGCONT)
    assert has_waited
    assert "report.html" in finish(first)
    finish(second)
    assert "bill_len" in summary(fresh / "results/birds")["variables"]
    assert differing(fresh / "results", reference) == []
