import pytest

from tests.support.table import Clock


@pytest.fixture
def clock():
    return Clock()
