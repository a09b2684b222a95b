import os
import subprocess
import sys

from tests.support import services


def test_the_database_tests_pass_on_postgres_too(pytestconfig):
    # Training a detector takes long, so one test of it is enough here.
    chosen = ["-m", "django_db", "-k", "not TestTraining or better_detector"]
    with services.postgres() as url:
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *chosen],
            env=os.environ | {"DATABASE_URL": url},
            cwd=pytestconfig.rootpath,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stdout[-6000:]
