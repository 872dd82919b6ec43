import warnings

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True)
def numerical_warnings_are_errors():
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        yield


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """The oracles solve many tiny systems, which idle BLAS threads slow down on a busy machine."""
    with threadpool_limits(1):
        yield
