import os

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.db import connection
from django.db.models.signals import post_migrate
from hypothesis import HealthCheck, settings

import tileattack.celery  # noqa: F401
from spans import language
from tests.support.corpus import toy_sentences
from tests.support.encoders import save_tiny_encoder
from tests.support.language_model import scripted_server
from tests.support.site import Site

pytest.register_assert_rewrite("tests.support.consistency")

SLOW_FOLDERS = ("browser", "tileattack")

# No test downloads the ranker's pretrained reader. Child processes inherit this.
os.environ["TILEATTACK_READER"] = "never"
# Nor does any ask the language model that the developer has configured.
os.environ["TILEATTACK_LLM_URL"] = os.environ["TILEATTACK_LLM_OPTIONS"] = ""

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_sessionstart():
    """Nothing uses Django's permissions, and making them again after each test would double its time."""
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    post_migrate.disconnect(create_contenttypes)
    if connection.vendor == "postgresql":
        # Emptying the tables after a test takes Postgres far longer with TRUNCATE.
        type(connection.ops).sql_flush = lambda _, style, tables, **__: [
            f"DELETE FROM {each}" for each in tables
        ]


def pytest_collection_modifyitems(items):
    """The longest files first, so that the processes finish together."""
    items.sort(
        key=lambda item: (item.path.name != "test_on_postgres.py", item.path.parent.name not in SLOW_FOLDERS)
    )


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


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    Site(folder).run("manage", "migrate")
    return folder / "home/tileattack.sqlite3"


@pytest.fixture
def site(tmp_path, migrated):
    """An installation of its own, not yet started."""
    with Site(tmp_path, migrated=migrated) as made:
        yield made


@pytest.fixture(scope="module")
def running_site(tmp_path_factory, migrated):
    with Site(tmp_path_factory.mktemp("site"), migrated=migrated) as made:
        yield made.start()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    words = [token for sentence in toy_sentences(100) for token in sentence.tokens]
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"), words)


@pytest.fixture(autouse=True, scope="session")
def _vector_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILEATTACK_VECTOR_CACHE", str(tmp_path_factory.mktemp("vectors")))
        yield


@pytest.fixture
def llm_server(monkeypatch):
    """A scripted language model, which the environment names."""
    with scripted_server() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
