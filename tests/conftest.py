from tests import datasets


def pytest_addoption(parser):
    parser.addoption(
        "--without-r", action="store_true", help="where R is missing, skip the tests that need it"
    )


def pytest_configure(config):
    datasets.skip_without_r = config.getoption("--without-r")
