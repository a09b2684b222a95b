"""The harness's services, for tests. One that is not installed skips the test."""

from contextlib import contextmanager

import pytest

from benchmarks.harness import services
from benchmarks.harness.processes import NotInstalled


@contextmanager
def or_skip(manager):
    try:
        with manager as made:
            yield made
    except NotInstalled as error:
        pytest.skip(str(error))


@contextmanager
def postgres():
    with or_skip(services.postgres("-F")) as service:
        yield service.url


@contextmanager
def redis():
    with or_skip(services.redis("--save", "")) as service:
        yield service.url
