import atexit
import os
import shutil
import tempfile

os.environ["TILEATTACK_HOME"] = tempfile.mkdtemp(prefix="tileattack-tests-")
atexit.register(shutil.rmtree, os.environ["TILEATTACK_HOME"], ignore_errors=True)

from tileattack.settings import *  # noqa: F403
from tileattack.settings import DATABASES, HOME

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that threads meet the locks that they would in use.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
GUESTS_PER_ADDRESS = 10**6  # Every test comes from one address.
ENCODER = "/no/encoder"  # So that no test downloads one.
