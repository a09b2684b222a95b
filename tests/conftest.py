import os

import pytest
from hypothesis import HealthCheck, settings

import tileattack.celery  # noqa: F401
from spans import language
from tests.support.site import Site

# No test downloads the ranker's pretrained reader. Child processes inherit this.
os.environ["TILEATTACK_READER"] = "never"

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def english_model():
    if not language.installed_model("en"):
        pytest.skip("the English spaCy model is not installed")


@pytest.fixture
def site(tmp_path):
    """An installation of its own, not yet started."""
    with Site(tmp_path) as made:
        yield made


@pytest.fixture(scope="module")
def running_site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as made:
        yield made.start()
