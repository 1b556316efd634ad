import pytest

from tests.support.lab import Lab, random_walk


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A has 400 random bars, M has 400 others, and X closes at 10, 11, 12, 11 and 14."""
    driver = Lab(tmp_path_factory.mktemp("home"))
    driver.keep("A", random_walk(400, seed=1))
    driver.keep("M", random_walk(400, seed=2))
    driver.keep("X", [10, 11, 12, 11, 14])
    yield driver
    driver.close()
