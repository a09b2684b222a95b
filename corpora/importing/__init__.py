"""Store files in a task, all or nothing.

The files are read twice: once to check them, and once to write them in short transactions as hidden rows.
One last transaction shows them all. What a failed or killed import wrote is discarded.
"""

from corpora.importing.options import TaskOptions
from corpora.importing.staging import discard_abandoned
from corpora.importing.store import Imported, import_files

__all__ = ["Imported", "TaskOptions", "discard_abandoned", "import_files"]
