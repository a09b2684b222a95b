import pytest

from tests.research.conftest import own_folders  # noqa: F401
from tests.support.linking import without_heartbeat


@pytest.fixture(autouse=True)
def _no_heartbeat():
    with without_heartbeat():
        yield
