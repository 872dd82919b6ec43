import shutil

import pytest

from tests.workflow.commands import PENGUINS, mvflow

CONFIG = """\
analyses:
  birds:
    data: birds.csv
    group: species
    cca: {x: [bill_len, bill_dep], y: [flipper_len, body_mass]}
"""


def write_project(folder):
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(PENGUINS, folder / "birds.csv")
    (folder / "config.yaml").write_text(CONFIG)
    return folder


@pytest.fixture
def fresh(tmp_path):
    """A table and its config."""
    return write_project(tmp_path / "fresh project")


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    folder = write_project(tmp_path_factory.mktemp("reference"))
    return folder, mvflow("run", "config.yaml", "--cores=2", cwd=folder)


@pytest.fixture(scope="session")
def reference(first_run):
    """The results of the config, to be read only."""
    return first_run[0] / "results"


@pytest.fixture
def finished(reference, tmp_path):
    """A table, its config and their results, to be changed."""
    return shutil.copytree(reference.parent, tmp_path / "finished")
