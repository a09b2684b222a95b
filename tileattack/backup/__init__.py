"""Back up a whole installation to one zip, which can be restored into SQLite or Postgres.

    manifest.json       the format version, applied migrations, and each table's columns, rows and last id
    tables/NAME.jsonl   one JSON array per row, with JSON columns as text and binary columns in base64
    home/...            the files that rows point to, the translations, and the secret key if it is in a file

Tables are read and written through the historical models of the applied migrations, not the current ones.
A backup is therefore restored with the schema of the release that made it, and then migrated.
"""

from tileattack.backup.reading import restore
from tileattack.backup.writing import back_up

__all__ = ["back_up", "restore"]
