"""The cache of encoded sentences: a folder on disk, shared by threads and processes."""

import os
import sqlite3
from pathlib import Path

from diskcache import Cache
from platformdirs import user_cache_path

from spans import InputError

DEFAULT_MEGABYTES = 1000


def open_cache() -> Cache:
    """When it is full, the sentences that were stored first are dropped."""
    folder = Path(os.environ.get("TILEATTACK_VECTOR_CACHE") or user_cache_path("tileattack") / "vectors")
    try:
        return Cache(folder, size_limit=cache_megabytes() * 10**6)
    except (OSError, sqlite3.Error) as error:
        remedy = "set TILEATTACK_VECTOR_CACHE to a folder that can be written"
        raise InputError(f"the vector cache in {folder} cannot be used ({error}); {remedy}") from None


def cache_megabytes() -> int:
    given = os.environ.get("TILEATTACK_VECTOR_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not given.isdecimal():
        raise InputError(f'TILEATTACK_VECTOR_CACHE_MB must be a whole number of megabytes, not "{given}"')
    return int(given)
