import os

from tests import datasets


def pytest_addoption(parser):
    parser.addoption("--without-r", action="store_true", help="where R is missing, skip the tests that need it")


def pytest_configure(config):
    datasets.skip_without_r = config.getoption("--without-r")
    if config.getoption("numprocesses", None):  # workers that each spin a thread per core slow one another
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
