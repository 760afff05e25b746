import platform

import pytest

import cosmofast as cf


def pytest_configure(config):
    config.addinivalue_line("markers", "x86_64: compares bit for bit with scikit-image's x86-64 build")


def pytest_runtest_setup(item):
    if item.get_closest_marker("x86_64") and platform.machine().lower() not in ("x86_64", "amd64"):
        pytest.skip("scikit-image rounds differently on this processor; the golden codes stand in")


@pytest.fixture(autouse=True)
def default_threads():
    yield
    cf.set_num_threads(None)
