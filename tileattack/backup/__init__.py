"""A whole installation in one zip, which either database can read.

    manifest.json       its version, the migrations applied, and each table's columns, rows and last id
    tables/NAME.jsonl   a row a line, as an array: JSON columns as their text, and binary ones in base64
    home/...            the files that rows point to, the translations, and the secret key if it is in a file

Tables are read and written through the models of the migrations applied, never through today's, so a backup
is restored as the release that made it, and then migrated.
"""

from tileattack.backup.reading import restore
from tileattack.backup.writing import back_up

__all__ = ["back_up", "restore"]
