import pytest

from tests.report import reports


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """The folder of one run of every analysis in `reports.ANALYSES`."""
    return reports.run(tmp_path_factory.mktemp("reports"))
