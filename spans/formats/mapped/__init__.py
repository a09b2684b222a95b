"""One reader for JSON records, CSV and spreadsheets. It maps each field to a role, such as text or spans.

`mapping` decides the roles, `entries` reads each record by them, and `reader` joins the records of one text.
"""

from spans.formats.mapped.mapping import Mapping, Rows, infer
from spans.formats.mapped.reader import first_entry, read

__all__ = ["Mapping", "Rows", "first_entry", "infer", "read"]
